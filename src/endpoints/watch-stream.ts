import type { Writable } from 'node:stream';
import type { Context } from '../contracts/context.ts';
import { NotYet } from '../machinery/errors/not-yet.ts';
import { internalError, messageOf, StatusError } from '../machinery/errors/status-error.ts';
import type { Selection } from '../registry/selection.ts';
import { eventOf, type WatchEvent, type Watcher } from '../registry/watcher-index.ts';
import type { Entry } from '../storage/entry.ts';
import type { Pace } from '../turns/pace.ts';
import type { WatchEncoder } from './watch-encoder.ts';
import { isEvent, type Queued, type WatchQueue } from './watch-queue.ts';

const NOTHING = Buffer.alloc(0);
const WRITE_BYTES = 128 << 10;
/** How long a client whose watch has ended has to read what was already written. */
const PARTING_MS = 5000;
/** How long a client that has fallen behind may read nothing at all. */
const STALLED_MS = 60_000;

export interface WatchParts {
  readonly selection: Selection;
  /** For a selection that is not to be decided as changes arrive: `selection` is then a wider one. */
  readonly narrower: Selection | undefined;
  readonly queue: WatchQueue;
  readonly encoder: WatchEncoder;
  readonly sink: Writable;
  readonly context: Context;
  readonly pace: Pace;
  abort(): void;
  /** Told the length of each event. */
  onSent(bytes: number): void;
}

function join(pieces: readonly Buffer[], first: Queued | undefined): Buffer {
  if (!first || !isEvent(first)) return Buffer.concat(pieces);
  const known = first.joined;
  if (known?.pieces.length === pieces.length && known.pieces.every((piece, at) => piece === pieces[at]))
    return known.bytes;
  first.joined = { pieces, bytes: Buffer.concat(pieces) };
  return first.joined.bytes;
}

/** One watch's events on their way out. They are encoded only as fast as the client reads them, in its user's time. */
export class WatchStream implements Watcher {
  readonly selection: Selection;
  private initial: readonly Entry[] = [];
  private initialSent = 0;
  /** While a flush is due, or waits for a turn, a conversion or the history. */
  private isBusy = false;
  private state: 'open' | 'ending' | 'ended' = 'open';
  private stalled: NodeJS.Timeout | undefined;

  constructor(private readonly parts: WatchParts) {
    this.selection = parts.selection;
    parts.sink.on('drain', () => {
      this.stalled = void clearTimeout(this.stalled);
      this.flushInTurn();
    });
    parts.sink.on('close', () => clearTimeout(this.stalled));
  }

  /** These go before every event. */
  startWith(entries: readonly Entry[]): void {
    this.initial = entries;
    this.flushSoon();
  }

  deliver(event: WatchEvent): void {
    if (this.state === 'open' && this.parts.queue.offer(event)) this.flushSoon();
  }

  /** Tells the client how far it has come once it has read all that is queued. */
  bookmark(annotations?: Record<string, string>, onReached?: () => void): void {
    const { queue, encoder } = this.parts;
    const { revision } = queue;
    if (this.state !== 'open' || revision === undefined) return;
    // Not yet, since a Table's columns go with whatever is sent first.
    queue.push(() => {
      const bytes = encoder.bookmark(revision, annotations);
      onReached?.();
      return bytes;
    });
    this.flushSoon();
  }

  /** Sends what is queued, and ends. */
  end(): void {
    if (this.state !== 'open') return;
    this.state = 'ending';
    this.flushSoon();
    const timer = setTimeout(this.parts.abort, PARTING_MS).unref();
    this.parts.sink.once('close', () => clearTimeout(timer));
  }

  /** The client resumes from the last event that it got, or lists again. */
  fail(error: unknown): void {
    const { queue, encoder } = this.parts;
    this.initial = [];
    queue.replaceAll(() => encoder.error(error instanceof StatusError ? error : internalError(messageOf(error))));
    this.end();
  }

  // The changes of one sync arrive in one turn, and leave in one write.
  private flushSoon(): void {
    if (this.isBusy) return;
    this.isBusy = true;
    process.nextTick(this.flushIfThereIsTime);
  }

  private readonly flushIfThereIsTime = (): void => {
    if (this.parts.pace.hasTime()) this.flush();
    else void this.parts.pace.nextTurn().then(this.flush);
  };

  private flushInTurn(): void {
    if (this.isBusy) return;
    this.isBusy = true;
    void this.parts.pace.nextTurn().then(this.flush);
  }

  private readonly flush = (): void => {
    const { sink, queue, pace } = this.parts;
    this.isBusy = false;
    if (this.state === 'ended' || sink.destroyed) return;
    if (sink.writableNeedDrain) {
      this.awaitReader();
      return;
    }
    const { first } = queue;
    const pieces: Buffer[] = [];
    let length = 0;
    while (this.hasMore() && !this.isBusy && length < WRITE_BYTES && (pieces.length === 0 || pace.hasTime())) {
      const piece = this.next();
      pieces.push(piece);
      length += piece.length;
      if (piece.length > 0) this.parts.onSent(piece.length);
    }
    if (length > 0) sink.write(pieces.length === 1 ? pieces[0] : join(pieces, first));
    pace.sends(length);

    if (this.isBusy) return;
    if (this.state === 'ending' && !this.hasMore()) {
      this.state = 'ended';
      sink.end();
    } else if (sink.writableNeedDrain) this.awaitReader();
    else if (this.hasMore()) this.flushInTurn();
    else if (queue.isBehind) this.waitFor(queue.refill());
  };

  private hasMore(): boolean {
    return this.initial.length > 0 || this.parts.queue.first !== undefined;
  }

  /** One that is behind may hold an old state of the whole collection, so it is not waited for without end. */
  private awaitReader(): void {
    const { queue, abort } = this.parts;
    if (!queue.isBehind || this.stalled) return;
    this.stalled = setTimeout(abort, STALLED_MS).unref();
  }

  /** An item is taken only once it has been encoded, since that may have to wait and be done again. */
  private next(): Buffer {
    const { queue, encoder, narrower, context } = this.parts;
    try {
      const entry = this.initial[this.initialSent];
      if (!entry) return queue.take(this.encode(queue.first as Queued));
      const added = {
        type: 'ADDED',
        entry,
        revision: entry.revision,
        change: undefined,
        encodings: undefined,
        joined: undefined,
      } as const;
      const bytes = (narrower?.matches(entry) ?? true) ? encoder.event(added) : NOTHING;
      if (++this.initialSent === this.initial.length) this.initial = [];
      return bytes;
    } catch (error) {
      if (!(error instanceof NotYet)) this.fail(error);
      else {
        // What comes next is fetched meanwhile, so that a webhook is not called once for each object.
        const coming = [...this.initial.slice(this.initialSent), ...queue.entries()].slice(1);
        this.waitFor(Promise.all([error.fetch(context.signal), encoder.prefetch(coming, context)]));
      }
      return NOTHING;
    }
  }

  private encode(item: Queued): Buffer {
    if (typeof item === 'function') return item();
    const { narrower, selection, encoder } = this.parts;
    const undecided = isEvent(item) ? narrower && item.change : item;
    const event = undecided ? eventOf(undecided, narrower ?? selection) : (item as WatchEvent);
    return event ? encoder.event(event) : NOTHING;
  }

  private waitFor(ready: Promise<unknown>): void {
    this.isBusy = true;
    void ready.catch((error: unknown) => this.fail(error)).then(this.flushIfThereIsTime);
  }
}
