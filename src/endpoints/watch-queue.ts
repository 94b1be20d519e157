import { tooOldToWatch } from '../registry/verbs/watch.ts';
import type { WatchEvent } from '../registry/watcher-index.ts';
import type { Collection } from '../storage/collection.ts';
import type { Change, Entry } from '../storage/entry.ts';
import type { KeyRange } from '../storage/key-range.ts';

/** An event as it happened, a change from the history that may not be selected, or what encodes a bookmark or an error. */
export type Queued = WatchEvent | Change | (() => Buffer);

export const isEvent = (item: Queued): item is WatchEvent => 'entry' in item;

/** Watchers share these bytes. */
const MAX_BACKLOG_BYTES = 32 << 20;

/**
 * What one watch has yet to send. When that grows too much, the watch falls behind: it keeps only its revision, ignores
 * events as they happen, and reads the history at its own speed until it has caught up. A resumed watch starts so.
 */
export class WatchQueue {
  private items: Queued[] = [];
  private taken = 0;
  private backlogBytes = 0;
  /** While it is behind: every change up to this revision has been queued, and no later one. */
  private position: number | undefined;
  private hasFailed = false;

  constructor(
    private readonly collection: Collection,
    private readonly range: KeyRange,
    /** The watch is about the changes after this revision. */
    private readonly start: number,
    private readonly maxBacklogBytes = MAX_BACKLOG_BYTES,
  ) {
    if (start < collection.store.revision) this.position = start;
  }

  get isBehind(): boolean {
    return this.position !== undefined;
  }

  /** Up to which all is queued. Undefined while the store has not reached the start. */
  get revision(): number | undefined {
    const revision = this.position ?? this.collection.store.revision;
    return revision >= this.start ? revision : undefined;
  }

  get first(): Queued | undefined {
    return this.items[this.taken];
  }

  loadsMoreThan(changes: number): boolean {
    return this.position !== undefined && this.collection.history.loadsMoreThan(changes, this.position, this.range);
  }

  /** Returns whether it was queued. */
  offer(event: WatchEvent): boolean {
    const { position, start } = this;
    // The revision at which it fell behind may have further changes.
    if (event.revision <= start || (position !== undefined && event.revision !== position)) return false;
    this.items.push(event);
    this.backlogBytes += event.entry.size;
    if (this.backlogBytes > this.maxBacklogBytes && position === undefined) this.fallBehind();
    return true;
  }

  push(encode: () => Buffer): void {
    this.items.push(encode);
  }

  /** Removes the first item. Returns `result`, which is what was made of it. */
  take<T>(result: T): T {
    const item = this.first as Queued;
    if (isEvent(item)) this.backlogBytes -= item.entry.size;
    // The usual case, in which `splice` would make an array for each event and watcher.
    if (this.items.length === 1) this.items.pop();
    else if (++this.taken * 2 >= this.items.length) {
      // In place: an old array that was merely dropped would keep its events until a full collection.
      this.items.splice(0, this.taken);
      this.taken = 0;
    }
    return result;
  }

  replaceAll(last: () => Buffer): void {
    [this.items, this.taken, this.position, this.hasFailed] = [[last], 0, undefined, true];
  }

  /** Those that the queued items may have to show. */
  entries(): Entry[] {
    return this.items.slice(this.taken).flatMap((item) => {
      if (typeof item === 'function') return [];
      return isEvent(item) ? item.entry : [item.previous ?? [], item.current ?? []].flat();
    });
  }

  /** Queues the next changes from the history, or finds that it has caught up. Rejects with a 410 if they are gone. */
  async refill(): Promise<void> {
    const after = this.position as number;
    try {
      const reading = this.collection.history.changesAfter(after, this.range);
      // With no wait between finding none and taking events again.
      const { changes, upTo } = reading instanceof Promise ? await reading : reading;
      if (this.hasFailed) return;
      for (const change of changes) this.items.push(change);
      this.position = upTo > after ? upTo : undefined;
    } catch (error) {
      throw tooOldToWatch(error, after);
    }
  }

  /** Keeps the rest of the revision that is being sent, and what comes before it. */
  private fallBehind(): void {
    const items = this.items.slice(this.taken);
    const isChange = (item: Queued): item is WatchEvent | Change => typeof item !== 'function';
    const { revision } = items.find(isChange) as WatchEvent | Change;
    this.items = items.slice(0, items.findLastIndex((item) => isChange(item) && item.revision === revision) + 1);
    this.taken = 0;
    this.backlogBytes = this.items.reduce((sum, item) => sum + (isEvent(item) ? item.entry.size : 0), 0);
    this.position = revision;
  }
}
