import type { Entry } from '../storage/entry.ts';
import { followInSlices } from '../storage/follow-in-slices.ts';
import type { KeyRange } from '../storage/key-range.ts';
import { SortedEntries } from '../storage/sorted-entries.ts';
import type { Repository } from './repository.ts';
import { attributeOf, LABEL_PREFIX, type Selection } from './selection.ts';

/** Up to this many objects, going through them all is quick enough. */
const FEW = 1000;
/** Each costs every write a little, and clients choose the labels. Fields are few, and always get one. */
const MOST_LABEL_INDEXES = 8;
/** Building one costs as much as a few scans. So it gives way to another only after this many lists have not used it. */
const UNUSED_FOR = 200;

interface Index {
  readonly byValue: Map<string, SortedEntries>;
  /** Absent once it is whole. */
  building: Promise<void> | undefined;
  /** The number of the last list that used it. */
  usedAt: number;
  stop(): void;
}

/** `isSelected` is true where the index alone can tell. */
type Visitor = (entry: Entry, isSelected?: boolean) => boolean;

/** Finds the objects with a label or a field, such as the pods of a node. An index is made when it is first wanted. */
export class SelectorIndex {
  private readonly byAttribute = new Map<string, Index>();
  private lists = 0;

  constructor(private readonly repository: Repository) {}

  /** To be awaited before `scan`, if it gives a promise. */
  prepare(selection: Selection): Promise<void> | undefined {
    const { collection } = this.repository;
    const attribute = collection.size > FEW && !selection.mayWait ? selection.valuePin?.attribute : undefined;
    if (!attribute || collection.count(selection.range, Infinity) <= FEW) return undefined;
    this.lists++;
    if (!this.byAttribute.has(attribute) && this.makeRoomFor(attribute))
      this.byAttribute.set(attribute, this.build(attribute));
    const index = this.byAttribute.get(attribute);
    if (index) index.usedAt = this.lists;
    return index?.building;
  }

  /** Visits in key order at least what `selection` has in `range` at `revision`, until `visit` returns false. */
  scan(selection: Selection, range: KeyRange, revision: number, visit: Visitor): void {
    const { collection } = this.repository;
    const pin = selection.valuePin;
    const index = pin && this.byAttribute.get(pin.attribute);
    if (!index || index.building !== undefined || revision !== collection.store.revision)
      collection.scan(range, revision, visit);
    else index.byValue.get(pin.value)?.scan(range.from, range.to, (entry) => visit(entry, selection.hasOneSelector));
  }

  dropAll(): void {
    for (const attribute of this.byAttribute.keys()) this.drop(attribute);
  }

  private makeRoomFor(attribute: string): boolean {
    const ofLabels = [...this.byAttribute].filter(([each]) => each.startsWith(LABEL_PREFIX));
    if (!attribute.startsWith(LABEL_PREFIX) || ofLabels.length < MOST_LABEL_INDEXES) return true;
    const unused = ofLabels.find(([, { usedAt }]) => this.lists - usedAt > UNUSED_FOR);
    if (unused) this.drop(unused[0]);
    return unused !== undefined;
  }

  private drop(attribute: string): void {
    this.byAttribute.get(attribute)?.stop();
    this.byAttribute.delete(attribute);
  }

  private build(attribute: string): Index {
    const byValue = new Map<string, SortedEntries>();
    const read = (entry: Entry): string | undefined => {
      try {
        return attributeOf(this.repository, entry, attribute);
      } catch {
        // Nothing selects an object that cannot be read, but a list that meets it must fail.
        queueMicrotask(() => this.drop(attribute));
        return undefined;
      }
    };
    const update = (current: Entry | undefined, previous: Entry | undefined): void => {
      const [before, after] = [previous && read(previous), current && read(current)];
      if (previous && before !== undefined && before !== after) {
        const left = byValue.get(before);
        left?.delete(previous.key);
        if (left?.isEmpty) byValue.delete(before);
      }
      if (!current || after === undefined) return;
      const joined = byValue.get(after) ?? new SortedEntries();
      byValue.set(after, joined);
      joined.set(current);
    };
    const { caughtUp, stop } = followInSlices(this.repository.collection, update, this.repository.summarizing);
    const index: Index = {
      byValue,
      usedAt: this.lists,
      stop,
      building: caughtUp.then(() => {
        index.building = undefined;
      }),
    };
    return index;
  }
}
