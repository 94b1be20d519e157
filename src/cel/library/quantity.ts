import { Quantity, QuantityError } from '../../machinery/quantity.ts';
import { BOOL, DOUBLE, INT, STRING, type Type } from '../types.ts';
import { objectType } from '../values/collections.ts';
import { CelError, MAX_INT, MIN_INT, NO_SUCH_OVERLOAD, type Value, ValueObject } from '../values/value.ts';
import { comparisonMethods } from './comparable.ts';
import { func, type Library, method, PARSER } from './declaration.ts';

const QUANTITY = objectType<QuantityValue>('kubernetes.Quantity');

class QuantityValue extends ValueObject {
  /**
   * Kubernetes holds most quantities as a 64-bit integer times `10^scale`, and the rest as decimals. `isInteger` tells
   * of that form, not of the amount: it is false for `1000m` and for `1.5Gi`.
   */
  constructor(
    readonly amount: Quantity,
    readonly scale: number | undefined,
  ) {
    super();
  }

  get type(): Type {
    return QUANTITY;
  }

  get isInteger(): boolean {
    return this.scale !== undefined && this.scale >= 0 && fitsAt(this.amount, 0);
  }

  equals(other: Value): boolean | CelError {
    return other instanceof QuantityValue ? this.amount.compare(other.amount) === 0 : NO_SUCH_OVERLOAD;
  }
}

const fitsAt = (amount: Quantity, scale: number): boolean =>
  amount.compare(Quantity.of(MAX_INT, 'DecimalSI', scale)) <= 0 &&
  amount.compare(Quantity.of(MIN_INT, 'DecimalSI', scale)) >= 0;

function scaleOf(text: string): number | undefined {
  const [, whole = '', fraction = '', suffix = ''] = /^[+-]?0*(\d*)\.?(\d*)(.*)/.exec(text) ?? [];
  const digits = Math.max(whole.length, 1) + fraction.length;
  if (suffix.endsWith('i')) {
    return fraction === '' && digits <= 11 - 3 * 'KMGTPE'.indexOf(suffix.charAt(0)) ? 0 : undefined;
  }
  const power = suffix.length > 1 ? Number(suffix.slice(1)) : 3 * 'num kMGTPE'.indexOf(suffix || ' ') - 9;
  return digits <= 18 && power - fraction.length >= -9 ? power - fraction.length : undefined;
}

function toQuantity(text: string): QuantityValue | CelError {
  try {
    return new QuantityValue(Quantity.parse(text), scaleOf(text));
  } catch (error) {
    if (error instanceof QuantityError) return new CelError(error.message);
    throw error;
  }
}

function add(left: QuantityValue, right: QuantityValue): QuantityValue {
  const sum = left.amount.plus(right.amount);
  if (left.scale === undefined || right.scale === undefined) return new QuantityValue(sum, undefined);
  if (right.amount.sign === 0) return left;
  if (left.amount.sign === 0) return right;
  const scale = Math.min(left.scale, right.scale);
  return new QuantityValue(sum, fitsAt(sum, scale) ? scale : undefined);
}

/** With the rounding errors of Kubernetes, where `0.3` is 0.30000000000000004. */
function approximate({ amount, scale }: QuantityValue): number {
  if (scale === undefined) return amount.toNumber();
  const power = Number(`1e${Math.abs(scale)}`);
  return Number(amount.scaled(scale)) * (scale < 0 ? 1 / power : power);
}

const negated = ({ amount, scale }: QuantityValue): QuantityValue => new QuantityValue(amount.times(-1), scale);
const ofInteger = (value: bigint): QuantityValue => new QuantityValue(Quantity.of(value), 0);

export const quantities = (): Library => ({
  overloads: [
    func('quantity', [STRING], QUANTITY, toQuantity, PARSER),
    func('isQuantity', [STRING], BOOL, (text) => toQuantity(text) instanceof QuantityValue, PARSER),
    func('sign', [QUANTITY], INT, ({ amount }) => BigInt(amount.sign)),
    method('isInteger', [QUANTITY], BOOL, ({ isInteger }) => isInteger),
    method('asInteger', [QUANTITY], INT, ({ isInteger, amount }) =>
      isInteger ? amount.scaled() : new CelError('cannot convert value to integer'),
    ),
    method('asApproximateFloat', [QUANTITY], DOUBLE, approximate),
    method('add', [QUANTITY, QUANTITY], QUANTITY, add),
    method('add', [QUANTITY, INT], QUANTITY, (left, right) => add(left, ofInteger(right))),
    method('sub', [QUANTITY, QUANTITY], QUANTITY, (left, right) => add(left, negated(right))),
    method('sub', [QUANTITY, INT], QUANTITY, (left, right) => add(left, ofInteger(-right))),
    ...comparisonMethods(QUANTITY, (left, right) => left.amount.compare(right.amount)),
  ],
});
