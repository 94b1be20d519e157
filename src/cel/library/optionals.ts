import type { Meter } from '../run/meter.ts';
import { optionalMacros } from '../syntax/macros.ts';
import { A, B, BOOL, INT } from '../types.ts';
import { ArrayList, type ListValue, listOf, mapOf } from '../values/collections.ts';
import { Duration, SECOND, Timestamp } from '../values/time.ts';
import {
  CelError,
  display,
  numberIn,
  OPTIONAL,
  Optional,
  optional,
  optionalOf,
  type Result,
  sizeOf,
  type Value,
} from '../values/value.ts';
import { func, type Library, method } from './declaration.ts';

const YEAR_ONE = -62_135_596_800n * SECOND;

function isZero(value: Value): boolean {
  if (value instanceof Duration) return value.nanos === 0n;
  if (value instanceof Timestamp) return value.nanos === YEAR_ONE;
  if (value instanceof Optional) return false;
  return value === null || value === false || Number(numberIn(value)) === 0 || sizeOf(value) === 0;
}

function unwrap(list: ListValue, meter: Meter): Result {
  const values: Value[] = [];
  for (const item of list.toArray(meter)) {
    if (item instanceof CelError) return item;
    if (!(item instanceof Optional)) return new CelError(`value ${display(item)} is not optional`);
    if (item.value !== undefined) values.push(item.value);
  }
  return new ArrayList(values);
}

export const optionals = (): Library => ({
  macros: optionalMacros(),
  types: [OPTIONAL],
  overloads: [
    func('optional.of', [A], optionalOf(A), (value) => new Optional(value)),
    func('optional.ofNonZeroValue', [A], optionalOf(A), (value) => new Optional(isZero(value) ? undefined : value)),
    func('optional.none', [], optionalOf(A), () => Optional.none),
    func('optional.unwrap', [listOf(optionalOf(A))], listOf(A), unwrap),
    method('unwrapOpt', [listOf(optionalOf(A))], listOf(A), unwrap),
    method('value', [optionalOf(A)], A, ({ value }) =>
      value === undefined ? new CelError('optional.none() dereference') : value,
    ),
    method('hasValue', [optionalOf(A)], BOOL, ({ value }) => value !== undefined),
    method('first', [listOf(A)], optionalOf(A), (list) => optional(list.size > 0 ? list.at(0) : undefined)),
    method('last', [listOf(A)], optionalOf(A), (list) => optional(list.size > 0 ? list.at(list.size - 1) : undefined)),
    method('or', [optionalOf(A), optionalOf(A)], optionalOf(A), undefined),
    method('orValue', [optionalOf(A), A], A, undefined),
    func('_[?_]', [listOf(A), INT], optionalOf(A), undefined),
    func('_[?_]', [mapOf(A, B), A], optionalOf(B), undefined),
    ...['_[_]', '_[?_]'].flatMap((name) => [
      func(name, [optionalOf(listOf(A)), INT], optionalOf(A), undefined),
      func(name, [optionalOf(mapOf(A, B)), A], optionalOf(B), undefined),
    ]),
  ],
});
