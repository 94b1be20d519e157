import type { Meter } from '../run/meter.ts';
import type { Type } from '../types.ts';
import { DYN, simple } from '../types.ts';
import { CelError, equal, type Result, Uint, type Value, ValueObject } from './value.ts';

export abstract class ListValue extends ValueObject {
  abstract override get size(): number;

  /** `index` is within the list. An item is an error if the data behind it does not fit its schema. */
  abstract at(index: number): Result;

  get type(): Type {
    return LIST;
  }

  toArray(meter: Meter): Result[] {
    meter.spendOnItems(this.size);
    const items: Result[] = [];
    for (let index = 0; index < this.size; index++) items.push(this.at(index));
    return items;
  }

  concat(other: ListValue, meter: Meter): Result {
    return new ArrayList(this.toArray(meter).concat(other.toArray(meter)));
  }

  includes(value: Result, meter: Meter): boolean {
    for (let index = 0; index < this.size; index++) if (equal(value, this.at(index), meter) === true) return true;
    return false;
  }

  equals(other: Value, meter: Meter): boolean | CelError {
    if (!(other instanceof ListValue) || other.size !== this.size) return false;
    return meter.descend(() => {
      for (let index = 0; index < this.size; index++) {
        const same = equal(this.at(index), other.at(index), meter);
        if (same !== true) return same;
      }
      return true;
    });
  }
}

export class ArrayList extends ListValue {
  constructor(readonly items: Result[]) {
    super();
  }

  get size(): number {
    return this.items.length;
  }

  at(index: number): Result {
    return this.items[index] ?? null;
  }
}

/** Objects are maps too. Extend it to compute entries on demand. */
export abstract class MapValue extends ValueObject {
  abstract keys(): readonly Value[];

  /** Undefined if there is no such key. */
  abstract get(key: Value): Result | undefined;

  get type(): Type {
    return MAP;
  }

  override get size(): number {
    return this.keys().length;
  }

  equals(other: Value, meter: Meter): boolean | CelError {
    if (!(other instanceof MapValue) || other.size !== this.size) return false;
    return meter.descend(() => {
      meter.spendOnItems(this.size * 5);
      for (const key of this.keys()) {
        const [mine, theirs] = [this.get(key), other.get(key)];
        const same = mine === undefined || theirs === undefined ? mine === theirs : equal(mine, theirs, meter);
        if (same !== true) return same;
      }
      return true;
    });
  }
}

/** Makes 1, 1u and 1.0 one key of a JavaScript Map or Set. */
export function hashKey(key: Value): Value {
  if (typeof key === 'number') return Number.isInteger(key) ? BigInt(key) : key;
  return key instanceof Uint ? key.value : key;
}

export class HashMap extends MapValue {
  private readonly values = new Map<Value, Result>();
  private readonly writtenKeys: Value[] = [];

  constructor(entries: Iterable<readonly [Value, Result]> = []) {
    super();
    for (const [key, value] of entries) this.set(key, value);
  }

  keys(): readonly Value[] {
    return this.writtenKeys;
  }

  get(key: Value): Result | undefined {
    return this.values.get(hashKey(key));
  }

  /** Only for the code that is still building this map. */
  set(key: Value, value: Result): void {
    if (this.values.set(hashKey(key), value).size > this.writtenKeys.length) this.writtenKeys.push(key);
  }
}

/** The items of a list, or the first of them that is an error. */
export function itemsOf(list: ListValue, meter: Meter): Value[] | CelError {
  const items = list.toArray(meter);
  return items.find((item) => item instanceof CelError) ?? (items as Value[]);
}

export const listOf = (item: Type): Type<ListValue> => ({ kind: 'list', name: 'list', parameters: [item] });

export const mapOf = (key: Type, item: Type): Type<MapValue> => ({ kind: 'map', name: 'map', parameters: [key, item] });

/** Without `field`, a type that only a library's functions can look into. */
export function objectType<V extends Value = MapValue>(name: string, field?: Type['field']): Type<V> {
  return { ...simple<V>('object', name), field };
}

export const LIST = listOf(DYN);

export const MAP = mapOf(DYN, DYN);
