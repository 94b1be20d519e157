// The keywords for numbers. Go judges an integer and a float apart, and for an integer it drops a bound's fraction.
import type { Int64 } from '../../machinery/json/value.ts';
import { goFloat } from '../../machinery/patch/go-format.ts';
import { type Check, Verbatim } from '../../machinery/validation/check.ts';
import type { Declared } from './from-declared.ts';

/** What kube-apiserver takes for a whole number: a positive one may be a little too large. */
export function isNearlyWhole(value: number): boolean {
  const whole = Math.trunc(value);
  return Number.isSafeInteger(whole) && (value === whole || (whole > 0 && (value - whole) / (value + whole) < 1e-9));
}

function isMultiple(value: Int64, factor: number, isFloat: boolean): boolean {
  if (!isFloat) return BigInt(value) % BigInt(factor) === 0n;
  return isNearlyWhole(factor < 1 ? (1 / factor) * Number(value) : Number(value) / factor);
}

/** The numbers that a node's type and format can hold. With no format, those of an integer of 64 bits. */
export interface Range {
  readonly format: string | undefined;
  refuse(what: string): void;
}

function fits(value: Int64, { format }: Range): boolean {
  if (format === 'float') return Number.isFinite(Math.fround(Number(value)));
  if (typeof value === 'number' && !Number.isInteger(value)) return false;
  if (format === 'int32') return value >= -(2 ** 31) && value < 2 ** 31;
  return typeof value === 'bigint' || Math.abs(value) < 2 ** 63;
}

/** `nameOf` gives what messages call the value. */
export function checkNumber(
  node: Declared,
  value: Int64,
  isFloat: boolean,
  check: Check,
  nameOf: () => string,
  range: Range | undefined,
): void {
  const should = (what: string, asFloat: boolean): void =>
    check.invalid(
      asFloat && !isFloat ? new Verbatim(goFloat(Number(value))) : value,
      `${nameOf()} in body should ${what}`,
    );
  /** A bound that is out of range fails every value, and is then applied as a float. A large one is stored as a bigint. */
  function boundOf(given: Int64, what: string): { bound: number; show(): string; asFloat: boolean } {
    const isInRange = !range || fits(Number(given), range);
    if (!isInRange) range.refuse(what);
    const asFloat = isFloat || !isInRange;
    const bound = asFloat ? Number(given) : Math.trunc(Number(given));
    return { bound, show: () => (asFloat ? goFloat(bound) : String(BigInt(bound))), asFloat };
  }

  if (range && !fits(value, range)) range.refuse('Checked');
  const { multipleOf, minimum, maximum, exclusiveMinimum, exclusiveMaximum } = node;
  if (multipleOf !== undefined) {
    const { bound, show, asFloat } = boundOf(multipleOf, 'MultipleOf');
    if (bound <= 0) check.invalid(bound, `factor MultipleOf declared for ${nameOf()} must be positive: ${show()}`);
    else if (!isMultiple(value, bound, asFloat)) should(`be a multiple of ${show()}`, asFloat);
  }
  if (minimum !== undefined) {
    const { bound, show, asFloat } = boundOf(minimum, 'Minimum boundary');
    if (exclusiveMinimum ? value <= bound : value < bound)
      should(`be greater than ${exclusiveMinimum ? '' : 'or equal to '}${show()}`, asFloat);
  }
  if (maximum !== undefined) {
    const { bound, show, asFloat } = boundOf(maximum, 'Maximum boundary');
    if (exclusiveMaximum ? value >= bound : value > bound)
      should(`be less than ${exclusiveMaximum ? '' : 'or equal to '}${show()}`, asFloat);
  }
}
