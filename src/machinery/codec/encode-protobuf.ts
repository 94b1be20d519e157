import { type BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { sortedKeys, stringify } from '../json/stringify.ts';
import { type Int64, isObject, type Json, type JsonObject } from '../json/value.ts';
import type { EitherSchema, ListSchema, Schema, StructSchema } from '../schema/schema.ts';
import { zeroValue } from '../schema/zero-value.ts';
import { parseDuration } from '../time.ts';
import { ENVELOPE_END, openMessage } from './envelope.ts';
import { written } from './scratch-writer.ts';

const { Varint, Bit64, LengthDelimited } = WireType;

/** The bytes that Kubernetes' generated code writes: every field that is no pointer, even when it is zero. */
export function encodeProtobuf(schema: StructSchema, object: JsonObject): Uint8Array {
  return written((writer) => writeFields(writer, schema, object));
}

/** An object as it is sent. */
export const encodeInEnvelope = (
  apiVersion: string,
  kind: string,
  schema: StructSchema,
  object: JsonObject,
): Uint8Array =>
  written((writer) => {
    writeFields(openMessage(writer, apiVersion, kind).fork(), schema, object);
    writer.join().raw(ENVELOPE_END);
  });

function writeFields(writer: BinaryWriter, schema: StructSchema, object: JsonObject): void {
  for (const { number, field, inlined } of schema.wire) {
    if (inlined) {
      writeValue(writer, number, inlined, object);
      continue;
    }
    const value = object[field.name];
    if (value !== undefined && value !== null) writeValue(writer, number, field.schema, value);
    else if (field.presence !== 'optional' && field.presence !== 'nullable') writeUnset(writer, number, field.schema);
  }
}

function writeUnset(writer: BinaryWriter, number: number, schema: Schema): void {
  if (schema.kind === 'map' || schema.kind === 'bytes' || (schema.kind === 'list' && !schema.wrapped)) return;
  writeValue(writer, number, schema, zeroValue(schema));
}

function writeInteger(writer: BinaryWriter, number: number, value: Int64): void {
  writer.tag(number, Varint);
  if (typeof value === 'number' && value === value >>> 0) writer.uint32(value);
  else writer.int64(value);
}

function writeValue(writer: BinaryWriter, number: number, schema: Schema, value: Json): void {
  switch (schema.kind) {
    case 'string':
      writer.tag(number, LengthDelimited).string(value as string);
      break;
    case 'boolean':
      writer.tag(number, Varint).bool(value as boolean);
      break;
    case 'int32':
    case 'int64':
      writeInteger(writer, number, value as Int64);
      break;
    case 'number':
      writer.tag(number, Bit64).double(value as number);
      break;
    case 'bytes':
      writer.tag(number, LengthDelimited).bytes(Buffer.from(value as string, 'base64'));
      break;
    case 'map':
      for (const key of sortedKeys(value as JsonObject)) {
        const item = (value as JsonObject)[key];
        if (item === undefined) continue;
        writer.tag(number, LengthDelimited).fork().tag(1, LengthDelimited).string(key);
        writeValue(writer, 2, schema.values, item);
        writer.join();
      }
      break;
    default:
      if (schema.kind === 'list' && !schema.wrapped) {
        writeItems(writer, number, schema, value);
        break;
      }
      writer.tag(number, LengthDelimited).fork();
      if (value !== null) writeMessage(writer, schema, value);
      writer.join();
  }
}

function writeItems(writer: BinaryWriter, number: number, schema: ListSchema, items: Json): void {
  for (const item of items as Json[]) writeValue(writer, number, schema.items, item);
}

/** The body of a value that protobuf carries as a message. */
function writeMessage(writer: BinaryWriter, schema: Schema, value: Json): void {
  switch (schema.kind) {
    case 'struct':
      writeFields(writer, schema, value as JsonObject);
      break;
    case 'list':
      writeItems(writer, 1, schema, value);
      break;
    case 'time':
    case 'microTime':
      writeInteger(writer, 1, Math.floor(Date.parse(value as string) / 1000));
      writeInteger(writer, 2, schema.kind === 'time' ? 0 : Number((value as string).slice(-7, -1)) * 1000);
      break;
    case 'duration':
      writeInteger(writer, 1, parseDuration(value as string));
      break;
    case 'quantity':
      writer.tag(1, LengthDelimited).string(value as string);
      break;
    case 'intOrString':
      writeInteger(writer, 1, typeof value === 'string' ? 1 : 0);
      writeInteger(writer, 2, typeof value === 'string' ? 0 : (value as number));
      writer.tag(3, LengthDelimited).string(typeof value === 'string' ? value : '');
      break;
    case 'either':
      writeFields(writer, schema.message, eitherAsMessage(schema, value));
      break;
    default:
      writer.tag(1, LengthDelimited).string(stringify(value));
  }
}

function eitherAsMessage({ message }: EitherSchema, value: Json): JsonObject {
  if (isObject(value)) return { schema: value, allows: true };
  return Object.fromEntries(message.fields.map(({ name }) => [name, name === 'schema' ? null : value]));
}
