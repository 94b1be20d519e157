import { jsonOfConstant } from '../json/constant.ts';
import { NumberLiteral } from '../json/exact-parser.ts';
import { sortedKeys, stringifyText } from '../json/stringify.ts';
import { getOwn, isObject, type Json, type JsonObject } from '../json/value.ts';
import type { Field, Schema, StructSchema } from '../schema/schema.ts';
import { holdsZeroTime, isEmptyValue, zeroValue } from '../schema/zero-value.ts';
import { sortInSteps } from '../steps/sort.ts';
import { Splitter } from '../steps/splitter.ts';
import type { Steps } from '../steps/steps.ts';
import { ByteWriter, SHORT_TEXT, withWriter } from './byte-writer.ts';
import { fieldValues } from './field-values.ts';

const [QUOTE, BACKSLASH, COMMA, COLON] = [0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

const TEXT_PER_STEP = 64 << 10;

/** For each ASCII character, whether it stands for itself in a string. */
const IS_PLAIN = Uint8Array.from({ length: 0x80 }, (_, code) =>
  Number(stringifyText(String.fromCharCode(code)).length === 3),
);

/**
 * Writes a value as Go writes its type: fields in their declared order, empty ones left out or spelled as zero.
 * With `asStored`, an empty list or map that is always written becomes `null`, as it does upstream on its way through
 * protobuf in etcd. Without a schema, keys are sorted.
 */
export function writeJson(out: ByteWriter, given: Schema | undefined, value: Json, asStored: boolean): void {
  if (typeof value === 'string') writeString(out, value);
  else if (typeof value !== 'object' || value === null) out.text(String(value));
  else {
    const schema = layoutOf(given, value);
    if (Array.isArray(value)) writeList(out, schema?.kind === 'list' ? schema.items : undefined, value, asStored);
    else if (schema?.kind === 'struct') writeStruct(out, schema, value, asStored);
    else if (value instanceof NumberLiteral) out.text(value.text);
    else writeMap(out, schema?.kind === 'map' ? schema.values : undefined, value, asStored);
  }
}

function layoutOf(schema: Schema | undefined, value: Json): Schema | undefined {
  if (schema === undefined || schema.declared) return undefined;
  return schema.kind !== 'either' ? schema : isObject(value) ? schema.struct : schema.other;
}

/** `out` must not be the shared writer, which others use between the steps. */
export function* writeJsonInSteps(
  out: ByteWriter,
  given: Schema | undefined,
  value: Json,
  asStored: boolean,
  splitter: Splitter,
): Steps {
  if (splitter.isDue()) yield;
  if (typeof value === 'string' && isLongText(value)) return yield* writeLongString(out, value);
  if (!splitter.isLarge(value) || value instanceof NumberLiteral) return writeJson(out, given, value, asStored);
  const schema = layoutOf(given, value);
  if (Array.isArray(value)) {
    out.byte(OPEN_LIST);
    for (const item of value) {
      yield* writeJsonInSteps(out, schema?.kind === 'list' ? schema.items : undefined, item, asStored, splitter);
      out.byte(COMMA);
    }
    return close(out, CLOSE_LIST);
  }
  out.byte(OPEN_OBJECT);
  if (schema?.kind === 'struct') {
    for (const field of schema.fields) {
      const item = getOwn(value, field.name);
      if (item && (isLongText(item) || (splitter.isLarge(item) && splitter.isFilled(item)))) {
        writeName(out, field.name);
        yield* writeJsonInSteps(out, field.schema, item, asStored, splitter);
        out.byte(COMMA);
      } else writeField(out, schema, field, item, asStored);
    }
  } else {
    for (const key of yield* sortInSteps(splitter.keys(value))) {
      const item = value[key];
      if (item === undefined) continue;
      writeString(out, key);
      out.byte(COLON);
      yield* writeJsonInSteps(out, schema?.kind === 'map' ? schema.values : undefined, item, asStored, splitter);
      out.byte(COMMA);
    }
  }
  close(out, CLOSE_OBJECT);
}

export function* encodeJsonInSteps(
  schema: Schema | undefined,
  value: Json,
  asStored = false,
  splitter = new Splitter(),
): Steps<string> {
  if (!splitter.isLarge(value)) return encodeJson(schema, value, asStored);
  const out = new ByteWriter();
  yield* writeJsonInSteps(out, schema, value, asStored, splitter);
  return out.toString();
}

export function encodeJson(schema: Schema | undefined, value: Json, asStored = false): string {
  return withWriter((out) => {
    writeJson(out, schema, value, asStored);
    return out.toString();
  });
}

const isLongText = (value: Json): boolean => typeof value === 'string' && value.length > TEXT_PER_STEP;

function* writeLongString(out: ByteWriter, text: string): Steps {
  out.byte(QUOTE);
  for (let start = 0; start < text.length; ) {
    // The halves of a surrogate pair stay together.
    const end = start + TEXT_PER_STEP + Number((text.codePointAt(start + TEXT_PER_STEP - 1) ?? 0) > 0xffff);
    out.text(stringifyText(text.slice(start, end)).slice(1, -1));
    start = end;
    yield;
  }
  out.byte(QUOTE);
}

function writeString(out: ByteWriter, text: string): void {
  const count = text.length;
  if (count <= SHORT_TEXT) {
    const bytes = out.reserve(2 * count + 2);
    let at = out.length;
    let index = 0;
    bytes[at++] = QUOTE;
    for (; index < count; index++) {
      const code = text.charCodeAt(index);
      // The keys of managedFields are full of these.
      if (code === QUOTE) bytes[at++] = BACKSLASH;
      else if (code >= 0x80 || IS_PLAIN[code] === 0) break;
      bytes[at++] = code;
    }
    bytes[at++] = QUOTE;
    if (index === count) {
      out.length = at;
      return;
    }
  }
  out.text(stringifyText(text));
}

/** Each item is followed by a comma, and the last of those gives way to the bracket. */
function close(out: ByteWriter, bracket: number): void {
  if (out.bytes[out.length - 1] === COMMA) out.length--;
  out.byte(bracket);
}

function writeList(out: ByteWriter, schema: Schema | undefined, items: Json[], asStored: boolean): void {
  out.byte(OPEN_LIST);
  for (let index = 0; index < items.length; index++) {
    writeJson(out, schema, items[index] as Json, asStored);
    out.byte(COMMA);
  }
  close(out, CLOSE_LIST);
}

/** A built-in field's name is ASCII, and needs no escapes. */
function writeName(out: ByteWriter, name: string): void {
  const count = name.length;
  const bytes = out.reserve(count + 3);
  let at = out.length;
  bytes[at++] = QUOTE;
  for (let index = 0; index < count; index++) bytes[at++] = name.charCodeAt(index);
  bytes[at++] = QUOTE;
  bytes[at++] = COLON;
  out.length = at;
}

function writeMap(out: ByteWriter, schema: Schema | undefined, object: JsonObject, asStored: boolean): void {
  const known = schema ? undefined : jsonOfConstant(object);
  if (known) {
    out.raw(known);
    return;
  }
  out.byte(OPEN_OBJECT);
  const keys = sortedKeys(object);
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index] as string;
    const value = object[key];
    if (value === undefined) continue;
    writeString(out, key);
    out.byte(COLON);
    writeJson(out, schema, value, asStored);
    out.byte(COMMA);
  }
  close(out, CLOSE_OBJECT);
}

function writeStruct(out: ByteWriter, schema: StructSchema, object: JsonObject, asStored: boolean): void {
  out.byte(OPEN_OBJECT);
  const values = fieldValues(schema, object);
  for (let position = 0; position < values.length; position++) {
    const field = schema.fields[position] as Field;
    const value = values[position];
    if (value !== undefined || field.presence === 'always' || field.presence === 'nullable')
      writeField(out, schema, field, value, asStored);
  }
  close(out, CLOSE_OBJECT);
}

function writeField(
  out: ByteWriter,
  holder: StructSchema,
  field: Field,
  given: Json | undefined,
  asStored: boolean,
): void {
  const { presence } = field;
  let value = given;
  if (value === undefined || value === null) {
    const isZeroTime = value === null && holdsZeroTime(holder, field);
    if ((presence === 'optional' && !isZeroTime) || presence === 'nonEmpty') return;
    value = presence === 'always' ? zeroValue(field.schema) : null;
  } else if (presence === 'nonEmpty') {
    if (isEmptyValue(value)) return;
  } else if (asStored && (field.schema.kind === 'list' || field.schema.kind === 'map') && isEmptyValue(value)) {
    value = null;
  }
  writeName(out, field.name);
  writeJson(out, field.schema, value, asStored);
  out.byte(COMMA);
}
