import type { Json, JsonObject } from '../json/value.ts';
import type { Field, Schema, StructSchema } from './schema.ts';

/** What Go holds, and writes as JSON, for a value that was never set. */
export function zeroValue(schema: StructSchema): JsonObject;
export function zeroValue(schema: Schema): Json;
export function zeroValue(schema: Schema): Json {
  switch (schema.kind) {
    case 'string':
      return '';
    case 'boolean':
      return false;
    case 'either':
      return schema.other.kind === 'boolean' ? false : null;
    case 'int32':
    case 'int64':
    case 'number':
    case 'intOrString':
      return 0;
    case 'quantity':
      return '0';
    case 'duration':
      return '0s';
    case 'struct':
      return fillUnset(schema, {});
    default:
      return null;
  }
}

/** Adds to `object` the fields that are written even when unset. */
export function fillUnset(schema: StructSchema, object: JsonObject): JsonObject {
  for (const field of schema.unomitted ?? schema.fields) {
    if (field.presence === 'always') object[field.name] ??= zeroValue(field.schema);
    else if (field.presence === 'nullable') object[field.name] ??= null;
  }
  return object;
}

/** Whether a `nonEmpty` field with this value is left out. */
export function isEmptyValue(value: Json): boolean {
  if (typeof value !== 'object' || value === null) return !value;
  if (Array.isArray(value)) return value.length === 0;
  for (const key in value) if (value[key] !== undefined) return false;
  return true;
}

/**
 * Whether `null` in this field is a pointer to Go's zero time, which is written, unlike a nil pointer. In metadata it
 * counts as unset, or an object could seem to be terminating.
 */
export const holdsZeroTime = (holder: StructSchema, { schema, presence }: Field): boolean =>
  presence === 'optional' &&
  (schema.kind === 'time' || schema.kind === 'microTime') &&
  !/\.(?:ObjectMeta|ManagedFieldsEntry)$/.test(holder.goType ?? '');
