import { hashKey, ListValue, MapValue } from '../values/collections.ts';
import { CelError, display, Optional, optional, type Result, scanWork, typeOf, type Value } from '../values/value.ts';
import type { Evaluate } from './frame.ts';

/** Undefined if there is nothing under that key or index. */
function lookUp(container: Value, key: Value): Result | undefined {
  if (container instanceof MapValue) return container.get(key);
  if (!(container instanceof ListValue)) return undefined;
  const index = hashKey(key);
  if (typeof index === 'bigint') return index >= 0n && index < container.size ? container.at(Number(index)) : undefined;
  return new CelError(
    typeof index === 'number'
      ? `unsupported index value ${display(index)} in list`
      : `unsupported index type '${typeOf(key).name}' in list`,
  );
}

const missing = (container: Value, key: Value): CelError =>
  new CelError(`${container instanceof ListValue ? 'index out of bounds' : 'no such key'}: ${display(key)}`);

/** `a.b` and `a[b]`, or with `isOptional`, `a.?b` and `a[?b]`. After one optional step, all are. */
export function selection(operand: Evaluate, keyOf: Evaluate, isOptional: boolean, baseCost: number): Evaluate {
  return (frame) => {
    const outer = operand(frame);
    frame.charge(baseCost);
    if (outer instanceof CelError) return outer;
    const container = outer instanceof Optional ? outer.value : outer;
    if (container === undefined) return Optional.none;
    const key = keyOf(frame);
    if (key instanceof CelError) return key;
    frame.spend(scanWork(key));
    const found = lookUp(container, key);
    if (isOptional || outer instanceof Optional) {
      if (found !== undefined) frame.charge(1);
      return optional(found);
    }
    frame.charge(1);
    return found === undefined ? missing(container, key) : found;
  };
}

/** `has(a.b)`. */
export function presence(operand: Evaluate, field: string, baseCost: number): Evaluate {
  return (frame) => {
    const outer = operand(frame);
    if (outer instanceof CelError) return outer;
    const container = outer instanceof Optional ? outer.value : outer;
    if (container === undefined) return false;
    const found = lookUp(container, field);
    frame.charge(baseCost + (found === undefined && outer instanceof Optional ? 0 : 1));
    return found instanceof CelError ? found : found !== undefined;
  };
}
