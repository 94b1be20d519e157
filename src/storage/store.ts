import { internalError, messageOf, type StatusError, unavailable } from '../machinery/errors/status-error.ts';
import { describeFault, type Logger } from '../observability/log.ts';
import type { Backend } from './backend.ts';
import { Collection } from './collection.ts';
import { type Change, type Draft, Entry } from './entry.ts';

/** One key's part in a transaction, which commits only if every key still holds what is `expected`. */
export interface Mutation {
  readonly collection: Collection;
  readonly key: string;
  readonly expected: Entry | undefined;
  readonly action: Draft | 'delete' | 'keep';
}

export interface StoreOptions {
  backend: Backend;
  log: Logger;
  /** A change leaves its window between one and two of these after it was made. 0: only size limits a window. */
  compactionIntervalMs?: number;
  /** For each collection. */
  windowBytes?: number;
}

const SWEEP_INTERVAL_MS = 1000;

/** The changes that will share one sync. */
class Group {
  readonly changes: Change[] = [];
  readonly keys = new Map<Collection, Set<string>>();
  settle!: () => void;
  /** Resolves when the changes are visible, or have failed. */
  readonly settled = new Promise<void>((resolve) => {
    this.settle = resolve;
  });

  add(collection: Collection, change: Change): void {
    this.changes.push(change);
    this.keys.set(collection, (this.keys.get(collection) ?? new Set()).add(change.key));
  }
}

/** Every current object, in memory, and nothing that is not yet durable. */
export class Store {
  /** The last revision that is visible. It starts at 1, since 0 means "any" to clients. */
  revision = 1;
  /** Why writes are refused, once a sync has failed or the store is closed. */
  failure: StatusError | undefined;

  private readonly collections = new Map<string, Collection>();
  private readonly expiring = new Map<Entry, Collection>();
  private readonly timers: NodeJS.Timeout[] = [];
  private lastAssigned = 1;
  private waiting: Group | undefined;
  private syncing: Group | undefined;
  private compacted: Change[] = [];
  private closed = false;

  private constructor(private readonly options: StoreOptions) {}

  static async open(options: StoreOptions): Promise<Store> {
    const store = new Store(options);
    const revision = await options.backend.recover({
      change(name, key, revision, current) {
        store.apply({ collection: name, key, revision, previous: store.collection(name).get(key), current });
      },
      floor(name, revision) {
        const { window } = store.collection(name);
        window.trim(revision, Infinity, () => {});
        window.floor = revision;
      },
    });
    store.revision = store.lastAssigned = Math.max(revision, 1);
    store.startTimers();
    return store;
  }

  collection(name: string): Collection {
    let collection = this.collections.get(name);
    if (!collection) {
      collection = new Collection(name);
      this.collections.set(name, collection);
    }
    return collection;
  }

  /** If a write to `key` is waiting for the disk, a promise of its end. */
  pending(collection: Collection, key: string): Promise<void> | undefined {
    if (this.waiting?.keys.get(collection)?.has(key)) return this.waiting.settled;
    return this.syncing?.keys.get(collection)?.has(key) ? this.syncing.settled : undefined;
  }

  /**
   * Resolves to the changes, each at a revision of its own, once they are durable and visible. Resolves to `undefined`, having
   * changed nothing, if a key is not as expected: the caller then reads again.
   */
  async commit(mutations: readonly Mutation[]): Promise<Change[] | undefined> {
    if (this.failure) throw this.failure;
    if (this.closed) throw unavailable('the server is shutting down');
    for (const { collection, key, expected } of mutations) {
      const pending = this.pending(collection, key);
      if (pending) return pending.then(() => undefined);
      if (collection.get(key) !== expected) return undefined;
    }
    const writes = mutations.filter(({ action }) => action !== 'keep');
    if (writes.length === 0) return [];

    const changes = writes.map((mutation, index) => changeOf(mutation, this.lastAssigned + 1 + index));
    const revision = this.lastAssigned + changes.length;
    this.lastAssigned = revision;
    const group = this.openGroup();
    for (const [index, { collection }] of writes.entries()) group.add(collection, changes[index] as Change);
    await group.settled;
    if (this.revision < revision) throw this.failure;
    return changes;
  }

  /** Forgets the history up to `revision`. */
  compact(revision: number): void {
    for (const collection of this.collections.values()) this.trim(collection, revision);
    if (this.compacted.length > 0 && !this.failure && !this.closed) this.openGroup();
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const timer of this.timers) clearInterval(timer);
    await (this.waiting ?? this.syncing)?.settled;
    await this.options.backend.close();
  }

  private openGroup(): Group {
    if (!this.waiting) {
      this.waiting = new Group();
      // Waiting out this turn lets the requests that arrived together share a sync.
      if (!this.syncing) setImmediate(() => this.syncAll());
    }
    return this.waiting;
  }

  private async syncAll(): Promise<void> {
    for (let group = this.waiting; group; group = this.waiting) {
      [this.syncing, this.waiting] = [group, undefined];
      const batch = { changes: group.changes, compacted: this.compacted };
      this.compacted = [];
      try {
        // A reader that saw these changes before the sync could see them taken back after a power cut.
        if (!this.failure) await this.options.backend.commit(batch);
      } catch (error) {
        // What the disk holds is now unknown, so no later write can be promised either.
        this.failure = internalError(`storage has stopped taking writes: ${messageOf(error)}`);
        this.options.log.error('A sync failed, so writes are refused until a restart', { err: messageOf(error) });
      }
      if (!this.failure) this.publish(group);
      group.settle();
    }
    this.syncing = undefined;
  }

  private publish({ changes, keys }: Group): void {
    for (const change of changes) this.apply(change);
    this.revision = changes.at(-1)?.revision ?? this.revision;
    for (const collection of keys.keys()) this.trim(collection, 0);
    keys.clear();
    for (const change of changes) {
      try {
        this.collection(change.collection).announce(change);
      } catch (error) {
        this.options.log.error('A listener failed on a change', {
          key: `${change.collection}/${change.key}`,
          err: describeFault(error),
        });
      }
    }
  }

  private apply(change: Change): void {
    const collection = this.collection(change.collection);
    collection.apply(change);
    if (change.previous?.expiresAt) this.expiring.delete(change.previous);
    if (change.current?.expiresAt) this.expiring.set(change.current, collection);
  }

  private trim(collection: Collection, revision: number): void {
    collection.window.trim(revision, this.options.windowBytes ?? 8 << 20, (change) => this.compacted.push(change));
  }

  private startTimers(): void {
    const { compactionIntervalMs = 5 * 60_000 } = this.options;
    let earlier = this.revision;
    const compact = (): void => {
      this.compact(earlier);
      earlier = this.revision;
    };
    if (compactionIntervalMs > 0) this.timers.push(setInterval(compact, compactionIntervalMs).unref());
    this.timers.push(setInterval(() => this.deleteExpired(), SWEEP_INTERVAL_MS).unref());
  }

  /** Expiry is an ordinary delete. One that loses to another write is tried again by the next sweep, if still due. */
  private deleteExpired(): void {
    const now = Date.now();
    let allowance = 5000;
    for (const [entry, collection] of this.expiring) {
      if (entry.expiresAt > now) continue;
      if (this.failure || allowance-- === 0) break;
      this.commit([{ collection, key: entry.key, expected: entry, action: 'delete' }]).catch(() => {});
    }
  }
}

function changeOf({ collection, key, expected, action }: Mutation, revision: number): Change {
  let current: Entry | undefined;
  if (typeof action === 'object') {
    current = new Entry(expected?.key ?? key, revision, action.render(revision), action.expiresAt ?? 0);
    current.summary = action.summary;
  }
  return { collection: collection.name, key: current?.key ?? key, revision, previous: expected, current };
}
