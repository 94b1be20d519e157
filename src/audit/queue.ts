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
  /** A larger event loses its bodies, or else is dropped. A larger batch is split. */
  readonly truncation?: { readonly eventBytes: number; readonly batchBytes: number };
}

/** Whatever the size of their objects, waiting events must not take all memory. */
const MAX_WAITING_LENGTH = 64 << 20;

/** With its line break. */
const sizeOf = (event: string): number => Buffer.byteLength(event) + 1;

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
  private newest: Promise<boolean> | undefined;
  private flushing: Promise<void> | undefined;

  constructor(
    private readonly backend: Backend,
    readonly delivery: Delivery,
    private readonly log: Logger,
  ) {}

  /** In a blocking mode, new requests wait for a backend that has fallen behind. */
  get holdsBack(): boolean {
    return this.delivery.mode !== 'batch' && this.fullness >= 1;
  }

  /** Resolves when the events that wait now have been dealt with. */
  async caughtUp(): Promise<void> {
    await this.newest;
  }

  /** Resolves to whether the event was written, or was too large to be. `truncated` gives it without its bodies. */
  add(whole: string, truncated: () => string): Promise<boolean> {
    const { mode, batchSize, waitMs, truncation } = this.delivery;
    const event = truncation && sizeOf(whole) > truncation.eventBytes ? truncated() : whole;
    if (truncation && sizeOf(event) > truncation.eventBytes) {
      this.log.error('An audit event is too large even after truncating', { bytes: sizeOf(event) });
      return Promise.resolve(true);
    }
    // Requests that are under way, are refused or give up waiting leave events too, so those have room of their own.
    if (this.fullness >= (mode === 'batch' ? 1 : 2)) {
      if (this.dropped++ === 0) this.log.error('Audit events are being dropped, since a backend is too slow');
      return Promise.resolve(false);
    }
    this.newest = new Promise((settle) => {
      this.waiting.push({ event, settle });
      this.length += event.length;
      if (mode !== 'batch' || this.waiting.length >= batchSize) void this.flush();
      else this.timer ??= setTimeout(() => this.flush(), waitMs).unref();
    });
    return this.newest;
  }

  async close(): Promise<void> {
    await this.flush();
    await this.backend.close?.();
  }

  private get fullness(): number {
    return Math.max(this.waiting.length / this.delivery.bufferSize, this.length / MAX_WAITING_LENGTH);
  }

  private flush(): Promise<void> | undefined {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.waiting.length > 0) this.flushing ??= this.writeAll();
    return this.flushing;
  }

  private nextBatchSize(): number {
    const { batchSize, truncation } = this.delivery;
    if (!truncation) return batchSize;
    let room = truncation.batchBytes;
    const firstLeftOut = this.waiting.slice(0, batchSize).findIndex(({ event }) => {
      room -= sizeOf(event);
      return room < 0;
    });
    return firstLeftOut < 0 ? batchSize : Math.max(firstLeftOut, 1);
  }

  private async writeAll(): Promise<void> {
    while (this.waiting.length > 0) {
      const batch = this.waiting.splice(0, this.nextBatchSize());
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
