import { ChangeWindow } from './change-window.ts';
import type { Change, Entry } from './entry.ts';
import { SortedEntries } from './sorted-entries.ts';

/** The keys in `from <= key < to`. */
export interface KeyRange {
  readonly from: string;
  readonly to?: string;
}

/** The objects of one resource, as they are and as they lately were. Only the Store changes it. */
export class Collection {
  readonly window = new ChangeWindow();
  private readonly byKey = new Map<string, Entry>();
  private readonly sorted = new SortedEntries();
  private readonly listeners = new Set<(change: Change) => void>();

  /** `name` is the part of its keys in etcd after `/registry/`, such as `services/specs`. */
  constructor(readonly name: string) {}

  get size(): number {
    return this.byKey.size;
  }

  get(key: string): Entry | undefined {
    return this.byKey.get(key);
  }

  /** Calls `listener` with each change as it becomes visible, until the returned function is called. */
  subscribe(listener: (change: Change) => void): () => void {
    this.listeners.add(listener);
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
    this.window.append(change);
  }

  announce(change: Change): void {
    for (const listener of this.listeners) listener(change);
  }

  /**
   * Visits in key order what `range` held at `revision`, until `visit` returns false.
   *
   * The past is the present with later changes undone. If `b` was deleted at 8, `c` changed at 9 and `d` created at 10,
   * then a scan at 7 skips today's `c` and `d`, and merges in the entries that those changes replaced: `b` and the old `c`.
   */
  scan(range: KeyRange, revision: number, visit: (entry: Entry) => boolean): void {
    const replaced = this.changesIn(range, revision)
      .flatMap(({ previous }) => (previous && previous.revision <= revision ? [previous] : []))
      .sort((a, b) => (a.key < b.key ? 1 : -1));
    let wanted = true;
    this.sorted.scan(range.from, range.to, (entry) => {
      while (wanted && replaced.length > 0 && (replaced.at(-1) as Entry).key <= entry.key)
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

  private changesIn({ from, to }: KeyRange, after: number): Change[] {
    return this.window.since(after).filter(({ key }) => key >= from && (to === undefined || key < to));
  }
}
