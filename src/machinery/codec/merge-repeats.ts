import { isMap, withoutRepeat } from '../json/exact-parser.ts';
import { getOwn, type Json, type JsonObject, setOwn } from '../json/value.ts';
import type { Schema } from '../schema/schema.ts';
import type { Splitter } from '../steps/splitter.ts';
import type { Steps } from '../steps/steps.ts';

const KEPT_BY_NULL: readonly Schema['kind'][] = ['struct', 'string', 'boolean', 'int32', 'int64'];

/**
 * Go reads each value of a repeated key into what the earlier ones left: structs and maps gain members, and lists merge
 * item by item. `value` was parsed with `keepsRepeats`. Without a schema, the last value counts.
 */
export function* mergeRepeats(
  schema: Schema | undefined,
  value: Json,
  splitter: Splitter,
  earlier?: Json,
): Steps<Json> {
  if (splitter.isDue()) yield;
  // This counts a small value's work, and notes a large one's keys.
  splitter.isLarge(value);
  if (Array.isArray(value)) {
    const items = schema?.kind === 'list' ? schema.items : undefined;
    const before = items && Array.isArray(earlier) ? earlier : [];
    const list: Json[] = [];
    for (const item of value) list.push(yield* mergeRepeats(items, item, splitter, before[list.length]));
    return list;
  }
  if (!isMap(value)) return value;
  const struct = schema?.kind === 'either' ? schema.struct : schema?.kind === 'struct' ? schema : undefined;
  const merged: JsonObject = (schema?.kind === 'struct' || schema?.kind === 'map') && isMap(earlier) ? earlier : {};
  for (const key of splitter.keys(value)) {
    const [name, given = null] = [withoutRepeat(key), value[key]];
    const field = struct?.fieldsByName.get(name);
    const isPointer = field?.presence === 'optional' || field?.presence === 'nullable';
    const isKept = given === null && field && !isPointer && KEPT_BY_NULL.includes(field.schema.kind);
    if (isKept && Object.hasOwn(merged, name)) continue;
    const inner = field?.schema ?? (schema?.kind === 'map' ? schema.values : undefined);
    setOwn(merged, name, yield* mergeRepeats(inner, given, splitter, field && getOwn(merged, name)));
  }
  return merged;
}
