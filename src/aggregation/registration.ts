import type { APIService } from '#catalog/types/apiregistration.v1.ts';
import type { Client } from '../contracts/client.ts';
import type { ServedGroupVersion } from '../contracts/resources.ts';
import type { View } from '../contracts/views.ts';
import { deepEqual } from '../machinery/json/value.ts';
import type { Logger } from '../observability/log.ts';
import type { ResourceTable } from '../registry/resource-table.ts';
import { WorkQueue } from '../registry/work-queue.ts';
import { API_SERVICES, API_SERVICES_VERSION } from './resource.ts';

export const MANAGED = 'kube-aggregator.kubernetes.io/automanaged';

/** The label's value: a built-in version is registered once at each start, and a custom one is kept up. */
type Management = 'onstart' | 'true';

export interface RegistrationParts {
  readonly local: ResourceTable;
  readonly view: View<APIService>;
  readonly client: Client;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/** Keeps an APIService for each version that this server serves itself. One that a user made is left alone. */
export class Registration {
  private readonly queue: WorkQueue;
  private readonly builtIn = new Map<string, ServedGroupVersion>();
  private hasStarted = false;

  constructor(private readonly parts: RegistrationParts) {
    this.queue = new WorkQueue('register an APIService', parts, (name) => this.register(name));
  }

  async start(): Promise<void> {
    const { local, view } = this.parts;
    for (const each of local.groupVersions()) {
      if (managementOf(each) === 'onstart') this.builtIn.set(nameOf(each), each);
    }
    for (const name of this.builtIn.keys()) this.queue.add(name);
    for (const { metadata } of view.list())
      if (metadata.labels?.[MANAGED] === 'onstart') this.queue.add(metadata.name ?? '');
    await this.queue.settled();
    this.hasStarted = true;
    for (const each of local.groupVersions()) if (managementOf(each) === 'true') this.visit(each);
    view.follow((current, previous) => {
      const name = (current ?? previous)?.metadata.name ?? '';
      if (!this.builtIn.has(name)) this.queue.add(name);
    });
  }

  visit(version: Pick<ServedGroupVersion, 'group' | 'version'>): void {
    this.queue.add(nameOf(version));
  }

  private async register(name: string): Promise<void> {
    const { local, view, client } = this.parts;
    const dot = name.indexOf('.');
    const served = this.builtIn.get(name) ?? local.customVersion(`${name.slice(dot + 1)}/${name.slice(0, dot)}`);
    const management = served && managementOf(served);
    const spec = served && {
      group: served.group || undefined,
      version: served.version,
      groupPriorityMinimum: served.groupPriority,
      versionPriority: served.versionPriority,
    };
    const current = view.get(name);
    if (!current) {
      const metadata = { name, labels: { [MANAGED]: management ?? '' } };
      if (spec) await client.create<APIService>(API_SERVICES_VERSION, API_SERVICES, { metadata, spec });
      return;
    }
    const { uid, labels, deletionTimestamp } = current.metadata;
    const isOurs = labels?.[MANAGED] === 'true' || (labels?.[MANAGED] === 'onstart' && !this.hasStarted);
    if (!isOurs || deletionTimestamp) return;
    if (!spec) await client.delete(API_SERVICES_VERSION, API_SERVICES, name, '', { preconditions: { uid } });
    else if (labels?.[MANAGED] === management && !deepEqual(spec, current.spec))
      await client.update(API_SERVICES_VERSION, API_SERVICES, { ...current, spec });
  }
}

const nameOf = ({ group, version }: Pick<ServedGroupVersion, 'group' | 'version'>): string => `${version}.${group}`;

function managementOf({ apiVersion, resources }: ServedGroupVersion): Management | undefined {
  if (apiVersion === API_SERVICES_VERSION) return undefined;
  return resources[0]?.custom ? 'true' : 'onstart';
}
