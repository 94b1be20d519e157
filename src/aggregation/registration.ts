import type { APIService } from '#catalog/types/apiregistration.v1.ts';
import type { Client } from '../contracts/client.ts';
import type { Resources, ServedGroupVersion } from '../contracts/resources.ts';
import type { View } from '../contracts/views.ts';
import { deepEqual } from '../machinery/json/value.ts';
import type { Logger } from '../observability/log.ts';
import { WorkQueue } from '../registry/work-queue.ts';
import { API_SERVICES, API_SERVICES_VERSION } from './resource.ts';

export const MANAGED = 'kube-aggregator.kubernetes.io/automanaged';

/** The label's value: a built-in version is registered once at each start, and a custom one is kept up. */
type Management = 'onstart' | 'true';

export interface RegistrationParts {
  readonly local: Resources;
  readonly view: View<APIService>;
  readonly client: Client;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/** Keeps an APIService for each version that this server serves itself. One that a user made is left alone. */
export class Registration {
  private readonly queue: WorkQueue;

  constructor(private readonly parts: RegistrationParts) {
    this.queue = new WorkQueue('register an APIService', parts, (management) =>
      this.register(management as Management),
    );
  }

  async start(): Promise<void> {
    this.queue.add('onstart');
    await this.queue.settled();
    this.parts.view.follow(() => this.visit());
  }

  visit(): void {
    this.queue.add('true');
  }

  private async register(management: Management): Promise<void> {
    const { local, view, client } = this.parts;
    const wanted = new Map(
      local
        .groupVersions()
        .filter((each) => managementOf(each) === management)
        .map(({ group, version, groupPriority, versionPriority }) => [
          `${version}.${group}`,
          { group: group || undefined, version, groupPriorityMinimum: groupPriority, versionPriority },
        ]),
    );
    const writes: Promise<unknown>[] = [];
    for (const [name, spec] of wanted) {
      const metadata = { name, labels: { [MANAGED]: management } };
      if (!view.has(name))
        writes.push(client.create<APIService>(API_SERVICES_VERSION, API_SERVICES, { metadata, spec }));
    }
    for (const current of view.list()) {
      const { name = '', uid, labels, deletionTimestamp } = current.metadata;
      if (labels?.[MANAGED] !== management || deletionTimestamp) continue;
      const spec = wanted.get(name);
      if (!spec) writes.push(client.delete(API_SERVICES_VERSION, API_SERVICES, name, '', { preconditions: { uid } }));
      else if (!deepEqual(spec, current.spec))
        writes.push(client.update(API_SERVICES_VERSION, API_SERVICES, { ...current, spec }));
    }
    const failure = (await Promise.allSettled(writes)).find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
  }
}

function managementOf({ apiVersion, resources }: ServedGroupVersion): Management | undefined {
  if (apiVersion === API_SERVICES_VERSION) return undefined;
  return resources[0]?.custom ? 'true' : 'onstart';
}
