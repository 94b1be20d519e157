import type { Writable } from 'node:stream';
import { NotYet } from '../machinery/errors/not-yet.ts';
import { internalError, messageOf, StatusError } from '../machinery/errors/status-error.ts';
import type { Selection } from '../registry/selection.ts';
import { eventOf, type WatchEvent, type Watcher } from '../registry/watcher-index.ts';
import type { Entry } from '../storage/entry.ts';
import type { WatchEncoder } from './watch-encoder.ts';

const NOTHING = Buffer.alloc(0);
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
  private isWaiting = false;
  private state: 'open' | 'ending' | 'ended' = 'open';

  constructor(
    readonly selection: Selection,
    /** For a selection that cannot be decided as changes arrive: `selection` is then a wider one. */
    private readonly narrower: Selection | undefined,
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
    this.backlogBytes += event.entry.size;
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
    if (this.state === 'ended' || this.isWaiting || sink.destroyed || sink.writableNeedDrain) return;
    const pieces: Buffer[] = [];
    let length = 0;
    for (let piece = this.next(); piece; piece = length < WRITE_BYTES ? this.next() : undefined) {
      pieces.push(piece);
      length += piece.length;
    }
    const hasRoom = length === 0 || sink.write(pieces.length === 1 ? pieces[0] : Buffer.concat(pieces, length));
    if (length >= WRITE_BYTES) {
      if (hasRoom) setImmediate(this.flush);
    } else if (this.state === 'ending' && !this.isWaiting) {
      this.state = 'ended';
      sink.end();
    }
  };

  /** An item is taken only once it has been encoded, since that may have to wait and be done again. */
  private next(): Buffer | undefined {
    try {
      const entry = this.initial[this.initialSent];
      if (entry) {
        const isWanted = this.narrower?.matches(entry) ?? true;
        const bytes = isWanted
          ? this.encoder.event({
              type: 'ADDED',
              entry,
              revision: entry.revision,
              change: undefined,
              encodings: undefined,
            })
          : NOTHING;
        if (++this.initialSent === this.initial.length) this.initial = [];
        return bytes;
      }
      const item = this.queue[this.queueSent];
      if (!item) return undefined;
      const bytes = item instanceof Uint8Array ? item : this.encode(item);
      // The usual case, in which `splice` would make an array for each event and watcher.
      if (this.queue.length === 1) this.queue.pop();
      else if (++this.queueSent * 2 >= this.queue.length) {
        // In place: an old array that was merely dropped would keep its events until a full collection.
        this.queue.splice(0, this.queueSent);
        this.queueSent = 0;
      }
      return bytes;
    } catch (error) {
      if (error instanceof NotYet) this.waitFor(error.ready);
      else this.fail(error);
      return error instanceof NotYet ? undefined : this.next();
    }
  }

  private encode(event: WatchEvent): Buffer {
    const narrowed = this.narrower && event.change ? eventOf(event.change, this.narrower) : event;
    const bytes = narrowed ? this.encoder.event(narrowed) : NOTHING;
    this.backlogBytes -= event.entry.size;
    return bytes;
  }

  /** What comes next is fetched meanwhile, so that a webhook is not called once for each object. */
  private waitFor(ready: Promise<unknown>): void {
    this.isWaiting = true;
    const queued = this.queue.slice(this.queueSent).flatMap((item) => (item instanceof Uint8Array ? [] : [item.entry]));
    Promise.all([ready, this.encoder.prefetch([...this.initial.slice(this.initialSent), ...queued].slice(1))])
      .catch((error: unknown) => this.fail(error))
      .then(() => {
        this.isWaiting = false;
        this.flush();
      });
  }

  fail(error: unknown): void {
    this.drop();
    this.queue.push(this.encoder.error(error instanceof StatusError ? error : internalError(messageOf(error))));
  }
}
