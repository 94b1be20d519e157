import type { Change } from './entry.ts';
import { lowerBound } from './sorted-entries.ts';

const BYTES_PER_CHANGE = 200;

/** What a change keeps alive: its `current` is paid for by the collection, or by the change that replaced it. */
const costOf = (change: Change): number => BYTES_PER_CHANGE + (change.previous?.size ?? 0);

/** A collection's recent changes, oldest first. It has every change after `floor`. */
export class ChangeWindow {
  floor = 0;
  bytes = 0;
  private changes: (Change | undefined)[] = [];
  private first = 0;

  /** Returns the bytes that it adds. */
  append(change: Change): number {
    this.changes.push(change);
    this.bytes += costOf(change);
    return costOf(change);
  }

  /** The changes after `revision`, and past `limit` only the rest of the last revision. */
  since(revision: number, limit = Infinity): Change[] {
    const { changes, first } = this;
    const skipped = lowerBound(changes.length - first, (i) => (changes[first + i] as Change).revision <= revision);
    let end = Math.min(first + skipped + limit, changes.length);
    while (end < changes.length && changes[end]?.revision === changes[end - 1]?.revision) end++;
    return changes.slice(first + skipped, end) as Change[];
  }

  /** Drops whole revisions: those up to `revision`, and more until the rest fits in `maxBytes`. Returns the bytes freed. */
  trim(revision: number, maxBytes: number, dropped: (change: Change) => void): number {
    const before = this.bytes;
    for (let change = this.changes[this.first]; change; change = this.changes[this.first]) {
      if (change.revision > Math.max(revision, this.floor) && this.bytes <= maxBytes) break;
      this.changes[this.first++] = undefined;
      this.bytes -= costOf(change);
      this.floor = change.revision;
      dropped(change);
    }
    if (this.first * 2 > this.changes.length) {
      this.changes = this.changes.slice(this.first);
      this.first = 0;
    }
    return before - this.bytes;
  }
}
