import { type Cost, type Estimate, exactly, LIST_COST, type Operand, UNBOUNDED, whenStatic } from '../cost/model.ts';
import type { Meter } from '../run/meter.ts';
import { sortMacros } from '../syntax/macros.ts';
import { A, BYTES, INT, STRING, type Type } from '../types.ts';
import { ArrayList, itemsOf, LIST, ListValue, listOf } from '../values/collections.ts';
import { compare } from '../values/order.ts';
import { CelError, equal, type Result, scanWork, sizeOf, typeOf, type Value } from '../values/value.ts';
import { func, type Library, method } from './declaration.ts';
import { ORDERED_TYPES } from './operators.ts';

function slice(list: ListValue, start: bigint, end: bigint, meter: Meter): Result {
  const refuse = (why: string): CelError => new CelError(`cannot slice(${start}, ${end}), ${why}`);
  if (start < 0n || end < 0n) return refuse('negative indexes not supported');
  if (start > end) return refuse('start index must be less than or equal to end index');
  if (end > list.size) return refuse(`list is length ${list.size}`);
  meter.spendOnItems(Number(end - start));
  return new ArrayList(Array.from({ length: Number(end - start) }, (_, index) => list.at(Number(start) + index)));
}

function flatten(list: ListValue, depth: bigint, meter: Meter): Result {
  if (depth < 0n) return new CelError('level must be non-negative');
  const flat: Result[] = [];
  const addAll = (from: ListValue, levels: number): void => {
    for (const item of from.toArray(meter)) {
      if (levels > 0 && item instanceof ListValue) meter.descend(() => addAll(item, levels - 1));
      else flat.push(item);
    }
  };
  addAll(list, Number(depth));
  return new ArrayList(flat);
}

function sortBy(list: ListValue, keyList: ListValue, meter: Meter): Result {
  const keys = itemsOf(keyList, meter);
  if (keys instanceof CelError) return keys;
  const [type, ...others] = new Set(keys.map(typeOf));
  if (type && !ORDERED_TYPES.includes(type)) return new CelError('list elements must be comparable');
  if (others.length > 0) return new CelError('list elements must have the same type');
  const keyed = keys.map((key, index) => ({ key, item: list.at(index) }));
  keyed.sort((a, b) => {
    meter.spend(10 + scanWork(a.key));
    const order = compare(a.key, b.key);
    return order instanceof CelError ? 0 : order;
  });
  return new ArrayList(keyed.map(({ item }) => item));
}

function distinct(list: ListValue, meter: Meter): Result {
  const kept: Result[] = [];
  for (const item of list.toArray(meter))
    if (!kept.some((other) => equal(item, other, meter) === true)) kept.push(item);
  return new ArrayList(kept);
}

function range(count: bigint, meter: Meter): Result {
  const length = Math.max(Number(count), 0);
  meter.spend(length * 50);
  return new ArrayList(Array.from({ length }, (_, index) => BigInt(index)));
}

const MAX_RANGE = 1_000_000;

function boundedRange(count: bigint, meter: Meter): Result {
  if (count < 0n) return new CelError(`lists.range: size must be non-negative, got ${count}`);
  if (count > MAX_RANGE) return new CelError(`lists.range: size ${count} exceeds maximum allowed (${MAX_RANGE})`);
  return range(count, meter);
}

const NEW_LIST_COST = 1 + LIST_COST;

function newList(size: number, costPerItem = 1): Estimate {
  const bounded = Math.min(size, UNBOUNDED);
  return { cost: NEW_LIST_COST + Math.ceil(bounded * costPerItem), size: exactly(bounded) };
}

const literalOr = ({ expr }: Operand, fallback: number): number =>
  expr.kind === 'literal' && typeof expr.value === 'bigint' ? Math.max(Number(expr.value), 0) : fallback;

const byResult = (size: (first: Operand, second: Operand, third: Operand) => number): Cost => ({
  estimate: (...args) => newList(size(...args)),
  ofResult: (list) => NEW_LIST_COST + sizeOf(list),
});

const SLICE = byResult((list, start, end) => {
  const length = literalOr(end, list.max) - literalOr(start, 0);
  return length < 0 ? UNBOUNDED : length;
});

const flattening = (hasDepth: boolean): Cost => ({
  estimate: (list, depth) => newList(list.max, hasDepth ? literalOr(depth, UNBOUNDED) : 1),
  actual(list, depth) {
    // A call that fits no overload is charged too, and its depth may then be anything.
    const levels = typeof depth === 'bigint' ? Math.max(Number(depth), 0) : 0;
    return NEW_LIST_COST + sizeOf(list) * (hasDepth ? levels : 1);
  },
});

const pairCost = (type: Type | undefined): number => (type === STRING || type === BYTES ? 2.1 : 2);

/** Compares each item of the argument at `index` with every other. */
function pairwise(index: 0 | 1, itemType?: Type): Cost {
  return whenStatic({
    estimate: (...args) => newList(args[index].max ** 2, pairCost(itemType)),
    actual(...args: [Value, Value, Meter]) {
      const list = args[index];
      const first = list instanceof ListValue && list.size > 0 ? list.at(0) : null;
      return (
        NEW_LIST_COST + Math.floor(sizeOf(list) ** 2 * pairCost(first instanceof CelError ? undefined : typeOf(first)))
      );
    },
  });
}

export const listExtensions = (isRevised: boolean): Library => ({
  macros: sortMacros(),
  overloads: [
    method('slice', [listOf(A), INT, INT], listOf(A), slice, { cost: SLICE }),
    method('flatten', [listOf(listOf(A))], listOf(A), (list, meter) => flatten(list, 1n, meter), {
      cost: flattening(false),
      mismatch: (_, value) => new CelError(`no such overload: ${typeOf(value).name}.flatten()`),
      ignoresItemTypes: true,
    }),
    method('flatten', [LIST, INT], LIST, flatten, { cost: flattening(true) }),
    method('reverse', [listOf(A)], listOf(A), (list, meter) => new ArrayList(list.toArray(meter).reverse()), {
      cost: byResult((list) => list.max),
    }),
    method('distinct', [listOf(A)], listOf(A), distinct, { cost: pairwise(0) }),
    func('lists.range', [INT], listOf(INT), isRevised ? boundedRange : range, {
      cost: byResult((count) => literalOr(count, UNBOUNDED)),
    }),
    ...ORDERED_TYPES.flatMap((type) => [
      method('sort', [listOf(type)], listOf(type), (list, meter) => sortBy(list, list, meter), {
        cost: pairwise(0, type),
        ignoresItemTypes: true,
      }),
      method('@sortByAssociatedKeys', [listOf(A), listOf(type)], listOf(A), sortBy, {
        cost: pairwise(1, type),
        ignoresItemTypes: true,
      }),
    ]),
  ],
});
