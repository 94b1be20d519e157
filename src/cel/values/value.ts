import type { Meter } from '../run/meter.ts';
import { BOOL, BYTES, DOUBLE, DYN, INT, NULL, STRING, simple, type Type } from '../types.ts';
import { codePointCount, formatDouble, hasSurrogates } from './text.ts';

/** An int is a bigint, and a double is a number. */
export type Value = null | boolean | bigint | number | string | Uint8Array | ValueObject;

/** Errors are returned, not thrown, since `true || error` is true. */
export class CelError {
  constructor(readonly message: string) {}
}

export type Result = Value | CelError;

export const NO_SUCH_OVERLOAD = new CelError('no such overload');

export const MIN_INT = -(2n ** 63n);
export const MAX_INT = 2n ** 63n - 1n;
export const MAX_UINT = 2n ** 64n - 1n;

/** Every value that JavaScript has no primitive for. A library adds a type by extending it. */
export abstract class ValueObject {
  abstract get type(): Type;

  abstract equals(other: Value, meter: Meter): boolean | CelError;

  /** The size by which operations on it are priced. */
  get size(): number {
    return 1;
  }
}

export class Uint extends ValueObject {
  constructor(readonly value: bigint) {
    super();
  }

  get type(): Type {
    return UINT;
  }

  equals(other: Value): boolean {
    return compareNumbers(this, other) === 0;
  }
}

export class TypeValue extends ValueObject {
  constructor(readonly name: string) {
    super();
  }

  get type(): Type {
    return TYPE;
  }

  equals(other: Value): boolean {
    return other instanceof TypeValue && other.name === this.name;
  }
}

export class Optional extends ValueObject {
  static readonly none: Optional = new Optional(undefined);
  private readonly innermost: Value | undefined;

  constructor(readonly value: Value | undefined) {
    super();
    this.innermost = value instanceof Optional ? value.innermost : value;
  }

  get type(): Type {
    return OPTIONAL;
  }

  override get size(): number {
    return sizeOf(this.innermost ?? null);
  }

  equals(other: Value, meter: Meter): boolean | CelError {
    if (!(other instanceof Optional)) return false;
    const [left, right] = [this.value, other.value];
    return left === undefined || right === undefined ? left === right : meter.descend(() => equal(left, right, meter));
  }
}

export const optional = (value: Result | undefined): Result =>
  value instanceof CelError ? value : new Optional(value);

export const checkedInt = (value: bigint): bigint | CelError =>
  BigInt.asIntN(64, value) === value ? value : new CelError('integer overflow');

export const checkedUint = (value: bigint): Uint | CelError =>
  BigInt.asUintN(64, value) === value ? new Uint(value) : new CelError('unsigned integer overflow');

export function typeOf(value: Value): Type {
  switch (typeof value) {
    case 'string':
      return STRING;
    case 'bigint':
      return INT;
    case 'boolean':
      return BOOL;
    case 'number':
      return DOUBLE;
    default:
      return value === null ? NULL : value instanceof Uint8Array ? BYTES : value.type;
  }
}

export function sizeOf(value: Value): number {
  if (typeof value === 'string') return codePointCount(value);
  if (typeof value !== 'object' || value === null) return 1;
  return value instanceof Uint8Array ? value.length : value.size;
}

export function numberIn(value: Value): bigint | number | undefined {
  if (typeof value === 'bigint' || typeof value === 'number') return value;
  return value instanceof Uint ? value.value : undefined;
}

/** NaN unless both are numbers with an order. An integer meets a double as the nearest double. */
export function compareNumbers(leftValue: Value, rightValue: Value): number {
  const left = numberIn(leftValue) ?? Number.NaN;
  const right = numberIn(rightValue) ?? Number.NaN;
  const [a, b] = typeof left === typeof right ? [left, right] : [Number(left), Number(right)];
  return a === b ? 0 : a < b ? -1 : a > b ? 1 : Number.NaN;
}

/** The work of reading a value. Native code does that, unless code points must be counted one by one. */
export function scanWork(value: Value): number {
  if (typeof value !== 'string')
    return typeof value === 'object' && value instanceof Uint8Array ? value.length >> 3 : 1;
  return value.length > 64 && hasSurrogates(value) ? value.length * 2 : 1 + (value.length >> 3);
}

const comparedLength = (value: Value): number =>
  typeof value === 'string' || (typeof value === 'object' && value instanceof Uint8Array) ? value.length : 0;

export function equal(left: Result, right: Result, meter: Meter): boolean | CelError {
  if (left instanceof CelError) return left;
  if (right instanceof CelError) return right;
  meter.spend(4 + Math.min(comparedLength(left), comparedLength(right)) / 16);
  if (typeof left === 'bigint' || typeof left === 'number') {
    return typeof left === typeof right ? left === right : compareNumbers(left, right) === 0;
  }
  if (typeof left !== 'object' || left === null || right === null) return left === right;
  if (left instanceof Uint8Array) return right instanceof Uint8Array && Buffer.compare(left, right) === 0;
  return left.equals(right, meter);
}

/** A key or an index as error messages show it. */
export function display(value: Value): string {
  if (typeof value === 'number') return formatDouble(value, 21);
  if (value instanceof Uint) return String(value.value);
  return typeof value === 'object' ? typeOf(value).name : String(value);
}

export const UINT = simple<Uint>('uint');

export const TYPE = simple<TypeValue>('type');

export const typeOfType = (type: Type): Type<TypeValue> => ({ ...TYPE, parameters: [type] });

export const optionalOf = (item: Type): Type<Optional> => ({
  kind: 'opaque',
  name: 'optional_type',
  parameters: [item],
});

export const OPTIONAL = optionalOf(DYN);
