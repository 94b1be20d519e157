import type { Change } from './entry.ts';
import { lowerBound } from './sorted-entries.ts';

/** A change without its entries. A revision or a size is 0 where there is no such entry. */
export interface LoggedChange {
  readonly key: string;
  readonly revision: number;
  readonly previousRevision: number;
  readonly previousSize: number;
  readonly currentSize: number;
}

export const logged = ({ key, revision, previous, current }: Change): LoggedChange => ({
  key,
  revision,
  previousRevision: previous?.revision ?? 0,
  previousSize: previous?.size ?? 0,
  currentSize: current ? Math.max(current.size, 1) : 0,
});

const NUMBERS = 4;

/**
 * The changes that have left a collection's window, oldest first: every one after `floor`. Their entries are on disk or
 * in etcd. There can be a million, so they are held as two flat arrays, which cost the garbage collector little.
 */
export class ChangeLog {
  floor = 0;
  /** Of the replaced entries that the disk keeps for it. */
  bytes = 0;
  private keys: string[] = [];
  private numbers: number[] = [];
  private first = 0;

  get length(): number {
    return this.keys.length - this.first;
  }

  append({ key, revision, previousRevision, previousSize, currentSize }: LoggedChange): void {
    this.keys.push(key);
    this.numbers.push(revision, previousRevision, previousSize, currentSize);
    this.bytes += previousSize;
  }

  /** `earlier` has every change after `floor` that this lacks. */
  prepend(earlier: ChangeLog, floor: number): void {
    this.keys = earlier.keys.slice(earlier.first).concat(this.keys.slice(this.first));
    this.numbers = earlier.numbers.slice(earlier.first * NUMBERS).concat(this.numbers.slice(this.first * NUMBERS));
    this.first = 0;
    this.bytes += earlier.bytes;
    this.floor = floor;
  }

  /** Visits the changes after `revision`, until `visit` returns false. */
  scan(revision: number, visit: (change: LoggedChange) => boolean): void {
    const { first } = this;
    const skipped = lowerBound(this.length, (i) => (this.numbers[(first + i) * NUMBERS] as number) <= revision);
    for (let index = first + skipped; index < this.keys.length && visit(this.at(index)); ) index++;
  }

  /** Drops whole revisions, from the oldest, while `isUnwanted`. */
  trim(isUnwanted: (revision: number) => boolean, dropped?: (change: LoggedChange) => void): void {
    while (this.length > 0) {
      const change = this.at(this.first);
      if (change.revision > this.floor && !isUnwanted(change.revision)) break;
      this.first++;
      this.bytes -= change.previousSize;
      this.floor = Math.max(this.floor, change.revision);
      dropped?.(change);
    }
    if (this.first * 2 <= this.keys.length) return;
    this.keys = this.keys.slice(this.first);
    this.numbers = this.numbers.slice(this.first * NUMBERS);
    this.first = 0;
  }

  private at(index: number): LoggedChange {
    const { numbers } = this;
    const at = index * NUMBERS;
    return {
      key: this.keys[index] as string,
      revision: numbers[at] as number,
      previousRevision: numbers[at + 1] as number,
      previousSize: numbers[at + 2] as number,
      currentSize: numbers[at + 3] as number,
    };
  }
}
