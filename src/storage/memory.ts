import { describeFault, type Logger } from '../observability/log.ts';
import { Collection } from './collection.ts';
import type { Change, Entry } from './entry.ts';
import type { Store } from './store.ts';

export interface MemoryOptions {
  readonly log: Logger;
  /** A change leaves its window between one and two of these after it was made. 0: only size limits a window. */
  readonly compactionIntervalMs?: number;
  /** For each collection. */
  readonly windowBytes?: number;
}

export const DEFAULT_COMPACTION_MS = 5 * 60_000;

/** The part of a store that readers see: its collections, and their recent history. */
export class Memory {
  revision = 1;
  readonly collections = new Map<string, Collection>();
  /** Nothing is known of the changes up to this revision. */
  private floor = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: Store,
    private readonly options: MemoryOptions,
    /** Called with each change that leaves its window. */
    private readonly forget: (change: Change) => void = () => {},
  ) {}

  collection(name: string): Collection {
    let collection = this.collections.get(name);
    if (!collection) {
      collection = new Collection(name, this.store);
      collection.window.floor = this.floor;
      this.collections.set(name, collection);
    }
    return collection;
  }

  /** Makes whole revisions visible. Listeners are called only then, so that none sees half of a transaction. */
  publish(changes: readonly Change[]): void {
    for (const change of changes) {
      const collection = this.collection(change.collection);
      collection.apply(change);
      collection.window.append(change);
      this.revision = change.revision;
    }
    for (const change of changes) this.trim(this.collection(change.collection), 0);
    for (const change of changes) this.announce(change);
  }

  /** Jumps to `state` with no history between. Watches are told of the gap, and views of what differs. */
  replace(state: ReadonlyMap<string, ReadonlyMap<string, Entry>>, revision: number): void {
    this.revision = this.floor = revision;
    for (const name of state.keys()) this.collection(name);
    const changes = [...this.collections.values()].flatMap((collection) =>
      collection.replace(state.get(collection.name) ?? new Map(), revision),
    );
    for (const change of changes) this.announce(change);
  }

  /** For history that was already gone when the store was opened: of one collection, or of all. */
  raiseFloor(name: string | undefined, revision: number): void {
    if (name === undefined) this.floor = revision;
    for (const { window } of name === undefined ? this.collections.values() : [this.collection(name)]) {
      window.trim(revision, Infinity, () => {});
      window.floor = Math.max(window.floor, revision);
    }
  }

  compact(revision: number): void {
    for (const collection of this.collections.values()) this.trim(collection, revision);
  }

  keepCompacting(): void {
    const { compactionIntervalMs = DEFAULT_COMPACTION_MS } = this.options;
    let earlier = this.revision;
    const compact = (): void => {
      this.store.compact(earlier);
      earlier = this.revision;
    };
    if (compactionIntervalMs > 0) this.timer = setInterval(compact, compactionIntervalMs).unref();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private announce(change: Change): void {
    this.collection(change.collection).announce(change, this.reportListener);
  }

  private readonly reportListener = ({ collection, key }: Change, error: unknown): void =>
    this.options.log.error('A listener failed on a change', { key: `${collection}/${key}`, err: describeFault(error) });

  private trim(collection: Collection, revision: number): void {
    collection.window.trim(revision, this.options.windowBytes ?? 8 << 20, this.forget);
  }
}
