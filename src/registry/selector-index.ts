import type { Entry } from '../storage/entry.ts';
import { followInSlices } from '../storage/follow-in-slices.ts';
import type { KeyRange } from '../storage/key-range.ts';
import { SortedEntries } from '../storage/sorted-entries.ts';
import type { Repository } from './repository.ts';
import { attributeOf, type Selection } from './selection.ts';

/** Up to this many objects, going through them all is quick enough. */
const FEW = 1000;
/** Each costs every write a little, and clients choose the labels. */
const MOST_INDEXES = 8;
/** An index of this has one value and holds nothing. Keeping it up is what has the objects decoded ahead, in slices. */
const NO_ATTRIBUTE = 'label:';

interface Index {
  readonly byValue: Map<string, SortedEntries>;
  /** Absent once it is whole. */
  building: Promise<void> | undefined;
  stop(): void;
}

/** `isSelected` is true where the index alone can tell. */
type Visitor = (entry: Entry, isSelected?: boolean) => boolean;

/** Finds the objects with a label or a field, such as the pods of a node. An index is made when it is first wanted. */
export class SelectorIndex {
  /** The one that was used last comes last. */
  private readonly byAttribute = new Map<string, Index>();

  constructor(private readonly repository: Repository) {}

  /** To be awaited before `scan`, if it gives a promise. */
  prepare(selection: Selection): Promise<void> | undefined {
    const { collection } = this.repository;
    if (!selection.hasSelectors || selection.mayWait || collection.size <= FEW) return undefined;
    if (collection.count(selection.range, Infinity) <= FEW) return undefined;
    const attribute = selection.valuePin?.attribute ?? NO_ATTRIBUTE;
    const index = this.byAttribute.get(attribute) ?? this.build(attribute);
    this.byAttribute.delete(attribute);
    this.byAttribute.set(attribute, index);
    const [oldest = attribute] = this.byAttribute.keys();
    if (this.byAttribute.size > MOST_INDEXES) this.drop(oldest);
    return index.building;
  }

  /** Visits in key order at least what `selection` has in `range` at `revision`, until `visit` returns false. */
  scan(selection: Selection, range: KeyRange, revision: number, visit: Visitor): void {
    const { collection } = this.repository;
    const pin = selection.valuePin;
    const index = pin && this.byAttribute.get(pin.attribute);
    if (!index || index.building || revision !== collection.store.revision) collection.scan(range, revision, visit);
    else index.byValue.get(pin.value)?.scan(range.from, range.to, (entry) => visit(entry, selection.hasOneSelector));
  }

  dropAll(): void {
    for (const attribute of this.byAttribute.keys()) this.drop(attribute);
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
      stop,
      building: caughtUp.then(() => {
        index.building = undefined;
      }),
    };
    return index;
  }
}
