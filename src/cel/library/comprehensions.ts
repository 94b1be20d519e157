import { twoVariableMacros } from '../syntax/macros.ts';
import { A, B } from '../types.ts';
import { HashMap, type MapValue, mapOf } from '../values/collections.ts';
import { CelError, display, NO_SUCH_OVERLOAD, type Result, type Value } from '../values/value.ts';
import { func, type Library } from './declaration.ts';

/** Only macros can call this, on an accumulator that nothing else sees. */
function insert(map: MapValue, key: Value, value: Result): Result {
  if (!(map instanceof HashMap)) return NO_SUCH_OVERLOAD;
  if (map.get(key) !== undefined) return new CelError(`insert failed: key ${display(key)} already exists`);
  map.set(key, value);
  return map;
}

export const twoVariableComprehensions = (): Library => ({
  macros: twoVariableMacros(),
  overloads: [
    func('cel.@mapInsert', [mapOf(A, B), A, B], mapOf(A, B), insert),
    func('cel.@mapInsert', [mapOf(A, B), mapOf(A, B)], mapOf(A, B), (map, entries, meter) => {
      meter.spendOnItems(entries.size * 4);
      // All are read first, since a run that stops at a read does this call again.
      for (const [key, value] of entries.keys().map((key) => [key, entries.get(key) ?? null] as const)) {
        const inserted = insert(map, key, value);
        if (inserted instanceof CelError) return inserted;
      }
      return map;
    }),
  ],
});
