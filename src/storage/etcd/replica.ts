import { ShortLivedMap } from '../../machinery/short-lived-map.ts';
import type { Change, Entry } from '../entry.ts';
import type { Memory } from '../memory.ts';
import { changeOf, type Mutation } from '../store.ts';
import { isEncrypted } from '../transformer.ts';
import type { EtcdArchive } from './archive.ts';
import type { Replica } from './follower.ts';
import type { Keys } from './keys.ts';
import type { WatchEvent } from './protocol.ts';
import type { Page } from './scan.ts';
import type { Values } from './values.ts';

/** A write of this server that etcd has not yet answered. */
export interface Sent {
  readonly mutation: Mutation;
  readonly value: Buffer | undefined;
  readonly settled: Promise<void>;
  /** Of the event that had this value. */
  seenAt?: number;
}

/** Turns etcd's keys and events into the entries and changes of memory. */
export class MemoryReplica implements Replica {
  /** By etcd's key. The event of such a write needs no decoding, since its draft is at hand. */
  readonly sent = new ShortLivedMap<string, Sent>();

  constructor(
    private readonly memory: Memory,
    private readonly keys: Keys,
    private readonly values: Values,
    private readonly archive: EtcdArchive,
  ) {}

  get revision(): number {
    return this.memory.revision;
  }

  async load(pages: AsyncIterable<Page>): Promise<void> {
    const state = new Map<string, Map<string, Entry>>();
    let loadedAt = 0;
    for await (const page of pages) {
      loadedAt = page.revision;
      for (const { key: path, revision, value } of page.pairs) {
        const { collection, key } = this.keys.split(path);
        const entry = this.values.entry(collection, key, revision, value);
        state.set(collection, (state.get(collection) ?? new Map()).set(key, entry));
        const fetchingKey = this.values.prepare(collection, value);
        if (fetchingKey !== undefined) await fetchingKey;
      }
    }
    this.archive.noteLoad(loadedAt);
    this.memory.replace(state, loadedAt);
  }

  apply(events: readonly WatchEvent[]): Promise<void> | undefined {
    const fetchingKeys = events
      .filter(({ value }) => isEncrypted(value))
      .flatMap(({ key, value }) => this.values.prepare(this.keys.split(key).collection, value) ?? []);
    if (fetchingKeys.length > 0) return Promise.all(fetchingKeys).then(() => this.publish(events));
    this.publish(events);
    return undefined;
  }

  advance(revision: number): void {
    this.memory.revision = Math.max(this.memory.revision, revision);
  }

  /** A revision at a time, since each change needs the entry that it replaces. */
  private publish(events: readonly WatchEvent[]): void {
    let changes: Change[] = [];
    for (const [index, event] of events.entries()) {
      const change = this.changeOf(event);
      if (change.previous || change.current) changes.push(change);
      if (events[index + 1]?.revision === event.revision) continue;
      this.memory.publish(changes);
      this.advance(event.revision);
      changes = [];
    }
  }

  private changeOf({ key: path, revision, value, isDelete }: WatchEvent): Change {
    const sent = this.sent.get(path);
    if (!isDelete && sent?.value?.equals(value)) {
      const { collection, key, action } = sent.mutation;
      sent.seenAt = revision;
      return changeOf({ collection, key, action, expected: collection.get(key) }, revision);
    }
    const { collection, key } = this.keys.split(path);
    const current = isDelete ? undefined : this.values.entry(collection, key, revision, value);
    return { collection, key, revision, previous: this.memory.collection(collection).get(key), current };
  }
}
