import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { APIService } from '#catalog/types/apiregistration.v1.ts';
import type { Client } from '../contracts/client.ts';
import type { Resources, ServedGroupVersion } from '../contracts/resources.ts';
import type { View } from '../contracts/views.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { deepEqual } from '../machinery/json/value.ts';
import type { Logger } from '../observability/log.ts';
import { API_SERVICES, API_SERVICES_VERSION } from './resource.ts';

const MANAGED = 'kube-aggregator.kubernetes.io/automanaged';
const RETRY_MS = 1000;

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
  private isDirty = false;
  private isRunning = false;

  constructor(private readonly parts: RegistrationParts) {}

  async start(): Promise<void> {
    await this.register('onstart');
    this.parts.view.follow(() => this.visit());
  }

  visit(): void {
    this.isDirty = true;
    if (!this.isRunning) void this.run();
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    while (this.isDirty && !this.parts.signal.aborted) {
      await setImmediate();
      this.isDirty = false;
      if (await this.register('true')) continue;
      this.isDirty = true;
      await sleep(RETRY_MS, undefined, { ref: false });
    }
    this.isRunning = false;
  }

  /** Whether every write succeeded. */
  private async register(management: Management): Promise<boolean> {
    const { local, view, client, log, signal } = this.parts;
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
    if (failure && !signal.aborted) log.error('Unable to register an APIService', { err: messageOf(failure.reason) });
    return !failure;
  }
}

function managementOf({ apiVersion, resources }: ServedGroupVersion): Management | undefined {
  if (apiVersion === API_SERVICES_VERSION) return undefined;
  return resources[0]?.custom ? 'true' : 'onstart';
}
