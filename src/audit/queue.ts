import { messageOf } from '../machinery/errors/status-error.ts';
import type { Logger } from '../observability/log.ts';

export interface Backend {
  /** Each event is a line of JSON, without its line break. Never called again before it has finished. */
  write(events: readonly string[]): Promise<void>;
  close?(): Promise<void>;
}

export interface Delivery {
  /** `blocking` starts a request only once its arrival is recorded, and `blocking-strict` refuses it otherwise. */
  readonly mode: string;
  readonly bufferSize: number;
  readonly batchSize: number;
  /** How long the mode `batch` waits for a batch to fill. */
  readonly waitMs: number;
}

/** Whatever the size of their objects, waiting events must not take all memory. */
const MAX_WAITING_LENGTH = 64 << 20;

interface Waiting {
  readonly event: string;
  settle(isWritten: boolean): void;
}

/** The events that a backend has yet to take. */
export class Queue {
  private readonly waiting: Waiting[] = [];
  private length = 0;
  private dropped = 0;
  private timer: NodeJS.Timeout | undefined;
  private flushing: Promise<void> | undefined;

  constructor(
    private readonly backend: Backend,
    readonly delivery: Delivery,
    private readonly log: Logger,
  ) {}

  /** Resolves to whether the event was written. */
  add(event: string): Promise<boolean> {
    const { mode, bufferSize, batchSize, waitMs } = this.delivery;
    if (this.waiting.length >= bufferSize || this.length > MAX_WAITING_LENGTH) {
      if (this.dropped++ === 0) this.log.error('Audit events are being dropped, since a backend is too slow');
      return Promise.resolve(false);
    }
    return new Promise((settle) => {
      this.waiting.push({ event, settle });
      this.length += event.length;
      if (mode !== 'batch' || this.waiting.length >= batchSize) void this.flush();
      else this.timer ??= setTimeout(() => this.flush(), waitMs).unref();
    });
  }

  async close(): Promise<void> {
    await this.flush();
    await this.backend.close?.();
  }

  private flush(): Promise<void> | undefined {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.waiting.length > 0) this.flushing ??= this.writeAll();
    return this.flushing;
  }

  private async writeAll(): Promise<void> {
    while (this.waiting.length > 0) {
      const batch = this.waiting.splice(0, this.delivery.batchSize);
      const events = batch.map(({ event }) => event);
      const failure = await this.backend.write(events).then(() => undefined, messageOf);
      if (failure !== undefined) this.log.error('Audit events were lost', { count: batch.length, err: failure });
      for (const { event, settle } of batch) {
        this.length -= event.length;
        settle(failure === undefined);
      }
    }
    if (this.dropped > 0) this.log.error('Audit events were dropped', { count: this.dropped });
    this.dropped = 0;
    this.flushing = undefined;
  }
}
