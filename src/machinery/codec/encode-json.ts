import { sortedKeys, stringify, stringifyText } from '../json/stringify.ts';
import { isObject, type Json, type JsonObject } from '../json/value.ts';
import type { Schema, StructSchema } from '../schema/schema.ts';
import { isEmptyValue, zeroValue } from '../schema/zero-value.ts';

/**
 * Writes a value as Go writes its type: fields in their declared order, empty ones left out or spelled as zero.
 * With `asStored`, an empty list or map that is always written becomes `null`, as it does upstream on its way through
 * protobuf in etcd.
 */
export function encodeJson(schema: Schema, value: Json, asStored = false): string {
  if (typeof value === 'string') return stringifyText(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (schema.declared) return stringify(value);
  switch (schema.kind) {
    case 'struct':
      return encodeStruct(schema, value as JsonObject, asStored);
    case 'list': {
      let text = '';
      for (const item of value as Json[]) text += (text === '' ? '[' : ',') + encodeJson(schema.items, item, asStored);
      return text === '' ? '[]' : `${text}]`;
    }
    case 'map': {
      let text = '';
      for (const key of sortedKeys(value)) {
        const item = (value as JsonObject)[key];
        if (item === undefined) continue;
        text += `${text === '' ? '{' : ','}${stringifyText(key)}:${encodeJson(schema.values, item, asStored)}`;
      }
      return text === '' ? '{}' : `${text}}`;
    }
    case 'either':
      return encodeJson(isObject(value) ? schema.struct : schema.other, value, asStored);
    default:
      return stringify(value);
  }
}

function encodeStruct(schema: StructSchema, object: JsonObject, asStored: boolean): string {
  let text = '';
  for (const field of schema.fields) {
    let value = object[field.name];
    const { presence } = field;
    if (value === undefined || value === null) {
      if (presence === 'optional' || presence === 'nonEmpty') continue;
      value = presence === 'always' ? zeroValue(field.schema) : null;
    } else if (presence === 'nonEmpty') {
      if (isEmptyValue(value)) continue;
    } else if (asStored && (field.schema.kind === 'list' || field.schema.kind === 'map') && isEmptyValue(value)) {
      value = null;
    }
    text += `${text === '' ? '{"' : ',"'}${field.name}":${encodeJson(field.schema, value, asStored)}`;
  }
  return text === '' ? '{}' : `${text}}`;
}
