import { type Cost, costBySize, traversal, UNBOUNDED } from '../cost/model.ts';
import type { Meter } from '../run/meter.ts';
import { A, BOOL, DOUBLE, DYN, INT, parameterOf, type Type } from '../types.ts';
import { itemsOf, ListValue, listOf, MapValue } from '../values/collections.ts';
import { compare } from '../values/order.ts';
import { checkedDuration, DURATION, Duration } from '../values/time.ts';
import {
  CelError,
  checkedInt,
  checkedUint,
  equal,
  NO_SUCH_OVERLOAD,
  type Result,
  scanWork,
  UINT,
  Uint,
  type Value,
} from '../values/value.ts';
import { func, type Library, method, type Overload } from './declaration.ts';
import { ORDERED_TYPES } from './operators.ts';

function traversalOf(value: Result | undefined, meter: Meter): number {
  if (typeof value === 'string' || value instanceof Uint8Array) {
    meter.spend(scanWork(value));
    return Math.floor(Buffer.byteLength(value) * 0.1);
  }
  const total = (parts: readonly (Result | undefined)[]): number =>
    meter.descend(() => parts.reduce<number>((sum, part) => sum + traversalOf(part, meter), 0));
  if (value instanceof ListValue) return total(value.toArray(meter));
  if (!(value instanceof MapValue)) return 1;
  meter.spendOnItems(value.size * 2);
  return total(value.keys().flatMap((key) => [key, value.get(key)]));
}

/** Reads all of a list, or of a string. */
export const TRAVERSE: Cost = {
  estimate({ expr: { type }, max, item }) {
    if (type.kind !== 'list') return { cost: traversal(max) };
    const { kind } = parameterOf(type);
    return { cost: max * (1 + (kind === 'string' || kind === 'bytes' ? traversal(item.max) : 0)) };
  },
  actual: (value, _, meter) => traversalOf(value, meter),
};

function add(a: Value, b: Value): Result {
  if (typeof a === 'bigint' && typeof b === 'bigint') return checkedInt(a + b);
  if (typeof a === 'number' && typeof b === 'number') return a + b;
  if (a instanceof Uint && b instanceof Uint) return checkedUint(a.value + b.value);
  return a instanceof Duration && b instanceof Duration ? checkedDuration(a.nanos + b.nanos) : NO_SUCH_OVERLOAD;
}

function sum(items: Value[], zero: Value): Result {
  return items.reduce<Result>((total, item) => (total instanceof CelError ? total : add(total, item)), zero);
}

function isAfter(a: Value, b: Value): boolean {
  const order = compare(a, b);
  return typeof order === 'number' && order > 0;
}

const isSorted = (items: Value[]): boolean => items.every((item, i) => i === 0 || !isAfter(items[i - 1] ?? null, item));

const extreme =
  (name: 'min' | 'max') =>
  (items: Value[]): Result =>
    items.length === 0
      ? new CelError(`${name} called on empty list`)
      : items.reduce((best, item) => ((name === 'min' ? isAfter(best, item) : isAfter(item, best)) ? item : best));

function aggregate(name: string, itemType: Type, result: Type, run: (items: Value[]) => Result): Overload {
  const overItems = (list: ListValue, meter: Meter): Result => {
    const items = itemsOf(list, meter);
    return items instanceof CelError ? items : run(items);
  };
  return method(name, [listOf(itemType)], result, overItems, { cost: TRAVERSE });
}

function position(name: string, search: 'findIndex' | 'findLastIndex'): Overload {
  const run = (list: ListValue, wanted: Value, meter: Meter): bigint =>
    BigInt(list.toArray(meter)[search]((item) => equal(item, wanted, meter) === true));
  return method(name, [listOf(A), A], INT, run, { cost: TRAVERSE });
}

const ZEROS: readonly [Type, Value][] = [
  [INT, 0n],
  [UINT, new Uint(0n)],
  [DOUBLE, 0],
  [DURATION, new Duration(0n)],
];

export const lists = (): Library => ({
  overloads: [
    ...ORDERED_TYPES.flatMap((type) => [
      aggregate('isSorted', type, BOOL, isSorted),
      aggregate('min', type, type, extreme('min')),
      aggregate('max', type, type, extreme('max')),
    ]),
    ...ZEROS.map(([type, zero]) => aggregate('sum', type, type, (items) => sum(items, zero))),
    position('indexOf', 'findIndex'),
    position('lastIndexOf', 'findLastIndex'),
  ],
});

function includes(within: Value, wanted: Value, meter: Meter): boolean {
  const items = within instanceof ListValue ? within.toArray(meter) : [within];
  return items.some((item) => equal(item, wanted, meter) === true);
}

const INCLUDES: Cost = {
  ...TRAVERSE,
  estimate: (within, ...rest) =>
    within.expr.type.kind === 'list' ? TRAVERSE.estimate(within, ...rest) : { cost: within.max },
};

/** For what may be a list or a single value, as a device's attribute is. */
export const inclusion = (): Library => ({
  overloads: [method('includes', [DYN, DYN], BOOL, includes, { cost: INCLUDES })],
});

const containsAll = (list: ListValue, part: ListValue, meter: Meter): boolean =>
  part.toArray(meter).every((item) => list.includes(item, meter));

function setFunction(name: string, passes: number, run: typeof containsAll): Overload {
  const cost = costBySize((a, b) => 1 + Math.min(a * b * passes, UNBOUNDED));
  return func(`sets.${name}`, [listOf(A), listOf(A)], BOOL, run, { cost });
}

export const sets = (): Library => ({
  overloads: [
    setFunction('contains', 1, containsAll),
    setFunction('equivalent', 2, (a, b, meter) => containsAll(a, b, meter) && containsAll(b, a, meter)),
    setFunction('intersects', 1, (a, b, meter) => a.toArray(meter).some((item) => b.includes(item, meter))),
  ],
});
