import { compareText } from '../../machinery/text-order.ts';
import { Duration, Timestamp } from './time.ts';
import { CelError, compareNumbers, NO_SUCH_OVERLOAD, numberIn, type Value } from './value.ts';

/** Negative, zero or positive. */
export function compare(left: Value, right: Value): number | CelError {
  if (typeof left === 'bigint' && typeof right === 'bigint') return left === right ? 0 : left < right ? -1 : 1;
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right);
  if (numberIn(left) !== undefined && numberIn(right) !== undefined) {
    const order = compareNumbers(left, right);
    return Number.isNaN(order) ? new CelError('NaN values cannot be ordered') : order;
  }
  if (typeof left === 'boolean' && typeof right === 'boolean') return Number(left) - Number(right);
  if (left instanceof Uint8Array && right instanceof Uint8Array) return Buffer.compare(left, right);
  if (left instanceof Duration && right instanceof Duration) return Number(left.nanos - right.nanos);
  if (left instanceof Timestamp && right instanceof Timestamp) return Number(left.nanos - right.nanos);
  return NO_SUCH_OVERLOAD;
}
