import type { Eventually } from '../machinery/object.ts';
import { compareText } from '../machinery/text-order.ts';
import { ChangeLog, type LoggedChange } from './change-log.ts';
import type { ChangeWindow } from './change-window.ts';
import type { Change, Entry } from './entry.ts';
import { isInRange, type KeyRange } from './key-range.ts';

/** Where a store keeps the versions that memory has let go of. */
export interface Archive {
  /** The entry that was written at `revision`, if it is still kept. */
  load(collection: string, key: string, revision: number): Promise<Entry | undefined>;
  /** Throws a Compacted if a client may have `revision` from a history that has since been rewritten. */
  vouchFor?(revision: number): Promise<void> | undefined;
  /** Tries to add to the logs the changes after `revision` that were made before this server began to follow. */
  recall?(revision: number): Promise<void> | undefined;
}

/** What was asked for is older than what is kept. */
export class Compacted extends Error {
  constructor(readonly floor: number) {
    super(`the history begins after revision ${floor}`);
  }
}

const CHANGES_AT_ONCE = 500;
const BYTES_AT_ONCE = 4 << 20;
const LOADS_AT_ONCE = 32;

/** What a collection has in memory. */
interface Present {
  readonly name: string;
  readonly window: ChangeWindow;
  get(key: string): Entry | undefined;
  scan(range: KeyRange, revision: number, visit: (entry: Entry) => boolean): void;
  count(range: KeyRange, revision: number): number;
}

/**
 * A collection's past: its window in memory, and before that its log, whose entries are loaded from the archive.
 *
 *     log.floor          window.floor        now
 *         |------ log ------|---- window ----|
 *
 * Every read either gives all that it was asked for or throws a Compacted.
 */
export class History {
  readonly log = new ChangeLog();

  constructor(
    private readonly collection: Present,
    private readonly archive: Archive | undefined,
  ) {}

  /** Throws unless every change after `revision` is known, or can be found out. */
  require(revision: number): Promise<void> | undefined {
    const vouching = this.archive?.vouchFor?.(revision);
    if (vouching !== undefined) return vouching.then(() => this.check(revision));
    const recalling = revision < this.log.floor ? this.archive?.recall?.(revision) : undefined;
    if (recalling !== undefined) return recalling.then(() => this.check(revision));
    this.check(revision);
    return undefined;
  }

  /** The next changes after `revision`, as whole revisions. It is complete `upTo`, which is `revision` if nothing has changed. */
  changesAfter(revision: number, range: KeyRange): Eventually<{ changes: readonly Change[]; upTo: number }> {
    this.check(revision);
    const { window } = this.collection;
    if (revision >= window.floor) {
      const changes = window.since(revision, CHANGES_AT_ONCE);
      return { changes, upTo: changes.at(-1)?.revision ?? revision };
    }
    const wanted: LoggedChange[] = [];
    let [bytes, last, upTo] = [0, revision, window.floor];
    this.log.scan(revision, (change) => {
      const isFull = change.revision > last && (wanted.length >= CHANGES_AT_ONCE || bytes >= BYTES_AT_ONCE);
      if (isFull) upTo = last;
      else if (isInRange(change.key, range)) {
        wanted.push(change);
        bytes += change.previousSize + change.currentSize;
      }
      last = change.revision;
      return !isFull;
    });
    return this.loadChanges(wanted).then((changes) => ({ changes, upTo }));
  }

  /** Whether more than `count` of the changes in `range` after `revision` would have to be loaded. */
  loadsMoreThan(count: number, revision: number, range: KeyRange): boolean {
    let left = count;
    this.log.scan(revision, ({ key }) => !isInRange(key, range) || --left >= 0);
    return left < 0;
  }

  /** The first `limit` entries that `range` held at `revision`, and how many it held in all. */
  async entriesAt(range: KeyRange, revision: number, limit: number): Promise<{ entries: Entry[]; total: number }> {
    this.check(revision);
    const { collection } = this;
    const inMemory: Entry[] = [];
    collection.scan(range, revision, (entry) => inMemory.push(entry) < limit);
    let total = collection.count(range, revision);

    // The versions that were replaced after `revision` but before the window.
    let replaced: LoggedChange[] = [];
    let last = inMemory[limit - 1]?.key;
    const keepFirst = (): void => {
      replaced = replaced.sort((a, b) => compareText(a.key, b.key)).slice(0, limit);
      last = replaced[limit - 1]?.key ?? last;
    };
    this.log.scan(revision, (change) => {
      const { key, previousRevision, currentSize } = change;
      if (!isInRange(key, range)) return true;
      total += (previousRevision ? 1 : 0) - (currentSize ? 1 : 0);
      const isWanted = previousRevision > 0 && previousRevision <= revision && (!last || compareText(key, last) < 0);
      if (isWanted && replaced.push(change) >= 4 * limit) keepFirst();
      return true;
    });
    keepFirst();

    const loaded = await this.loadAll(replaced.map(({ key, previousRevision }) => [key, previousRevision]));
    return { entries: [...inMemory, ...loaded].sort((a, b) => compareText(a.key, b.key)).slice(0, limit), total };
  }

  private check(revision: number): void {
    if (revision < this.log.floor) throw new Compacted(this.log.floor);
  }

  private async loadChanges(wanted: readonly LoggedChange[]): Promise<Change[]> {
    // One change's current entry is often the next one's previous.
    const versions = new Map<string, [string, number]>();
    for (const { key, revision, previousRevision, currentSize } of wanted) {
      if (previousRevision) versions.set(`${previousRevision} ${key}`, [key, previousRevision]);
      if (currentSize) versions.set(`${revision} ${key}`, [key, revision]);
    }
    const entries = await this.loadAll([...versions.values()]);
    const found = new Map(entries.map((entry) => [`${entry.revision} ${entry.key}`, entry]));
    return wanted.map(({ key, revision, previousRevision }) => ({
      collection: this.collection.name,
      key,
      revision,
      previous: found.get(`${previousRevision} ${key}`),
      current: found.get(`${revision} ${key}`),
    }));
  }

  private async loadAll(versions: readonly [key: string, revision: number][]): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (let first = 0; first < versions.length; first += LOADS_AT_ONCE) {
      const loads = versions.slice(first, first + LOADS_AT_ONCE).map(([key, revision]) => this.load(key, revision));
      entries.push(...(await Promise.all(loads)));
    }
    return entries;
  }

  private async load(key: string, revision: number): Promise<Entry> {
    const current = this.collection.get(key);
    const entry =
      current?.revision === revision ? current : await this.archive?.load(this.collection.name, key, revision);
    if (!entry) throw new Compacted(this.collection.window.floor);
    return entry;
  }
}
