import { type Cost, costBySize, type Operand, type Size, traversal, UNBOUNDED, whenStatic } from '../cost/model.ts';
import type { Meter } from '../run/meter.ts';
import { standardMacros } from '../syntax/macros.ts';
import { A, B, BOOL, BYTES, DOUBLE, INT, NULL, STRING, sameType, type Type } from '../types.ts';
import type { MapValue } from '../values/collections.ts';
import { LIST, listOf, MAP, mapOf } from '../values/collections.ts';
import { compare } from '../values/order.ts';
import { checkedDuration, checkedTimestamp, DURATION, TIMESTAMP } from '../values/time.ts';
import {
  CelError,
  checkedInt,
  checkedUint,
  equal,
  MIN_INT,
  NO_SUCH_OVERLOAD,
  type Result,
  sizeOf,
  TYPE,
  typeOf,
  UINT,
  type Value,
  ValueObject,
} from '../values/value.ts';
import { func, type Library, method, type Overload } from './declaration.ts';

export const ORDERED_TYPES: readonly Type[] = [INT, UINT, DOUBLE, BOOL, DURATION, TIMESTAMP, STRING, BYTES];
const NUMBER_TYPES: readonly Type[] = [INT, UINT, DOUBLE];

/** The error names the operator only if its first operand could never have it. Text and times always could. */
function operator(...overloads: Overload[]): Overload[] {
  const receivers = [STRING, DURATION, TIMESTAMP, ...overloads.flatMap(({ parameters }) => parameters.slice(0, 1))];
  const mismatch = (name: string, first: Value): CelError =>
    receivers.some((type) => type.name === typeOf(first).name)
      ? NO_SUCH_OVERLOAD
      : new CelError(`no such overload: ${name}`);
  return overloads.map((overload) => ({ ...overload, mismatch }));
}

function integers(name: string, operate: (a: bigint, b: bigint) => bigint | CelError): Overload[] {
  const checked = (value: bigint | CelError, check: (value: bigint) => Result): Result =>
    value instanceof CelError ? value : check(value);
  return [
    func(name, [INT, INT], INT, (a, b) => checked(operate(a, b), checkedInt)),
    func(name, [UINT, UINT], UINT, (a, b) => checked(operate(a.value, b.value), checkedUint)),
  ];
}

const sumOfSizes = (a: Operand, b: Operand): Size => ({ min: a.min + b.min, max: Math.min(a.max + b.max, UNBOUNDED) });
const JOIN_TEXT = whenStatic(costBySize((a, b) => traversal(Math.min(a + b, UNBOUNDED)), sumOfSizes));
const COMPARE = costBySize((a, b) => traversal(Math.min(a, b)));

function joinText(a: string, b: string, meter: Meter): string {
  meter.spend(a.length + b.length);
  return a + b;
}

function joinBytes(a: Uint8Array, b: Uint8Array, meter: Meter): Uint8Array {
  meter.spend(a.length + b.length);
  return Buffer.concat([a, b]);
}

function remainder(a: bigint, b: bigint): bigint | CelError {
  if (b === 0n) return new CelError('modulus by zero');
  return a === MIN_INT && b === -1n ? new CelError('integer overflow') : a % b;
}

const arithmetic = (): Overload[] => [
  ...operator(
    ...integers('_+_', (a, b) => a + b),
    func('_+_', [DOUBLE, DOUBLE], DOUBLE, (a, b) => a + b),
    func('_+_', [STRING, STRING], STRING, joinText, { cost: JOIN_TEXT }),
    func('_+_', [BYTES, BYTES], BYTES, joinBytes, { cost: JOIN_TEXT }),
    func('_+_', [listOf(A), listOf(A)], listOf(A), (a, b, meter) => a.concat(b, meter), {
      cost: costBySize(() => 1, sumOfSizes),
    }),
    func('_+_', [DURATION, DURATION], DURATION, (a, b) => checkedDuration(a.nanos + b.nanos)),
    func('_+_', [DURATION, TIMESTAMP], TIMESTAMP, (a, b) => checkedTimestamp(a.nanos + b.nanos, b.zone)),
    func('_+_', [TIMESTAMP, DURATION], TIMESTAMP, (a, b) => checkedTimestamp(a.nanos + b.nanos, a.zone)),
  ),
  ...operator(
    ...integers('_-_', (a, b) => a - b),
    func('_-_', [DOUBLE, DOUBLE], DOUBLE, (a, b) => a - b),
    func('_-_', [DURATION, DURATION], DURATION, (a, b) => checkedDuration(a.nanos - b.nanos)),
    func('_-_', [TIMESTAMP, DURATION], TIMESTAMP, (a, b) => checkedTimestamp(a.nanos - b.nanos, a.zone)),
    func('_-_', [TIMESTAMP, TIMESTAMP], DURATION, (a, b) => checkedDuration(a.nanos - b.nanos)),
  ),
  ...operator(
    ...integers('_*_', (a, b) => a * b),
    func('_*_', [DOUBLE, DOUBLE], DOUBLE, (a, b) => a * b),
  ),
  ...operator(
    ...integers('_/_', (a, b) => (b === 0n ? new CelError('division by zero') : a / b)),
    func('_/_', [DOUBLE, DOUBLE], DOUBLE, (a, b) => a / b),
  ),
  ...operator(...integers('_%_', remainder)),
  ...operator(
    func('-_', [INT], INT, (a) => checkedInt(-a)),
    func('-_', [DOUBLE], DOUBLE, (a) => -a),
  ),
];

function ordering(name: string, holds: (order: number) => boolean): Overload[] {
  const run = (a: Value, b: Value): Result => {
    const order = compare(a, b);
    return order instanceof CelError ? order : holds(order);
  };
  return operator(
    ...ORDERED_TYPES.flatMap((left) => {
      const cost = left === STRING || left === BYTES ? whenStatic(COMPARE) : undefined;
      const rights = NUMBER_TYPES.includes(left) ? NUMBER_TYPES : [left];
      return rights.map((right) => func(name, [left, right], BOOL, run, { cost }));
    }),
  );
}

/** Kubernetes' own types are cheap to compare even when their size is unknown. */
const EQUALITY: Cost = {
  estimate(a, b, c) {
    const { type } = a.expr;
    const isAddress = type.kind === 'opaque' && type.name.startsWith('net.') && sameType(type, b.expr.type);
    const isLibraryObject = type.kind === 'object' && !type.field && sameType(type, b.expr.type);
    if (!isAddress && !isLibraryObject) return COMPARE.estimate(a, b, c);
    return { cost: traversal(type.maxSize ?? (b.isKnown ? b.max : 1)) };
  },
  actual(a, b) {
    const isAddress = a instanceof ValueObject && a.type.name.startsWith('net.');
    return isAddress ? 1 : traversal(Math.min(sizeOf(a), sizeOf(b)));
  },
};

function hasKey(key: Value, map: MapValue): Result {
  const found = map.get(key);
  return found instanceof CelError ? found : found !== undefined;
}

const ANY_MISMATCH = { mismatch: (): CelError => NO_SUCH_OVERLOAD };

const sizes = (declare: typeof func): Overload[] =>
  [STRING, listOf(A), mapOf(A, B), BYTES].map((type: Type) => declare('size', [type], INT, (a) => BigInt(sizeOf(a))));

export const operators = (): Library => ({
  macros: standardMacros(),
  types: [BOOL, INT, UINT, DOUBLE, STRING, BYTES, NULL, DURATION, TIMESTAMP, LIST, MAP, TYPE],
  overloads: [
    func('_?_:_', [BOOL, A, A], A, undefined),
    func('_&&_', [BOOL, BOOL], BOOL, undefined),
    func('_||_', [BOOL, BOOL], BOOL, undefined),
    func('@not_strictly_false', [BOOL], BOOL, undefined),
    func('_[_]', [listOf(A), INT], A, undefined),
    func('_[_]', [mapOf(A, B), A], B, undefined),
    func('!_', [BOOL], BOOL, (a) => !a, ANY_MISMATCH),
    func('_==_', [A, A], BOOL, equal, { cost: EQUALITY }),
    func('_!=_', [A, A], BOOL, (a, b, meter) => equal(a, b, meter) !== true, { cost: COMPARE }),
    ...arithmetic(),
    ...ordering('_<_', (order) => order < 0),
    ...ordering('_<=_', (order) => order <= 0),
    ...ordering('_>_', (order) => order > 0),
    ...ordering('_>=_', (order) => order >= 0),
    func('@in', [A, listOf(A)], BOOL, (item, list, meter) => list.includes(item, meter), {
      cost: whenStatic(costBySize((_, length) => length)),
      ...ANY_MISMATCH,
    }),
    func('@in', [A, mapOf(A, B)], BOOL, hasKey, ANY_MISMATCH),
    ...operator(...sizes(func), ...sizes(method)),
  ],
});
