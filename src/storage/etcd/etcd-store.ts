import type { StorageCodec } from '../../contracts/storage-codec.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { Code, GrpcError } from '../../net/grpc/connection.ts';
import type { Fields } from '../../net/grpc/message.ts';
import type { EtcdCalls } from '../../observability/etcd-metrics.ts';
import type { Collection } from '../collection.ts';
import type { Change, Draft, Entry } from '../entry.ts';
import { DEFAULT_COMPACTION_MS, Memory, type MemoryOptions } from '../memory.ts';
import { changeOf, type Mutation, type Store } from '../store.ts';
import { DEFAULT_PREFIX, noEncryption, type Transformer } from '../transformer.ts';
import { EtcdArchive } from './archive.ts';
import type { EtcdClient } from './client.ts';
import { keepCompactingEtcd } from './compaction.ts';
import { failAsStatus, isOutOfSpace, lacksLease } from './failures.ts';
import { Follower } from './follower.ts';
import { Keys } from './keys.ts';
import { Leases } from './leases.ts';
import { hasRevision, put, range, remove, type Status, status, transaction, writeOne } from './protocol.ts';
import { MemoryReplica } from './replica.ts';
import { Values } from './values.ts';

export interface EtcdStoreOptions extends MemoryOptions {
  /** The store closes it. */
  readonly client: EtcdClient;
  readonly codec: StorageCodec;
  readonly transformer?: Transformer;
  readonly prefix?: string;
  readonly leaseReuseMs?: number;
  /** Clients may hold revisions from before a restore of etcd. */
  readonly mayBeRestored?: boolean;
  /** Where the time of a write is recorded. */
  timer?(operation: string, collection: string): EtcdCalls;
}

/** A store in etcd, which other servers may share. Memory follows etcd by one watch, for its own writes too. */
export class EtcdStore implements Store {
  readonly isShared = true;
  private readonly client: EtcdClient;
  private readonly keys: Keys;
  private readonly values: Values;
  private readonly memory: Memory;
  private readonly replica: MemoryReplica;
  private readonly follower: Follower;
  private readonly leases: Leases;
  private stopCompacting: (() => void) | undefined;

  private constructor(private readonly options: EtcdStoreOptions) {
    this.client = options.client;
    this.keys = new Keys(options.prefix ?? DEFAULT_PREFIX);
    this.values = new Values(this.keys, options.codec, options.transformer ?? noEncryption);
    const archive = new EtcdArchive({
      client: this.client,
      keys: this.keys,
      values: this.values,
      mayBeRestored: options.mayBeRestored ?? false,
      memory: () => this.memory,
      catchUp: (deadline) => this.catchUp(deadline),
    });
    // etcd keeps the old versions whether or not they are logged here.
    const historyLimits = { loggedBytes: Infinity, ...options.historyLimits };
    this.memory = new Memory(this, { ...options, historyLimits }, archive);
    this.replica = new MemoryReplica(this.memory, this.keys, this.values, archive);
    this.follower = new Follower(this.client, this.keys, this.replica, options.log);
    this.leases = new Leases(this.client, options.leaseReuseMs);
  }

  static async open(options: EtcdStoreOptions): Promise<EtcdStore> {
    const { client, log, compactionIntervalMs = DEFAULT_COMPACTION_MS } = options;
    const store = new EtcdStore(options);
    await store.follower.start();
    store.memory.keepCompacting();
    if (compactionIntervalMs > 0) store.stopCompacting = keepCompactingEtcd(client, compactionIntervalMs, log);
    return store;
  }

  get revision(): number {
    return this.memory.revision;
  }

  get isAtomic(): boolean {
    return !this.client.isKine;
  }

  get problem(): string | undefined {
    return this.client.problem;
  }

  collection(name: string): Collection {
    return this.memory.collection(name);
  }

  collections(): Iterable<Collection> {
    return this.memory.collections.values();
  }

  catchUp(deadline: number): Promise<void> {
    return this.follower.catchUp(deadline).catch(failAsStatus);
  }

  pending({ name }: Collection, key: string): Promise<void> | undefined {
    return this.replica.sent.get(this.keys.place(name, key).path)?.settled;
  }

  async commit(mutations: readonly Mutation[], deadline: number): Promise<Change[] | undefined> {
    for (const { collection, key, expected } of mutations) {
      const pending = this.pending(collection, key);
      if (pending !== undefined) return pending.then(() => undefined);
      if (collection.get(key) !== expected) return undefined;
    }
    const writes = mutations.filter(({ action }) => action !== 'keep');
    if (writes.length === 0) return [];
    if (writes.length > 1 && !this.isAtomic) throw new Error('kine cannot write several keys at once');

    let settle = (): void => {};
    const settled = new Promise<void>((resolve) => {
      settle = resolve;
    });
    const sent = writes.map((mutation) => {
      const { collection, key, action } = mutation;
      const value = typeof action === 'object' ? this.values.encode(collection.name, key, action.object) : undefined;
      return { path: this.pathOf(mutation), mutation, value, settled };
    });
    for (const each of sent) this.replica.sent.set(each.path, each);
    try {
      const operations: Fields[] = [];
      for (const { path, mutation, value } of sent) {
        const expiresAt = typeof mutation.action === 'object' && mutation.action.expiresAt;
        const lease = expiresAt ? await this.leases.endingAt(expiresAt, deadline) : undefined;
        operations.push(value ? put(path, value, lease) : remove(path));
      }
      const revision = await this.transact(mutations, operations, deadline);
      return revision === undefined ? undefined : writes.map((mutation) => madeBy(mutation, revision));
    } catch (error) {
      this.leases.forget();
      if (lacksLease(error)) return undefined;
      if (!isOutOfSpace(error) || writes.at(-1)?.action !== 'delete' || !writes.some(isRelease)) failAsStatus(error);
    } finally {
      for (const { path } of sent) this.replica.sent.delete(path);
      settle();
    }
    // A full etcd takes only deletes. The repair of allocations lets go of these later.
    return this.commit(
      mutations.filter((mutation) => !isRelease(mutation)),
      deadline,
    );
  }

  async isStoredAs({ name }: Collection, { key, revision }: Entry, draft: Draft, deadline: number): Promise<boolean> {
    const { pairs } = await this.client
      .read(range({ key: this.keys.place(name, key).path }), deadline)
      .catch(failAsStatus);
    return pairs[0]?.revision === revision && this.values.holds(name, key, pairs[0].value, draft.object);
  }

  /** Why a consistent read fails within `timeoutMs`. A full etcd passes, so that clients can still come to make room. */
  async check(timeoutMs: number): Promise<string | undefined> {
    try {
      await this.follower.catchUp(performance.now() + timeoutMs);
      return undefined;
    } catch (error) {
      return `error getting data from etcd: ${messageOf(error)}`;
    }
  }

  get restores(): number {
    return this.follower.restores;
  }

  status(deadline: number): Promise<Status> {
    return this.client.read(status(), deadline);
  }

  compact(revision: number): void {
    this.memory.compact(revision);
  }

  async close(): Promise<void> {
    this.stopCompacting?.();
    this.memory.stop();
    this.follower.stop();
    this.client.close();
  }

  /** Resolves to the revision of the write, or to `undefined` once memory has the change that it lost to. */
  private async transact(
    mutations: readonly Mutation[],
    operations: Fields[],
    deadline: number,
  ): Promise<number | undefined> {
    if (!this.follower.isCurrent) {
      // In a restored etcd, the revision that is compared could be another write's.
      await this.follower.catchUp(deadline);
      if (!mutations.every(isAsExpected)) return undefined;
    }
    const verify = this.follower.expectAnswer();
    const own = mutations.findLast((each) => each.action !== 'keep') as Mutation;
    const { collection, expected, action } = own;
    // On kine, what was only read has been checked against memory alone.
    const call = this.isAtomic
      ? transaction(
          mutations.map((each) => hasRevision(this.pathOf(each), each.expected?.revision ?? 0)),
          operations,
        )
      : writeOne(this.pathOf(own), expected?.revision ?? 0, operations[0] as Fields);
    const record = this.options.timer?.(action === 'delete' ? action : expected ? 'update' : 'create', collection.name);
    const began = performance.now();
    const answer = await this.client.write(call, deadline).catch((error: unknown) => {
      record?.(performance.now() - began, true);
      throw error;
    });
    record?.(performance.now() - began);
    // In kine's answer to a create or a conflict, the revision may be that of an earlier write or a later one.
    const isExact = this.isAtomic || (answer.succeeded && expected !== undefined);
    if (!isExact && answer.succeeded) return this.revisionOfCreate(this.pathOf(own), answer.revision, deadline);
    if (isExact) verify(answer);
    try {
      await (isExact ? this.follower.reach(answer.revision, deadline) : this.follower.catchUp(deadline));
    } catch (error) {
      // It is stored all the same, and a consistent read will wait for it.
      if (!answer.succeeded) throw error;
    }
    if (answer.succeeded) return answer.revision;
    if (mutations.every(isAsExpected)) await this.compare(mutations, deadline);
    return undefined;
  }

  private async revisionOfCreate(path: string, claimed: number, deadline: number): Promise<number> {
    const sent = this.replica.sent.get(path);
    await this.follower.reach(claimed, deadline);
    if (!sent?.seenAt) await this.follower.catchUp(deadline);
    if (!sent?.seenAt) throw new GrpcError(Code.unavailable, 'kine has not shown whether it stored the object');
    return sent.seenAt;
  }

  /** After a conflict that memory does not explain: a key has come and gone, or memory is wrong and must not stay so. */
  private async compare(mutations: readonly Mutation[], deadline: number): Promise<void> {
    const { revision } = this;
    const matches = await Promise.all(
      mutations.map(async (mutation) => {
        const { pairs } = await this.client.read(range({ key: this.pathOf(mutation), revision }), deadline);
        return pairs[0]?.revision === mutation.expected?.revision;
      }),
    );
    if (matches.every(Boolean)) return;
    this.follower.noteRewrite();
    await this.follower.catchUp(deadline);
  }

  private pathOf({ collection, key }: Mutation): string {
    return this.keys.place(collection.name, key).path;
  }
}

const isAsExpected = ({ collection, key, expected }: Mutation): boolean => collection.get(key) === expected;

/** In a transaction that deletes an object: the write to a bitmap that lets go of its address or ports. */
const isRelease = ({ collection, action }: Mutation): boolean => collection.name === 'ranges' && action !== 'keep';

/** Memory usually still holds the very entry that the write made. */
function madeBy(mutation: Mutation, revision: number): Change {
  const { collection, key, expected } = mutation;
  const current = collection.get(key);
  return current?.revision === revision
    ? { collection: collection.name, key, revision, previous: expected, current }
    : changeOf(mutation, revision);
}
