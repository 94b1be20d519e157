import type { Json, JsonObject } from '../json/value.ts';

/** Errors about patches show values as Go's `fmt` prints decoded JSON. */

export const sortedEntries = (object: JsonObject): [string, Json][] =>
  Object.entries(object)
    .filter((entry): entry is [string, Json] => entry[1] !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1));

/** A float64 as `%v`. */
export function goFloat(value: number): string {
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < 1e6)) return String(value);
  return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
}

/** As `%v`. */
export function goValue(value: Json): string {
  if (value === null) return '<nil>';
  if (Array.isArray(value)) return `[${value.map(goValue).join(' ')}]`;
  if (typeof value === 'number' && !Number.isSafeInteger(value)) return goFloat(value);
  if (typeof value !== 'object') return String(value);
  const entries = sortedEntries(value).map(([key, item]) => `${key}:${goValue(item)}`);
  return `map[${entries.join(' ')}]`;
}

/** As `%T`. */
export function goType(value: Json): string {
  if (value === null) return '<nil>';
  switch (typeof value) {
    case 'string':
      return 'string';
    case 'boolean':
      return 'bool';
    case 'object':
      return Array.isArray(value) ? '[]interface {}' : 'map[string]interface {}';
    default:
      return typeof value === 'bigint' || Number.isSafeInteger(value) ? 'int64' : 'float64';
  }
}
