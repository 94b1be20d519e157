import { isMap, withoutRepeat } from '../json/exact-parser.ts';
import { getOwn, type Json, type JsonObject, setOwn } from '../json/value.ts';
import type { Schema } from '../schema/schema.ts';

const KEPT_BY_NULL: readonly Schema['kind'][] = ['struct', 'string', 'boolean', 'int32', 'int64'];

/**
 * Go reads each value of a repeated key into what the earlier ones left: structs and maps gain members, and lists merge
 * item by item. `value` was parsed with `keepsRepeats`. Without a schema, the last value counts.
 */
export function mergeRepeats(schema: Schema | undefined, value: Json, earlier?: Json): Json {
  if (Array.isArray(value)) {
    const items = schema?.kind === 'list' ? schema.items : undefined;
    const before = items && Array.isArray(earlier) ? earlier : [];
    return value.map((item, index) => mergeRepeats(items, item, before[index]));
  }
  if (!isMap(value)) return value;
  const struct = schema?.kind === 'either' ? schema.struct : schema?.kind === 'struct' ? schema : undefined;
  const merged: JsonObject = (schema?.kind === 'struct' || schema?.kind === 'map') && isMap(earlier) ? earlier : {};
  for (const [key, given = null] of Object.entries(value)) {
    const name = withoutRepeat(key);
    const field = struct?.fieldsByName.get(name);
    const isPointer = field?.presence === 'optional' || field?.presence === 'nullable';
    const isKept = given === null && field && !isPointer && KEPT_BY_NULL.includes(field.schema.kind);
    if (isKept && Object.hasOwn(merged, name)) continue;
    const inner = field?.schema ?? (schema?.kind === 'map' ? schema.values : undefined);
    setOwn(merged, name, mergeRepeats(inner, given, field && getOwn(merged, name)));
  }
  return merged;
}
