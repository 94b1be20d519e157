import { ListValue, MapValue } from '../values/collections.ts';
import { CelError, NO_SUCH_OVERLOAD, Optional, type Result, typeOf, type Value } from '../values/value.ts';
import type { Evaluate } from './frame.ts';

const notABool = (value: Result): CelError => (value instanceof CelError ? value : NO_SUCH_OVERLOAD);

/** `||` if `decisive` is true, else `&&`. A decisive operand wins over an error on either side. */
export function logical(decisive: boolean, left: Evaluate, right: Evaluate): Evaluate {
  return (frame) => {
    frame.spend(1);
    const first = left(frame);
    if (first === decisive) return decisive;
    const second = right(frame);
    if (second === decisive) return decisive;
    if (typeof first !== 'boolean') return notABool(first);
    return typeof second === 'boolean' ? second : notABool(second);
  };
}

export function conditional(condition: Evaluate, whenTrue: Evaluate, whenFalse: Evaluate): Evaluate {
  return (frame) => {
    frame.spend(1);
    const choice = condition(frame);
    return choice === true ? whenTrue(frame) : choice === false ? whenFalse(frame) : notABool(choice);
  };
}

/** `a.or(b)`, or with `unwrap`, `a.orValue(b)`. */
export function alternative(unwrap: boolean, preferred: Evaluate, fallback: Evaluate): Evaluate {
  return (frame) => {
    frame.spend(1);
    const first = preferred(frame);
    if (!(first instanceof Optional)) return first;
    if (first.value === undefined) return fallback(frame);
    return unwrap ? first.value : first;
  };
}

export interface Loop {
  readonly range: Evaluate;
  readonly initial: Evaluate;
  readonly condition: Evaluate;
  readonly step: Evaluate;
  readonly result: Evaluate;
  /** The accumulator's slot. The variables have the next ones. */
  readonly slot: number;
  readonly hasTwoVariables: boolean;
}

function notIterable(value: Value, hasTwoVariables: boolean): CelError {
  const { name } = typeOf(value);
  const goType = value === null ? 'types.Null' : `types.${name.charAt(0).toUpperCase()}${name.slice(1)}`;
  return new CelError(
    hasTwoVariables ? `unsupported comprehension range type: ${goType}` : `got '${goType}', expected iterable type`,
  );
}

/** A run can stop before each item. It then comes back to the item that it was at. */
export function loop({ range, initial, condition, step, result, slot, hasTwoVariables }: Loop): Evaluate {
  return (frame) => {
    const source = range(frame);
    if (source instanceof CelError) return source;
    if (!(source instanceof ListValue || source instanceof MapValue)) return notIterable(source, hasTwoVariables);
    const { slots } = frame;
    const keys = source instanceof MapValue ? source.keys() : undefined;
    const count = keys ? keys.length : source.size;
    const first = initial(frame);
    const { place, isRetracing } = frame;
    if (!isRetracing) slots[slot] = first;
    let index = isRetracing ? frame.resumeLoop() : 0;
    if (!isRetracing) frame.reach(place, 0);
    for (; index < count && condition(frame) !== false; frame.reach(place, ++index)) {
      frame.spendOnItems(1);
      if (source instanceof MapValue) {
        const key = keys?.[index] ?? null;
        slots[slot + 1] = key;
        if (hasTwoVariables) slots[slot + 2] = source.get(key) ?? null;
      } else if (hasTwoVariables) {
        slots[slot + 1] = BigInt(index);
        slots[slot + 2] = source.at(index);
      } else {
        slots[slot + 1] = source.at(index);
      }
      slots[slot] = step(frame);
    }
    // A stop in `result` must not bring the run back into the loop.
    if (index < count) frame.reach(place, count);
    return result(frame);
  };
}
