import { internalError, messageOf, type StatusError, unavailable } from '../machinery/errors/status-error.ts';
import type { Eventually } from '../machinery/object.ts';
import type { Backend, Batch } from './backend.ts';
import type { LoggedChange } from './change-log.ts';
import type { Collection } from './collection.ts';
import { type Change, Entry, type Opener } from './entry.ts';
import { Memory, type MemoryOptions } from './memory.ts';
import { changeOf, type Mutation, type Store } from './store.ts';
import {
  DEFAULT_PREFIX,
  isEncrypted,
  noEncryption,
  ownCopy,
  type Place,
  type Transformer,
  unreadable,
} from './transformer.ts';
import { goesUncounted, uncountedCopy } from './uncounted.ts';

export interface LocalStoreOptions extends MemoryOptions {
  readonly backend: Backend;
  readonly transformer?: Transformer;
}

const SWEEP_INTERVAL_MS = 1000;
/** Of the changes that have left the history, so many are deleted with one sync. */
const COMPACTED_AT_ONCE = 2000;

const placeOf = (collection: string, key: string): Place => ({
  collection,
  path: `${DEFAULT_PREFIX}/${collection}/${key}`,
});

interface Write {
  readonly collection: Collection;
  readonly change: Change;
  readonly content: Buffer | undefined;
}

/** The changes that will share one sync. */
class Group {
  readonly changes: Change[] = [];
  readonly contents: (Buffer | undefined)[] = [];
  readonly keys = new Map<Collection, Set<string>>();
  settle!: () => void;
  /** Resolves when the changes are visible, or have failed. */
  readonly settled = new Promise<void>((resolve) => {
    this.settle = resolve;
  });

  add({ collection, change, content }: Write): void {
    this.changes.push(change);
    this.contents.push(content);
    this.keys.set(collection, (this.keys.get(collection) ?? new Set()).add(change.key));
  }
}

/** A store that this process alone writes to. It gives each change a revision of its own. */
export class LocalStore implements Store {
  readonly isShared = false;
  readonly isAtomic = true;
  private readonly memory: Memory;
  private readonly expiring = new Map<Entry, Collection>();
  /** Why writes are refused, once a sync has failed. */
  private failure: StatusError | undefined;
  private sweeper: NodeJS.Timeout | undefined;
  private lastAssigned = 1;
  private waiting: Group | undefined;
  private syncing: Group | undefined;
  private readonly compacted: Batch['compacted'][number][] = [];
  private closed = false;

  private constructor(private readonly options: LocalStoreOptions) {
    const archive = options.backend.read && { load: this.load.bind(this) };
    const forget = (collection: string, change: LoggedChange): void =>
      void this.compacted.push({ collection, ...change });
    this.memory = new Memory(this, options, archive, archive && forget);
  }

  static async open(options: LocalStoreOptions): Promise<LocalStore> {
    const store = new LocalStore(options);
    await store.recover();
    store.memory.keepCompacting();
    store.sweeper = setInterval(() => store.deleteExpired(), SWEEP_INTERVAL_MS).unref();
    return store;
  }

  get revision(): number {
    return this.memory.revision;
  }

  get problem(): string | undefined {
    return this.failure?.message;
  }

  collection(name: string): Collection {
    return this.memory.collection(name);
  }

  collections(): Iterable<Collection> {
    return this.memory.collections.values();
  }

  catchUp(): undefined {}

  pending(collection: Collection, key: string): Promise<void> | undefined {
    if (this.waiting?.keys.get(collection)?.has(key)) return this.waiting.settled;
    return this.syncing?.keys.get(collection)?.has(key) ? this.syncing.settled : undefined;
  }

  async commit(mutations: readonly Mutation[]): Promise<Change[] | undefined> {
    if (this.failure) throw this.failure;
    if (this.closed) throw unavailable('the server is shutting down');
    for (const { collection, key, expected, recreates } of mutations) {
      const pending = this.pending(collection, key);
      if (pending !== undefined) return pending.then(() => undefined);
      if (collection.get(key) !== expected && !recreates) return undefined;
    }
    const writes = this.prepare(mutations);
    if (writes.length === 0) return [];

    this.lastAssigned += writes.length;
    const revision = this.lastAssigned;
    const group = this.openGroup();
    for (const write of writes) group.add(write);
    await group.settled;
    if (this.revision < revision) throw this.failure;
    return writes.map(({ change }) => change);
  }

  isStoredAs({ name }: Collection, { key, revision }: Entry): Eventually<boolean> {
    const { backend, transformer } = this.options;
    if (!transformer || !backend.read) return true;
    return backend
      .read(name, key, revision)
      .then((stored) => !stored || !transformer.decrypt(placeOf(name, key), stored).isStale);
  }

  compact(revision: number): void {
    this.memory.compact(revision);
    this.deleteCompacted();
  }

  async close(): Promise<void> {
    this.closed = true;
    this.memory.stop();
    clearInterval(this.sweeper);
    await (this.waiting ?? this.syncing)?.settled;
    await this.options.backend.close();
  }

  private async recover(): Promise<void> {
    const fetchingKeys = new Set<Promise<void> | undefined>();
    const revision = await this.options.backend.recover({
      change: (name, key, revision, read, expiresAt) => {
        const content = read && goesUncounted(this.collection(name).size) ? uncountedCopy(read) : read;
        if (content) fetchingKeys.add(this.options.transformer?.prepare(name, content));
        const current = content && new Entry(key, revision, content, expiresAt, this.openerFor(name, content));
        const change = { collection: name, key, revision, previous: this.collection(name).get(key), current };
        this.memory.recover(change);
        this.noteExpiry(change);
      },
      floor: (name, revision) => this.memory.raiseFloor(name, revision),
    });
    await Promise.all(fetchingKeys);
    this.memory.revision = this.lastAssigned = Math.max(revision, 1);
  }

  private async load(name: string, key: string, revision: number): Promise<Entry | undefined> {
    const content = await this.options.backend.read?.(name, key, revision);
    if (!content) return undefined;
    await this.options.transformer?.prepare(name, content);
    return new Entry(key, revision, content, 0, this.openerFor(name, content));
  }

  /** What is not encrypted goes the same way, since a configuration without `identity` must refuse it. */
  private openerFor(name: string, content: Buffer): Opener | undefined {
    if (!this.options.transformer && !isEncrypted(content)) return undefined;
    const { transformer = noEncryption } = this.options;
    return ({ key }, stored) => {
      const place = placeOf(name, key);
      try {
        return ownCopy(transformer.decrypt(place, stored).plain);
      } catch (error) {
        throw unreadable(place, error);
      }
    };
  }

  private deleteCompacted(): void {
    if (this.compacted.length > 0 && !this.failure && !this.closed) this.openGroup();
  }

  /** Apart from adding them, since encrypting one may throw. */
  private prepare(mutations: readonly Mutation[]): Write[] {
    const writes: Write[] = [];
    for (const mutation of mutations) {
      if (mutation.action === 'keep') continue;
      const change = changeOf(mutation, this.lastAssigned + 1 + writes.length);
      writes.push({ collection: mutation.collection, change, content: this.contentOf(change) });
    }
    return writes;
  }

  private contentOf({ collection, key, current }: Change): Buffer | undefined {
    const { transformer } = this.options;
    return current && (transformer ? transformer.encrypt(placeOf(collection, key), current.bytes) : current.bytes);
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
      const { changes, contents } = group;
      const batch = { changes, contents, compacted: this.compacted.splice(0, COMPACTED_AT_ONCE) };
      try {
        // A reader that saw these changes before the sync could see them taken back after a power cut.
        if (!this.failure) await this.options.backend.commit(batch);
      } catch (error) {
        // What the disk holds is now unknown, so no later write can be promised either.
        this.failure = internalError(`storage has stopped taking writes: ${messageOf(error)}`);
        this.options.log.error('A sync failed, so writes are refused until a restart', { err: messageOf(error) });
      }
      group.keys.clear();
      if (!this.failure) {
        for (const change of changes) this.noteExpiry(change);
        this.memory.publish(changes);
      }
      group.settle();
      this.deleteCompacted();
    }
    this.syncing = undefined;
  }

  private noteExpiry({ collection, previous, current }: Change): void {
    if (previous?.expiresAt) this.expiring.delete(previous);
    if (current?.expiresAt) this.expiring.set(current, this.collection(collection));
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
