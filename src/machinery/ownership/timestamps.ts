import { deepEqual, type JsonObject } from '../json/value.ts';
import { managedFieldsOf, metadataOf } from './entries.ts';

/**
 * Defaults and admission can undo all that a write changed, after its entry was stamped. Then this gives `next` the
 * live times back, so that the write is a no-op. Both objects are decoded and defaulted.
 */
export function withoutIdleTimestamps(live: JsonObject, next: JsonObject): JsonObject {
  const before = managedFieldsOf(live);
  const after = managedFieldsOf(next);
  if (!before || before.length !== after?.length) return next;
  if (after.every((entry, index) => entry.time === before[index]?.time)) return next;
  const restored = { ...next, metadata: { ...metadataOf(next), managedFields: before } };
  const onlyTimesDiffer =
    deepEqual(restored, live) &&
    after.every((entry, index) => deepEqual({ ...entry, time: before[index]?.time }, before[index]));
  return onlyTimesDiffer ? restored : next;
}
