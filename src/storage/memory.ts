import { describeFault, type Logger } from '../observability/log.ts';
import { ChangeLog, type LoggedChange, logged } from './change-log.ts';
import { Collection } from './collection.ts';
import type { Change, Entry } from './entry.ts';
import type { Archive } from './history.ts';
import type { Store } from './store.ts';

/** When one is passed, the collection that takes the most of it gives up its oldest changes. */
export interface HistoryLimits {
  /** Of replaced entries in memory: those of one collection, and those of all. */
  readonly windowBytes: number;
  readonly allWindowsBytes: number;
  /** Of the changes before those, in all: their number, and the bytes that the archive keeps for them. */
  readonly loggedChanges: number;
  readonly loggedBytes: number;
}

export interface MemoryOptions {
  readonly log: Logger;
  /** How long a change is kept. 0: only the limits end it. */
  readonly compactionIntervalMs?: number;
  readonly historyLimits?: Partial<HistoryLimits>;
}

export const DEFAULT_COMPACTION_MS = 5 * 60_000;
/** History is dropped this many times an interval, so that it is kept little longer than one. */
const COMPACTIONS_PER_INTERVAL = 10;

const WITH_ARCHIVE: HistoryLimits = {
  windowBytes: 8 << 20,
  allWindowsBytes: 64 << 20,
  loggedChanges: 1_000_000,
  loggedBytes: 1 << 30,
};
const WITHOUT_ARCHIVE: HistoryLimits = {
  windowBytes: Infinity,
  allWindowsBytes: 256 << 20,
  loggedChanges: 0,
  loggedBytes: 0,
};
/** Trimming goes a little below a limit, since finding the largest collection takes a look at each. */
const AFTER_TRIMMING = 0.99;

/** The part of a store that readers see: its collections, and their recent history. */
export class Memory {
  revision = 1;
  readonly collections = new Map<string, Collection>();
  readonly limits: HistoryLimits;
  /** Nothing is known of the changes up to this revision. */
  floor = 0;
  private readonly used = { windowBytes: 0, loggedChanges: 0, loggedBytes: 0 };
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: Store,
    private readonly options: MemoryOptions,
    private readonly archive: Archive | undefined,
    /** Called with each change that leaves the history. */
    private readonly forget: (collection: string, change: LoggedChange) => void = () => {},
  ) {
    this.limits = { ...(archive ? WITH_ARCHIVE : WITHOUT_ARCHIVE), ...options.historyLimits };
  }

  get loggedChanges(): number {
    return this.used.loggedChanges;
  }

  collection(name: string): Collection {
    let collection = this.collections.get(name);
    if (!collection) {
      collection = new Collection(name, this.store, this.archive);
      collection.window.floor = collection.history.log.floor = this.floor;
      this.collections.set(name, collection);
    }
    return collection;
  }

  /** Makes whole revisions visible. Listeners are called only then, so that none sees half of a transaction. */
  publish(changes: readonly Change[]): void {
    for (const change of changes) {
      this.add(change);
      this.revision = change.revision;
    }
    for (const change of changes) this.keepWithinLimits(this.collection(change.collection));
    for (const change of changes) this.announce(change);
  }

  /** For a change that was made before the store was opened. The floors must have been set. */
  recover(change: Change): void {
    const collection = this.collection(change.collection);
    if (change.revision <= collection.window.floor) collection.apply(change);
    else this.keepWithinLimits(this.add(change));
  }

  /** Jumps to `state` with no history between. Watches are told of the gap, and views of what differs. */
  replace(state: ReadonlyMap<string, ReadonlyMap<string, Entry>>, revision: number): void {
    this.compact(Infinity);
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
    for (const { window, history } of name === undefined ? this.collections.values() : [this.collection(name)])
      window.floor = history.log.floor = Math.max(window.floor, revision);
  }

  /** `earlier` has, by collection, every change after `floor` and up to the floor until now. */
  lowerFloor(floor: number, earlier: ReadonlyMap<string, ChangeLog>): void {
    for (const name of earlier.keys()) this.collection(name);
    for (const { name, history } of this.collections.values()) {
      // One that has since dropped changes would have a gap.
      if (history.log.floor !== this.floor) continue;
      const own = earlier.get(name) ?? new ChangeLog();
      history.log.prepend(own, floor);
      this.used.loggedChanges += own.length;
      this.used.loggedBytes += own.bytes;
    }
    this.floor = floor;
  }

  compact(revision: number): void {
    for (const collection of this.collections.values()) {
      this.trimWindow(collection, revision, Infinity);
      this.trimLog(collection, (each) => each <= revision);
    }
  }

  keepCompacting(): void {
    const { compactionIntervalMs = DEFAULT_COMPACTION_MS } = this.options;
    const earlier = [this.revision];
    const compact = (): void => {
      if (earlier.push(this.revision) > COMPACTIONS_PER_INTERVAL) this.store.compact(earlier.shift() as number);
    };
    if (compactionIntervalMs > 0)
      this.timer = setInterval(compact, compactionIntervalMs / COMPACTIONS_PER_INTERVAL).unref();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private add(change: Change): Collection {
    const collection = this.collection(change.collection);
    collection.apply(change);
    this.used.windowBytes += collection.window.append(change);
    return collection;
  }

  private announce(change: Change): void {
    this.collection(change.collection).announce(change, this.reportListener);
  }

  private readonly reportListener = ({ collection, key }: Change, error: unknown): void =>
    this.options.log.error('A listener failed on a change', { key: `${collection}/${key}`, err: describeFault(error) });

  private keepWithinLimits(changed: Collection): void {
    const { limits, used } = this;
    if (changed.window.bytes > limits.windowBytes) this.trimWindow(changed, 0, limits.windowBytes);
    while (used.windowBytes > limits.allWindowsBytes) {
      const largest = this.largestBy(({ window }) => window.bytes);
      this.trimWindow(largest, 0, largest.window.bytes * AFTER_TRIMMING);
    }
    while (used.loggedChanges > limits.loggedChanges) this.shortenLargestLog('length');
    while (used.loggedBytes > limits.loggedBytes) this.shortenLargestLog('bytes');
  }

  private shortenLargestLog(measure: 'length' | 'bytes'): void {
    const largest = this.largestBy(({ history }) => history.log[measure]);
    const { log } = largest.history;
    const wanted = log[measure] * AFTER_TRIMMING;
    this.trimLog(largest, () => log[measure] > wanted);
  }

  private largestBy(sizeOf: (collection: Collection) => number): Collection {
    return [...this.collections.values()].reduce((a, b) => (sizeOf(b) > sizeOf(a) ? b : a));
  }

  private trimWindow(collection: Collection, revision: number, maxBytes: number): void {
    const { window, history } = collection;
    const { used } = this;
    used.windowBytes -= window.trim(revision, maxBytes, (change) => {
      history.log.append(logged(change));
      used.loggedChanges++;
      used.loggedBytes += change.previous?.size ?? 0;
    });
    if (!this.archive) this.trimLog(collection, () => true);
  }

  private trimLog({ name, history }: Collection, isUnwanted: (revision: number) => boolean): void {
    history.log.trim(isUnwanted, (change) => {
      this.used.loggedChanges--;
      this.used.loggedBytes -= change.previousSize;
      this.forget(name, change);
    });
  }
}
