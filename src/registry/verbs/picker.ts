import type { Context } from '../../contracts/context.ts';
import type { Entry } from '../../storage/entry.ts';
import type { KeyRange } from '../../storage/key-range.ts';
import type { Resource } from '../resource.ts';
import type { Selection } from '../selection.ts';

/** The clock is read after this many entries, if each is quickly judged. */
const UNTIMED = 256;
const LOADED_AT_ONCE = 1000;

/** Picks the entries of one page of a list. Whatever it has yet to judge when it waits, it holds on to. */
export class Picker {
  readonly entries: Entry[] = [];
  hasMore = false;
  /** How many the range held, selected or not. Known only if there are more. */
  total = 0;
  private untimed = 0;

  constructor(
    private readonly resource: Resource,
    private readonly selection: Selection,
    /** 0 for none. */
    private readonly limit: number,
    private readonly context: Context,
  ) {}

  /** For a revision within the collection's window. */
  fromMemory(range: KeyRange, revision: number): Promise<void> | undefined {
    const { selection, resource } = this;
    const { mayWait, hasSelectors } = selection;
    const rest: Entry[] = [];
    resource.index.scan(selection, range, revision, (entry, isSelected) => {
      if (isSelected || !hasSelectors) return this.take(entry, true);
      if (rest.length > 0 || mayWait || !this.hasTimeFor(entry)) return rest.push(entry) > 0;
      return this.take(entry, false);
    });
    if (this.hasMore && !hasSelectors) this.total = resource.repository.collection.count(range, revision);
    return rest.length > 0 ? this.takeAll(rest) : undefined;
  }

  /** Throws a Compacted if the revision is gone. */
  async fromHistory(range: KeyRange, revision: number): Promise<void> {
    const { history } = this.resource.repository.collection;
    await history.require(revision);
    const wanted = this.limit > 0 && !this.selection.hasSelectors ? this.limit + 1 : Infinity;
    const count = Math.min(wanted, LOADED_AT_ONCE);
    for (let { from } = range; ; ) {
      const { entries, total } = await history.entriesAt({ ...range, from }, revision, count);
      this.total ||= total;
      await this.takeAll(entries);
      if (this.hasMore || entries.length < count) return;
      from = `${entries.at(-1)?.key}\0`;
    }
  }

  private async takeAll(entries: readonly Entry[]): Promise<void> {
    const { selection, context } = this;
    const { pace } = context;
    if (selection.mayWait) await this.resource.repository.prefetch(entries, context);
    await pace.pause();
    context.throwIfCancelled();
    for (const entry of entries) {
      if (!this.take(entry, !selection.hasSelectors)) return;
      if (this.hasTimeFor(entry)) continue;
      await pace.nextTurn();
      context.throwIfCancelled();
    }
  }

  /** Returns whether the page can take more. */
  private take(entry: Entry, isSelected: boolean): boolean {
    this.hasMore = this.limit > 0 && this.entries.length === this.limit;
    if (!this.hasMore && (isSelected || this.selection.matchesSelectors(entry))) this.entries.push(entry);
    return !this.hasMore;
  }

  private hasTimeFor(entry: Entry): boolean {
    this.untimed += entry.summary && !this.selection.isLong ? 1 : UNTIMED;
    if (this.untimed < UNTIMED) return true;
    this.untimed = 0;
    return this.context.pace.hasTime();
  }
}
