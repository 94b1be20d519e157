import type { Eventually } from '../machinery/object.ts';
import { compareText } from '../machinery/text-order.ts';
import { ChangeWindow } from './change-window.ts';
import type { Change, Draft, Entry } from './entry.ts';
import { type Archive, History } from './history.ts';
import { isInRange, type KeyRange } from './key-range.ts';
import { SortedEntries } from './sorted-entries.ts';

/** The part of a Store that is asked through one of its collections. */
export interface CollectionStore {
  /** The last revision that is visible. It starts at 1, since 0 means "any" to clients. */
  readonly revision: number;
  /** If it is shared, a promise that all that was committed by now is visible. */
  catchUp(deadline: number): Promise<void> | undefined;
  /** For a draft that reads the same as `entry`: whether it would also be stored the same, under the same key. */
  isStoredAs(collection: Collection, entry: Entry, draft: Draft, deadline: number): Eventually<boolean>;
}

/** The objects of one resource, as they are and as they lately were. Only its store changes it. */
export class Collection {
  readonly window = new ChangeWindow();
  readonly history: History;
  private readonly byKey = new Map<string, Entry>();
  private readonly sorted = new SortedEntries();
  private readonly listeners = new Map<(change: Change) => void, (() => void) | undefined>();

  constructor(
    /** The part of its keys in etcd after `/registry/`, such as `services/specs`. */
    readonly name: string,
    /** Whose revisions its changes have. */
    readonly store: CollectionStore,
    archive?: Archive,
  ) {
    this.history = new History(this, archive);
  }

  get size(): number {
    return this.byKey.size;
  }

  countBytes(): number {
    let bytes = 0;
    for (const { size } of this.byKey.values()) bytes += size;
    return bytes;
  }

  get(key: string): Entry | undefined {
    return this.byKey.get(key);
  }

  /**
   * Calls `listener` with each change as it becomes visible, until the returned function is called. After a gap in the
   * history it calls `listener` with what differs, unless there is an `onGap` to call, which ends the subscription.
   */
  subscribe(listener: (change: Change) => void, onGap?: () => void): () => void {
    this.listeners.set(listener, onGap);
    return () => this.listeners.delete(listener);
  }

  apply(change: Change): void {
    if (change.current) {
      this.byKey.set(change.key, change.current);
      this.sorted.set(change.current);
    } else {
      this.byKey.delete(change.key);
      this.sorted.delete(change.key);
    }
  }

  /** Takes `entries` as its whole state at `revision`, with its history emptied. Returns what differs, to be announced. */
  replace(entries: ReadonlyMap<string, Entry>, revision: number): Change[] {
    const changes: Change[] = [];
    for (const key of new Set([...this.byKey.keys(), ...entries.keys()])) {
      const [previous, current] = [this.get(key), entries.get(key)];
      if (previous !== current) changes.push({ collection: this.name, key, revision, previous, current });
    }
    for (const change of changes) this.apply(change);
    this.window.floor = this.history.log.floor = revision;
    for (const [listener, onGap] of this.listeners) {
      if (!onGap) continue;
      this.listeners.delete(listener);
      onGap();
    }
    return changes;
  }

  /** A listener that throws keeps the change from no other. */
  announce(change: Change, report: (change: Change, error: unknown) => void): void {
    for (const listener of this.listeners.keys()) {
      try {
        listener(change);
      } catch (error) {
        report(change, error);
      }
    }
  }

  /**
   * Visits in key order what `range` held at `revision`, until `visit` returns false. Before the window's floor it
   * leaves out what only the history can give.
   *
   * The past is the present with later changes undone. If `b` was deleted at 8, `c` changed at 9 and `d` created at 10,
   * then a scan at 7 skips today's `c` and `d`, and merges in the entries that those changes replaced: `b` and the old `c`.
   */
  scan(range: KeyRange, revision: number, visit: (entry: Entry) => boolean): void {
    const replaced = this.changesIn(range, revision)
      .flatMap(({ previous }) => (previous && previous.revision <= revision ? [previous] : []))
      .sort((a, b) => compareText(b.key, a.key));
    let wanted = true;
    this.sorted.scan(range.from, range.to, (entry) => {
      while (wanted && replaced.length > 0 && compareText(replaced.at(-1)?.key, entry.key) <= 0)
        wanted = visit(replaced.pop() as Entry);
      if (wanted && entry.revision <= revision) wanted = visit(entry);
      return wanted;
    });
    while (wanted && replaced.length > 0) wanted = visit(replaced.pop() as Entry);
  }

  count(range: KeyRange, revision: number): number {
    let count = this.sorted.rank(range.to) - this.sorted.rank(range.from);
    for (const { previous, current } of this.changesIn(range, revision))
      count += (previous ? 1 : 0) - (current ? 1 : 0);
    return count;
  }

  private changesIn(range: KeyRange, after: number): Change[] {
    if (after >= this.store.revision) return [];
    return this.window.since(after).filter(({ key }) => isInRange(key, range));
  }
}
