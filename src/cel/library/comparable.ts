import type { Meter } from '../run/meter.ts';
import { BOOL, INT, type Type } from '../types.ts';
import type { Value } from '../values/value.ts';
import { method, type Overload } from './declaration.ts';

/** The three methods by which Kubernetes' own types are ordered. `compare` gives -1, 0 or 1. */
export function comparisonMethods<V extends Value>(
  type: Type<V>,
  compare: (left: V, right: V, meter: Meter) => number,
): Overload[] {
  return [
    method('compareTo', [type, type], INT, (a, b, meter) => BigInt(compare(a, b, meter))),
    method('isGreaterThan', [type, type], BOOL, (a, b, meter) => compare(a, b, meter) > 0),
    method('isLessThan', [type, type], BOOL, (a, b, meter) => compare(a, b, meter) < 0),
  ];
}
