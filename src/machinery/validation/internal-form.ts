import { encodeJson } from '../codec/encode-json.ts';
import { sortedKeys, stringifyText } from '../json/stringify.ts';
import type { Json, JsonObject } from '../json/value.ts';
import { capitalized } from '../schema/builtin-types.ts';
import type { Schema } from '../schema/schema.ts';
import { zeroValue } from '../schema/zero-value.ts';
import { Verbatim } from './check.ts';

/**
 * A value as kube-apiserver shows it in a message. It validates its own copies of the types, which have no JSON names:
 * every field is written, under its Go name. Those copies mostly, not always, have the fields of the public type.
 * `schema` is such as `env.catalog.type('core.v1.Toleration')`.
 */
export const internalForm = (schema: Schema, value: unknown): Verbatim =>
  new Verbatim(write(schema, (value ?? null) as Json));

function write(schema: Schema, value: Json): string {
  if (value === null) return 'null';
  const object = value as JsonObject;
  if (schema.kind === 'list') return `[${(value as Json[]).map((item) => write(schema.items, item)).join(',')}]`;
  if (schema.kind === 'map')
    return `{${sortedKeys(object)
      .map((key) => `${stringifyText(key)}:${write(schema.values, object[key] ?? null)}`)
      .join(',')}}`;
  // The types of meta.k8s.io have no such copies.
  if (schema.kind !== 'struct' || schema.definition?.includes('.meta.v1.')) return encodeJson(schema, value);
  const fields = schema.fields
    .filter(({ namesType }) => !namesType)
    .map(({ name, goName = capitalized(name), schema: type, presence }) => {
      const text = write(
        type,
        object[name] ?? (presence === 'optional' || presence === 'nullable' ? null : zeroValue(type)),
      );
      return name === 'metadata' ? text.slice(1, -1) : `"${goName}":${text}`;
    });
  return `{${fields.filter(Boolean).join(',')}}`;
}
