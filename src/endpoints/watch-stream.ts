import type { Writable } from 'node:stream';
import { internalError, messageOf, StatusError } from '../machinery/errors/status-error.ts';
import type { Selection } from '../registry/selection.ts';
import type { WatchEvent, Watcher } from '../registry/watcher-index.ts';
import type { Entry } from '../storage/entry.ts';
import type { WatchEncoder } from './watch-encoder.ts';

const WRITE_BYTES = 128 << 10;
/** More than a resource's change window holds, so that resuming never overflows. Watchers share these bytes. */
const MAX_BACKLOG_BYTES = 32 << 20;
/** How long a client that is being dropped has to read what was already written. */
const PARTING_MS = 5000;

/** One watch's events on their way out. They are encoded only as fast as the client reads them. */
export class WatchStream implements Watcher {
  private initial: readonly Entry[] = [];
  private initialSent = 0;
  private queue: (WatchEvent | Buffer)[] = [];
  private queueSent = 0;
  private backlogBytes = 0;
  private isFlushDue = false;
  private state: 'open' | 'ending' | 'ended' = 'open';

  constructor(
    readonly selection: Selection,
    private readonly encoder: WatchEncoder,
    private readonly sink: Writable,
    private readonly abort: () => void,
  ) {
    sink.on('drain', () => setImmediate(this.flush));
  }

  /** These go before every event. */
  startWith(entries: readonly Entry[]): void {
    this.initial = entries;
    this.flushSoon();
  }

  deliver(event: WatchEvent): void {
    this.backlogBytes += event.entry.bytes.length;
    if (this.backlogBytes <= MAX_BACKLOG_BYTES) this.send(event);
    else this.drop();
  }

  send(item: WatchEvent | Buffer): void {
    if (this.state !== 'open') return;
    this.queue.push(item);
    this.flushSoon();
  }

  /** Sends what is queued, and ends. */
  end(): void {
    if (this.state !== 'open') return;
    this.state = 'ending';
    this.flushSoon();
    const timer = setTimeout(this.abort, PARTING_MS).unref();
    this.sink.once('close', () => clearTimeout(timer));
  }

  /** The client resumes from the last event that it got. */
  private drop(): void {
    [this.initial, this.queue, this.queueSent] = [[], [], 0];
    this.end();
  }

  // The changes of one sync arrive in one turn, and leave in one write.
  private flushSoon(): void {
    if (this.isFlushDue) return;
    this.isFlushDue = true;
    process.nextTick(this.flush);
  }

  private readonly flush = (): void => {
    this.isFlushDue = false;
    const { sink } = this;
    if (this.state === 'ended' || sink.destroyed || sink.writableNeedDrain) return;
    const pieces: Buffer[] = [];
    let length = 0;
    for (let piece = this.next(); piece; piece = length < WRITE_BYTES ? this.next() : undefined) {
      pieces.push(piece);
      length += piece.length;
    }
    const hasRoom = length === 0 || sink.write(pieces.length === 1 ? pieces[0] : Buffer.concat(pieces, length));
    if (length >= WRITE_BYTES) {
      if (hasRoom) setImmediate(this.flush);
    } else if (this.state === 'ending') {
      this.state = 'ended';
      sink.end();
    }
  };

  private next(): Buffer | undefined {
    try {
      const entry = this.initial[this.initialSent];
      if (entry) {
        if (++this.initialSent === this.initial.length) this.initial = [];
        return this.encoder.event({ type: 'ADDED', entry, revision: entry.revision, encodings: undefined });
      }
      const item = this.queue[this.queueSent];
      if (!item) return undefined;
      if (++this.queueSent * 2 >= this.queue.length)
        [this.queue, this.queueSent] = [this.queue.slice(this.queueSent), 0];
      if (item instanceof Uint8Array) return item;
      this.backlogBytes -= item.entry.bytes.length;
      return this.encoder.event(item);
    } catch (error) {
      this.drop();
      return this.encoder.error(error instanceof StatusError ? error : internalError(messageOf(error)));
    }
  }
}
