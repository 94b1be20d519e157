import { crc32 } from 'node:zlib';
import type { WatchEvent } from './protocol.ts';

const REVISIONS = 8;

export interface Fingerprint {
  readonly revision: number;
  readonly isDelete: boolean;
  readonly lease: bigint;
  readonly checksum: number;
}

export const fingerprintOf = ({ key, revision, isDelete, lease, value }: WatchEvent): Fingerprint => ({
  revision,
  isDelete,
  lease,
  checksum: crc32(value, crc32(key)),
});

/** Where the last REVISIONS revisions begin. */
function startOfLast(events: readonly WatchEvent[]): number {
  let count = 0;
  return events.findLastIndex(({ revision }, at) => revision !== events[at + 1]?.revision && ++count > REVISIONS) + 1;
}

/**
 * The last few revisions that a server has seen. A restored etcd gives their numbers to other writes, so a watch that
 * starts at the first of them shows whether etcd still has the same history, however far it has gone since.
 */
export class LastEvents {
  private revisions: Fingerprint[][] = [];

  get first(): number | undefined {
    return this.revisions[0]?.[0]?.revision;
  }

  /** Whole revisions, in order. */
  add(events: readonly WatchEvent[]): void {
    const { revisions } = this;
    for (const event of events.slice(startOfLast(events))) {
      const last = revisions.at(-1);
      if (last?.[0]?.revision === event.revision) last.push(fingerprintOf(event));
      else if (revisions.push([fingerprintOf(event)]) > REVISIONS) revisions.shift();
    }
  }

  /** Returns whether any is left. */
  dropBefore(floor: number): boolean {
    this.revisions = this.revisions.filter(([event]) => event && event.revision >= floor);
    return this.revisions.length > 0;
  }

  /** `again` is what a watch from `first` has given, up to the revision that the server has. */
  matches(again: readonly Fingerprint[]): boolean {
    // A compaction at the first revision may have taken its deletes.
    const describe = (events: readonly Fingerprint[]): string =>
      events
        .filter(({ revision, isDelete }) => !isDelete || revision !== this.first)
        .map((event) => Object.values(event).join())
        .join(' ');
    return describe(this.revisions.flat()) === describe(again);
  }
}
