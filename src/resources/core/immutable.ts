import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';

/** The most data that a ConfigMap or a Secret holds. */
export const MAX_DATA_BYTES = 1 << 20;

/** Once `immutable` is true, neither it nor `fields` can change. */
export function checkImmutable<T extends { immutable?: boolean }>(
  object: T,
  old: T | undefined,
  fields: (keyof T & string)[],
  check: Check,
): void {
  if (!old?.immutable) return;
  for (const field of ['immutable' as const, ...fields]) {
    if (!deepEqual(object[field], old[field])) check.at(field).forbidden('field is immutable when `immutable` is set');
  }
}
