import { sortedKeys } from '../json/stringify.ts';
import { getOwn, type Int64, isObject, type Json, type JsonObject } from '../json/value.ts';
import type { EitherSchema, Field, ListSchema, MapSchema, Schema, StructSchema, WireField } from '../schema/schema.ts';
import { holdsZeroTime, zeroValue } from '../schema/zero-value.ts';
import { sortInSteps } from '../steps/sort.ts';
import { Splitter } from '../steps/splitter.ts';
import type { Steps } from '../steps/steps.ts';
import { parseDuration, secondsOf } from '../time.ts';
import { ByteWriter, withWriter } from './byte-writer.ts';
import { writeJson, writeJsonInSteps } from './encode-json.ts';
import { beginEnvelope, ENVELOPE_END } from './envelope.ts';
import { fieldValues } from './field-values.ts';
import { BIT64, beginField, writeInteger, writeTag, writeText } from './wire.ts';

/** The bytes that Kubernetes' generated code writes: every field that is no pointer, even when it is zero. */
export function writeProtobuf(out: ByteWriter, schema: StructSchema, object: JsonObject): void {
  const values = fieldValues(schema, object);
  for (let index = 0; index < schema.wire.length; index++) {
    const { number, field, inlined } = schema.wire[index] as WireField;
    if (inlined) {
      writeValue(out, number, inlined, object);
      continue;
    }
    const value = values[field.position as number];
    if (value !== undefined || field.presence !== 'optional') writeField(out, number, schema, field, value);
  }
}

function writeField(
  out: ByteWriter,
  number: number,
  holder: StructSchema,
  field: Field,
  value: Json | undefined,
): void {
  if (value !== undefined && value !== null) writeValue(out, number, field.schema, value);
  else if (field.presence !== 'optional' && field.presence !== 'nullable') writeUnset(out, number, field.schema);
  else if (value === null && holdsZeroTime(holder, field)) writeValue(out, number, field.schema, null);
}

/** As the field `number` of a message. The bytes can be kept. */
export function encodeAsField(number: number, schema: StructSchema, object: JsonObject): Buffer {
  return withWriter((out) => {
    writeValue(out, number, schema, object);
    return out.toOwnBuffer();
  });
}

export function* encodeAsFieldInSteps(
  number: number,
  schema: StructSchema,
  object: JsonObject,
  splitter = new Splitter(),
): Steps<Buffer> {
  if (!splitter.isLarge(object)) return encodeAsField(number, schema, object);
  const out = new ByteWriter();
  yield* writeValueInSteps(out, number, schema, object, splitter);
  return out.toOwnBuffer();
}

function* writeValueInSteps(out: ByteWriter, number: number, schema: Schema, value: Json, splitter: Splitter): Steps {
  if (splitter.isDue()) yield;
  if (!splitter.isLarge(value)) return writeValue(out, number, schema, value);
  const object = value as JsonObject;
  if (schema.kind === 'list' && !schema.wrapped) {
    for (const item of value as Json[]) yield* writeValueInSteps(out, number, schema.items, item, splitter);
  } else if (schema.kind === 'map') {
    for (const key of yield* sortInSteps(splitter.keys(object))) {
      const item = object[key];
      if (item === undefined) continue;
      const start = beginField(out, number);
      writeText(out, 1, key);
      yield* writeValueInSteps(out, 2, schema.values, item, splitter);
      out.endDelimited(start);
    }
  } else if (schema.kind === 'struct') {
    const start = beginField(out, number);
    for (const { number: inner, field, inlined } of schema.wire) {
      const item = field ? getOwn(object, field.name) : object;
      if (inlined) yield* writeValueInSteps(out, inner, inlined, object, splitter);
      else if (splitter.isLarge(item)) yield* writeValueInSteps(out, inner, field.schema, item, splitter);
      else writeField(out, inner, schema, field, item);
    }
    out.endDelimited(start);
  } else if (schema.kind === 'any') {
    const [start, rawStart] = [beginField(out, number), beginField(out, 1)];
    yield* writeJsonInSteps(out, undefined, value, false, splitter);
    out.endDelimited(rawStart);
    out.endDelimited(start);
  } else writeValue(out, number, schema, value);
}

/** An object as it is sent. */
export function encodeInEnvelope(apiVersion: string, kind: string, schema: StructSchema, object: JsonObject): Buffer {
  return withWriter((out) => {
    beginEnvelope(out, apiVersion, kind);
    writeValue(out, 2, schema, object);
    out.raw(ENVELOPE_END);
    return out.toBuffer();
  });
}

function writeUnset(out: ByteWriter, number: number, schema: Schema): void {
  if (schema.kind === 'map' || schema.kind === 'bytes' || (schema.kind === 'list' && !schema.wrapped)) return;
  writeValue(out, number, schema, zeroValue(schema));
}

function writeValue(out: ByteWriter, number: number, schema: Schema, value: Json): void {
  const { kind } = schema;
  if (kind === 'string') writeText(out, number, value as string);
  else if (kind === 'boolean') writeInteger(out, number, value ? 1 : 0);
  else if (kind === 'int32' || kind === 'int64') writeInteger(out, number, value as Int64);
  else if (kind === 'map') writeEntries(out, number, schema, value as JsonObject);
  else if (kind === 'list' && !schema.wrapped) writeItems(out, number, schema, value as Json[]);
  else if (kind === 'number') {
    writeTag(out, number, BIT64);
    out.length = out.reserve(8).writeDoubleLE(value as number, out.length);
  } else {
    const start = beginField(out, number);
    if (value !== null) writeContent(out, schema, value);
    out.endDelimited(start);
  }
}

function writeEntries(out: ByteWriter, number: number, schema: MapSchema, map: JsonObject): void {
  for (const key of sortedKeys(map)) {
    const item = map[key];
    if (item === undefined) continue;
    const start = beginField(out, number);
    writeText(out, 1, key);
    writeValue(out, 2, schema.values, item);
    out.endDelimited(start);
  }
}

function writeItems(out: ByteWriter, number: number, schema: ListSchema, items: Json[]): void {
  for (const item of items) writeValue(out, number, schema.items, item);
}

/** What follows the length of a value that has one. */
function writeContent(out: ByteWriter, schema: Schema, value: Json): void {
  switch (schema.kind) {
    case 'struct':
      writeProtobuf(out, schema, value as JsonObject);
      break;
    case 'bytes':
      out.raw(Buffer.from(value as string, 'base64'));
      break;
    case 'list':
      writeItems(out, 1, schema, value as Json[]);
      break;
    case 'time':
    case 'microTime':
      writeInteger(out, 1, secondsOf(value as string));
      writeInteger(out, 2, schema.kind === 'time' ? 0 : Number((value as string).slice(-7, -1)) * 1000);
      break;
    case 'duration':
      writeInteger(out, 1, parseDuration(value as string));
      break;
    case 'quantity':
      writeText(out, 1, value as string);
      break;
    case 'intOrString':
      writeInteger(out, 1, typeof value === 'string' ? 1 : 0);
      writeInteger(out, 2, typeof value === 'string' ? 0 : (value as number));
      writeText(out, 3, typeof value === 'string' ? value : '');
      break;
    case 'either':
      writeProtobuf(out, schema.message, eitherAsMessage(schema, value));
      break;
    default: {
      const start = beginField(out, 1);
      writeJson(out, undefined, value, false);
      out.endDelimited(start);
    }
  }
}

function eitherAsMessage({ message }: EitherSchema, value: Json): JsonObject {
  if (isObject(value)) return { schema: value, allows: true };
  return Object.fromEntries(message.fields.map(({ name }) => [name, name === 'schema' ? null : value]));
}
