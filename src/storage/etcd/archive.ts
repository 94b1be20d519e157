import { setTimeout as sleep } from 'node:timers/promises';
import { Code, GrpcError } from '../../net/grpc/connection.ts';
import { ChangeLog } from '../change-log.ts';
import type { Entry } from '../entry.ts';
import { type Archive, Compacted } from '../history.ts';
import type { Memory } from '../memory.ts';
import type { EtcdClient } from './client.ts';
import { EtcdFeed } from './etcd-feed.ts';
import { failAsStatus } from './failures.ts';
import type { Keys } from './keys.ts';
import { type KeyValue, range, type WatchEvent } from './protocol.ts';
import { REWRITE_MARK } from './rewrite-mark.ts';
import type { Values } from './values.ts';

const PATIENCE_MS = 10_000;
const RETRY_MS = 100;

export interface ArchiveParts {
  readonly client: EtcdClient;
  readonly keys: Keys;
  readonly values: Values;
  /** Clients may hold revisions from before a restore that no server has marked. */
  readonly mayBeRestored: boolean;
  memory(): Memory;
  /** Resolves once memory is known to have etcd's history, up to now. */
  catchUp(deadline: number): Promise<void>;
}

/** Old versions from etcd, which keeps them until it is compacted. */
export class EtcdArchive implements Archive {
  /** It is no use asking for what came before this revision. */
  private earliest = 0;
  private loads = 0;
  private recalling: Promise<boolean> | undefined;

  constructor(private readonly parts: ArchiveParts) {}

  async load(collection: string, key: string, revision: number): Promise<Entry | undefined> {
    const { keys, values, catchUp } = this.parts;
    const { loads } = this;
    const deadline = performance.now() + PATIENCE_MS;
    const [pair] = await this.read(keys.place(collection, key).path, revision, deadline);
    if (pair?.revision !== revision) return undefined;
    await values.prepare(collection, pair.value);
    // The answer may have come from an etcd whose restore is yet to be noticed.
    await catchUp(deadline);
    return loads === this.loads ? values.entry(collection, key, revision, pair.value) : undefined;
  }

  vouchFor(revision: number): Promise<void> | undefined {
    const { memory, catchUp, mayBeRestored } = this.parts;
    const markedAt = (): number =>
      memory().collections.get(REWRITE_MARK.collection)?.get(REWRITE_MARK.key)?.revision ?? 0;
    if (revision < markedAt()) throw new Compacted(markedAt());
    if (revision <= memory().revision || !(mayBeRestored || markedAt() > 0)) return undefined;
    return catchUp(performance.now() + PATIENCE_MS).then(() => {
      if (revision > memory().revision || revision < markedAt()) throw new Compacted(memory().revision);
    });
  }

  /** One watch serves all who ask meanwhile, for any collection. If etcd fails, so do they, but not the next. */
  recall(revision: number): Promise<void> | undefined {
    if (revision < this.earliest || revision >= this.parts.memory().floor) return undefined;
    if (this.recalling !== undefined)
      return this.recalling.then((wasAnswered) => (wasAnswered ? this.recall(revision) : undefined));
    this.recalling = this.keepTrying(revision).finally(() => {
      this.recalling = undefined;
    });
    return this.recalling.then(() => {});
  }

  /** Memory has been filled anew. What came before may have been rewritten, unless the server has only now started. */
  noteLoad(revision: number): void {
    // kine gives no sign of a restore.
    if (this.loads++ > 0 || this.parts.mayBeRestored || this.parts.client.isKine) this.earliest = revision;
  }

  /** Resolves to whether etcd answered. */
  private async keepTrying(after: number): Promise<boolean> {
    const deadline = performance.now() + PATIENCE_MS;
    const { loads } = this;
    while (performance.now() < deadline && loads === this.loads) {
      try {
        await this.replay(after, deadline);
        return true;
      } catch (error) {
        if (!(error instanceof Compacted)) await sleep(RETRY_MS, undefined, { ref: false });
        else if (loads === this.loads) {
          this.earliest = Math.max(this.earliest, error.floor, after + 1);
          return true;
        }
      }
    }
    return false;
  }

  private async replay(after: number, deadline: number): Promise<void> {
    const { keys, catchUp } = this.parts;
    const memory = this.parts.memory();
    const { loads } = this;
    const logs = new Map<string, ChangeLog>();
    let room = memory.limits.loggedChanges - memory.loggedChanges;
    for await (const event of this.events(after, memory.floor, deadline)) {
      const { revision, isDelete, version, value, previous } = event;
      if (--room < 0) throw new Compacted(after + 1);
      // What the change replaced has been compacted.
      if (!previous && (isDelete || version > 1)) throw new Compacted(revision);
      const { collection, key } = keys.split(event.key);
      const log = logs.get(collection) ?? new ChangeLog();
      logs.set(collection, log);
      const currentSize = isDelete ? 0 : Math.max(value.length, 1);
      const [previousRevision, previousSize] = [previous?.revision ?? 0, previous?.value.length ?? 0];
      log.append({ key, revision, previousRevision, previousSize, currentSize });
    }
    await catchUp(deadline);
    if (loads === this.loads) memory.lowerFloor(after, logs);
  }

  /** Every event in `after < revision <= last`, or an error. */
  private async *events(after: number, last: number, deadline: number): AsyncGenerator<WatchEvent> {
    const { client, keys } = this.parts;
    const feed = new EtcdFeed(await client.connect(deadline), keys, after, true);
    const giveUp = setTimeout(() => feed.cancel(), deadline - performance.now());
    const stopListening = client.onLeave(() => feed.cancel());
    feed.want(last);
    try {
      for await (const batch of feed.batches()) {
        yield* batch.events.filter(({ revision }) => revision > after && revision <= last);
        if (batch.revision >= last) return;
      }
      throw new GrpcError(Code.unavailable, 'the watch has ended');
    } finally {
      clearTimeout(giveUp);
      stopListening();
    }
  }

  private async read(key: string, revision: number, deadline: number): Promise<KeyValue[]> {
    try {
      return (await this.parts.client.read(range({ key, revision }), deadline)).pairs;
    } catch (error) {
      return error instanceof GrpcError && error.code === Code.outOfRange ? [] : failAsStatus(error);
    }
  }
}
