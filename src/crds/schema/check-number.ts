// The keywords for numbers. Go judges an integer and a float apart, and for an integer it drops a bound's fraction.
import type { Int64 } from '../../machinery/json/value.ts';
import { goFloat } from '../../machinery/patch/go-format.ts';
import type { Check } from '../../machinery/validation/check.ts';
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

/** A large bound is read back from storage as a bigint. */
const boundFor = (given: Int64 | undefined, isFloat: boolean): number | undefined =>
  given === undefined ? undefined : isFloat ? Number(given) : Math.trunc(Number(given));

/** `nameOf` gives what messages call the value. */
export function checkNumber(node: Declared, value: Int64, isFloat: boolean, check: Check, nameOf: () => string): void {
  const multipleOf = boundFor(node.multipleOf, isFloat);
  const minimum = boundFor(node.minimum, isFloat);
  const maximum = boundFor(node.maximum, isFloat);
  const { exclusiveMinimum, exclusiveMaximum } = node;
  const show = (number: number): string => (isFloat ? goFloat(number) : String(BigInt(number)));
  const should = (what: string): void => void check.invalid(value, `${nameOf()} in body should ${what}`);

  if (multipleOf !== undefined && multipleOf <= 0)
    check.invalid(multipleOf, `factor MultipleOf declared for ${nameOf()} must be positive: ${show(multipleOf)}`);
  else if (multipleOf !== undefined && !isMultiple(value, multipleOf, isFloat))
    should(`be a multiple of ${show(multipleOf)}`);
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum))
    should(`be greater than ${exclusiveMinimum ? '' : 'or equal to '}${show(minimum)}`);
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum))
    should(`be less than ${exclusiveMaximum ? '' : 'or equal to '}${show(maximum)}`);
}
