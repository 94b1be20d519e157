import type { APIService } from '#catalog/types/apiregistration.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import type { RemoteDocuments } from '../contracts/resources.ts';
import { hasReason, messageOf } from '../machinery/errors/status-error.ts';
import { deepEqual } from '../machinery/json/value.ts';
import { now } from '../machinery/time.ts';
import type { Logger } from '../observability/log.ts';
import { checkAvailability } from './availability.ts';
import { Backend, type Dialer } from './backend.ts';
import { DocumentReader, NO_DOCUMENTS } from './documents.ts';
import { API_SERVICES, API_SERVICES_VERSION, availabilityOf } from './resource.ts';

const INTERVAL_MS = 30_000;
const FIRST_RETRY_MS = 100;

export interface RemoteParts {
  readonly env: Environment;
  readonly dialer: Dialer;
  readonly log: Logger;
  onDocuments(): void;
}

/** Follows one APIService's backend: whether it is available, and what it serves. */
export class RemoteApi {
  documents: RemoteDocuments = NO_DOCUMENTS;
  private retryMs = FIRST_RETRY_MS;
  private timer: NodeJS.Timeout | undefined;
  private state: 'idle' | 'checking' | 'outdated' | 'stopped' = 'idle';

  constructor(
    public apiService: APIService,
    private readonly parts: RemoteParts,
  ) {}

  get backend(): Backend {
    return new Backend(this.apiService.spec, this.parts.dialer);
  }

  /** Checks again soon. */
  wake(): void {
    if (this.state === 'idle') this.schedule(0);
    else if (this.state === 'checking') this.state = 'outdated';
  }

  stop(): void {
    this.state = 'stopped';
    clearTimeout(this.timer);
  }

  private schedule(delayMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.run(), delayMs).unref();
  }

  private async run(): Promise<void> {
    this.state = 'checking';
    const isWell = await this.check().catch((error) => {
      if (this.state !== 'stopped' && !hasReason(error, 'Conflict')) {
        const name = this.apiService.metadata.name;
        this.parts.log.error('Unable to update the status of an APIService', { name, err: messageOf(error) });
      }
      return false;
    });
    this.finish(isWell);
  }

  private finish(isWell: boolean): void {
    if (this.state === 'stopped') return;
    this.retryMs = isWell ? FIRST_RETRY_MS : Math.min(this.retryMs * 2, INTERVAL_MS);
    this.schedule(this.state === 'outdated' ? 0 : isWell ? INTERVAL_MS : this.retryMs);
    this.state = 'idle';
  }

  private async check(): Promise<boolean> {
    const { apiService, backend } = this;
    const { env } = this.parts;
    const found = await checkAvailability(apiService, backend, env);
    const { group = '', version = '', service } = apiService.spec;
    const isAvailable = found.status === 'True';

    // First, so that a client that waits for Available then finds the resources.
    const reader = new DocumentReader(env.catalog, backend, group, version);
    const documents =
      isAvailable && service ? await reader.read(this.documents) : { ...this.documents, ...NO_DOCUMENTS };
    if (this.state === 'stopped') return true;
    if (!deepEqual(documents, this.documents)) {
      this.documents = documents;
      this.parts.onDocuments();
    }

    const earlier = availabilityOf(apiService);
    const lastTransitionTime = earlier?.status === found.status ? earlier.lastTransitionTime : now();
    const condition = { type: 'Available', lastTransitionTime, ...found };
    if (!deepEqual(condition, earlier)) {
      const conditions = [condition, ...(apiService.status.conditions ?? []).filter((each) => each !== earlier)];
      await env.client.update(API_SERVICES_VERSION, API_SERVICES, { ...apiService, status: { conditions } }, 'status');
    }
    return isAvailable && (!service || !documents.isStale);
  }
}
