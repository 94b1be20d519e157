import type { Meter } from '../run/meter.ts';
import { ArrayList, hashKey, ListValue, MapValue } from '../values/collections.ts';
import { Duration, Timestamp } from '../values/time.ts';
import { CelError, display, equal, NO_SUCH_OVERLOAD, type Result, scanWork, type Value } from '../values/value.ts';

/** Text that equal values share. Lists and objects all share one, and are told apart by comparing them. */
function fingerprint(value: Result | undefined, meter: Meter): string {
  if (value === undefined || value instanceof CelError) return '';
  meter.spendOnItems(2 + scanWork(value));
  if (typeof value === 'string') return JSON.stringify(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  return value instanceof Duration || value instanceof Timestamp ? String(value.nanos) : display(hashKey(value));
}

/** Items, found by their keys or, without key names, by themselves. */
class Index {
  readonly items: Result[] = [];
  private readonly places = new Map<string, number[]>();

  constructor(
    list: ListValue,
    private readonly keyNames: readonly string[] | undefined,
    private readonly meter: Meter,
  ) {
    for (const item of list.toArray(meter)) this.append(item);
  }

  append(item: Result): void {
    const key = this.keyOf(item);
    const sharing = this.places.get(key) ?? [];
    sharing.push(this.items.push(item) - 1);
    this.places.set(key, sharing);
  }

  /** -1 if there is none. */
  placeOf(item: Result): number {
    const matches = (place: number): boolean =>
      this.keyNames !== undefined || equal(this.items[place] ?? null, item, this.meter) === true;
    return this.places.get(this.keyOf(item))?.findLast(matches) ?? -1;
  }

  private keyOf(item: Result): string {
    if (!this.keyNames || !(item instanceof MapValue)) return fingerprint(item, this.meter);
    return this.keyNames.map((name) => fingerprint(item.get(name), this.meter)).join();
  }
}

/**
 * A list of type `set`, or with `keyNames`, of type `map`. Equality ignores order. Joining keeps the places of the left
 * list's items, puts the right's in place of those with the same key, and appends the rest.
 */
export class KeyedList extends ListValue {
  constructor(
    private readonly items: ListValue,
    private readonly keyNames?: readonly string[],
  ) {
    super();
  }

  get size(): number {
    return this.items.size;
  }

  at(index: number): Result {
    return this.items.at(index);
  }

  override equals(other: Value, meter: Meter): boolean | CelError {
    if (!(other instanceof ListValue)) return NO_SUCH_OVERLOAD;
    if (other.size !== this.size) return false;
    return meter.descend(() => {
      const index = new Index(this, this.keyNames, meter);
      const refusal = this.refusal(index.items, meter);
      if (refusal) return refusal;
      const met = new Set<number>();
      for (const item of other.toArray(meter)) {
        const place = index.placeOf(item);
        const mine = index.items[place];
        met.add(place);
        const same = mine !== undefined && equal(mine, item, meter);
        if (same !== true) return same;
      }
      return !meter.hasStrictSets || met.size === new Set(index.items.map((item) => index.placeOf(item))).size;
    });
  }

  private refusal(items: readonly Result[], { hasStrictSets }: Meter): CelError | undefined {
    return hasStrictSets &&
      !this.keyNames &&
      items.some((item) => item instanceof ListValue || item instanceof MapValue)
      ? new CelError('listSet operations are only supported on lists of scalar values')
      : undefined;
  }

  override concat(other: ListValue, meter: Meter): Result {
    const index = new Index(this, this.keyNames, meter);
    const { items } = index;
    for (const item of other.toArray(meter)) {
      const place = index.placeOf(item);
      if (place >= 0) items[place] = item;
      else if (this.keyNames) items.push(item);
      else index.append(item);
    }
    return this.refusal(items, meter) ?? new KeyedList(new ArrayList(items), this.keyNames);
  }
}
