import type { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { messageOf } from '../errors/status-error.ts';
import { DecodeError, MAX_DEPTH } from '../json/exact-parser.ts';
import { parseJson } from '../json/parse.ts';
import { type Int64, type Json, type JsonObject, narrowInteger, setOwn } from '../json/value.ts';
import { canonicalQuantity } from '../quantity.ts';
import type { ListSchema, MapSchema, Schema, StructSchema, WireField } from '../schema/schema.ts';
import { fillUnset, holdsZeroTime, isEmptyValue, zeroValue } from '../schema/zero-value.ts';
import { STEP_SIZE, type Steps } from '../steps/steps.ts';
import { checkYear, formatDuration, formatMicroTime, formatTime, ZERO_TIME_SECONDS } from '../time.ts';
import { readerOf } from './wire-reader.ts';

const [Varint, Bit64, LengthDelimited] = [0, 1, 2] as [WireType, WireType, WireType];

/** Returns the same form as `decodeValue` does for the same object in JSON. Throws a DecodeError. */
export function decodeProtobuf(schema: StructSchema, bytes: Buffer, maxDepth = MAX_DEPTH): JsonObject {
  try {
    return fillUnset(schema, new ProtobufDecoder(bytes, maxDepth).fields(schema, bytes.length, {}));
  } catch (error) {
    throw undecodable(error);
  }
}

/** A value takes two bytes at least. */
export function* decodeProtobufInSteps(
  schema: StructSchema,
  bytes: Buffer,
  stepBytes = 2 * STEP_SIZE,
): Steps<JsonObject> {
  try {
    const decoder = new ProtobufDecoder(bytes, MAX_DEPTH);
    return fillUnset(schema, yield* decoder.fieldsInSteps(schema, bytes.length, {}, stepBytes));
  } catch (error) {
    throw undecodable(error);
  }
}

const undecodable = (error: unknown): DecodeError =>
  new DecodeError(error instanceof RangeError ? 'unexpected EOF' : messageOf(error));

/** For maps of strings, the values that may not have been UTF-8. */
const SENT_BYTES = new WeakMap<object, Map<string, Uint8Array>>();

/** A value of a decoded map, byte for byte as it was sent. Go's strings can hold any bytes. */
export const bytesIn = (map: Readonly<Record<string, string>>, key: string): Buffer =>
  Buffer.from(SENT_BYTES.get(map)?.get(key) ?? map[key] ?? '');

function findField(wire: readonly WireField[], number: number): WireField | undefined {
  // Most messages number their fields from 1 with no gaps.
  const likely = wire[number - 1];
  return likely?.number === number ? likely : wire.find((each) => each.number === number);
}

/** A message that comes again is merged into the earlier one. */
const earlier = (object: JsonObject, name: string): JsonObject => (object[name] as JsonObject | undefined) ?? {};

class ProtobufDecoder {
  private readonly reader: BinaryReader;
  private depth = 0;
  private stepBegan = 0;

  constructor(
    private readonly bytes: Buffer,
    private readonly maxDepth: number,
  ) {
    this.reader = readerOf(bytes);
  }

  fields(schema: StructSchema, end: number, object: JsonObject): JsonObject {
    this.descend();
    const { reader } = this;
    while (reader.pos < end) {
      const [number, wireType] = reader.tag();
      this.field(schema, object, number, wireType);
    }
    if (reader.pos > end) throw new RangeError();
    this.depth--;
    return object;
  }

  *fieldsInSteps(schema: StructSchema, end: number, object: JsonObject, stepBytes: number): Steps<JsonObject> {
    const { reader } = this;
    if (end - reader.pos <= stepBytes) return this.fields(schema, end, object);
    this.descend();
    while (reader.pos < end) {
      if (reader.pos - this.stepBegan > stepBytes) {
        this.stepBegan = reader.pos;
        yield;
      }
      const [number, wireType] = reader.tag();
      const { field, inlined } = findField(schema.wire, number) ?? {};
      const type = field?.schema;
      const inner = type?.kind === 'list' && !type.wrapped ? type.items : type;
      if (inlined) yield* this.fieldsInSteps(inlined, this.messageEnd(wireType), object, stepBytes);
      else if (field && inner?.kind === 'struct') {
        const into = inner === type ? earlier(object, field.name) : {};
        const value = fillUnset(inner, yield* this.fieldsInSteps(inner, this.messageEnd(wireType), into, stepBytes));
        if (inner !== type) {
          object[field.name] ??= [];
          (object[field.name] as Json[]).push(value);
        } else if (field.presence !== 'nonEmpty' || !isEmptyValue(value)) object[field.name] = value;
      } else this.field(schema, object, number, wireType);
    }
    if (reader.pos > end) throw new RangeError();
    this.depth--;
    return object;
  }

  private descend(): void {
    // Each message is two levels of JSON at most: a list or a map, and an object.
    if (++this.depth > this.maxDepth / 2) throw new Error('proto: exceeded max depth');
  }

  private field(schema: StructSchema, object: JsonObject, number: number, wireType: WireType): void {
    const known = findField(schema.wire, number);
    if (!known) this.reader.skip(wireType, number);
    else if (known.inlined) this.fields(known.inlined, this.messageEnd(wireType), object);
    else {
      const { name, schema: type, presence } = known.field;
      if (type.kind === 'map') {
        object[name] ??= {};
        this.mapEntry(type, wireType, object[name] as JsonObject);
      } else if (type.kind === 'list' && !type.wrapped) {
        object[name] ??= [];
        this.item(type, wireType, object[name] as Json[]);
      } else {
        const value =
          type.kind === 'struct'
            ? fillUnset(type, this.fields(type, this.messageEnd(wireType), earlier(object, name)))
            : this.value(type, wireType);
        const isSet =
          value === null ? holdsZeroTime(schema, known.field) : presence !== 'nonEmpty' || !isEmptyValue(value);
        if (isSet) object[name] = value;
        else if (object[name] !== undefined) object[name] = undefined;
      }
    }
  }

  /** `read` returns false for a field that it does not know. */
  private eachField(end: number, read: (number: number, wireType: WireType) => boolean): void {
    const { reader } = this;
    while (reader.pos < end) {
      const [number, wireType] = reader.tag();
      if (!read(number, wireType)) reader.skip(wireType, number);
    }
    if (reader.pos > end) throw new RangeError();
  }

  private expect(wireType: WireType, expected: WireType): BinaryReader {
    if (wireType !== expected) throw new Error(`proto: wrong wireType = ${wireType}`);
    return this.reader;
  }

  private messageEnd(wireType: WireType): number {
    const end = this.expect(wireType, LengthDelimited).uint32() + this.reader.pos;
    if (end > this.bytes.length) throw new RangeError();
    return end;
  }

  private text(wireType: WireType, encoding: 'utf8' | 'base64' = 'utf8'): string {
    const end = this.messageEnd(wireType);
    const start = this.reader.pos;
    this.reader.pos = end;
    return start === end ? '' : this.bytes.toString(encoding, start, end);
  }

  private integer(wireType: WireType): Int64 {
    const reader = this.expect(wireType, Varint);
    // Seven bytes hold 49 bits, which need no bigint.
    for (let at = reader.pos, value = 0, weight = 1; at < reader.pos + 7; at++, weight *= 128) {
      const byte = this.bytes[at] ?? 0x80;
      value += (byte & 0x7f) * weight;
      if (byte >= 0x80) continue;
      reader.pos = at + 1;
      return value;
    }
    return narrowInteger(BigInt(reader.int64()));
  }

  private item(schema: ListSchema, wireType: WireType, items: Json[]): void {
    const packed = wireType === LengthDelimited && (schema.items.kind === 'int32' || schema.items.kind === 'int64');
    if (!packed) items.push(this.value(schema.items, wireType));
    else
      for (const end = this.messageEnd(wireType); this.reader.pos < end; ) items.push(this.value(schema.items, Varint));
  }

  private mapEntry(schema: MapSchema, wireType: WireType, map: JsonObject): void {
    let key = '';
    let value: Json | undefined;
    let sent: Uint8Array | undefined;
    this.eachField(this.messageEnd(wireType), (number, inner) => {
      if (number === 1) key = this.text(inner);
      else if (number === 2) {
        const start = this.reader.pos;
        value = this.value(schema.values, inner);
        const isSpoilt = schema.values.kind === 'string' && (value as string).includes('\ufffd');
        sent = isSpoilt ? readerOf(this.bytes.subarray(start)).bytes() : undefined;
      }
      return number <= 2;
    });
    if (sent) SENT_BYTES.set(map, (SENT_BYTES.get(map) ?? new Map()).set(key, sent));
    else SENT_BYTES.get(map)?.delete(key);
    setOwn(map, key, value ?? (schema.values.kind === 'bytes' ? '' : zeroValue(schema.values)));
  }

  private value(schema: Schema, wireType: WireType): Json {
    switch (schema.kind) {
      case 'string':
        return this.text(wireType);
      case 'bytes':
        return this.text(wireType, 'base64');
      case 'boolean':
        return this.expect(wireType, Varint).bool();
      case 'int32':
        return this.expect(wireType, Varint).int32();
      case 'int64':
        return this.integer(wireType);
      case 'number': {
        const value = this.expect(wireType, Bit64).double();
        if (!Number.isFinite(value)) throw new Error(`unsupported value: ${value}`);
        return value;
      }
      case 'struct':
        return fillUnset(schema, this.fields(schema, this.messageEnd(wireType), {}));
      case 'either': {
        const { schema: struct, ...other } = this.fields(schema.message, this.messageEnd(wireType), {});
        return struct ?? Object.values(other)[0] ?? zeroValue(schema);
      }
      case 'list': {
        const items: Json[] = [];
        this.eachField(this.messageEnd(wireType), (number, inner) => {
          if (number === 1) this.item(schema, inner, items);
          return number === 1;
        });
        return items;
      }
      default:
        return this.wrappedScalar(schema, this.messageEnd(wireType));
    }
  }

  /** The messages that JSON shows as one value. Each has at most two integers and one text. */
  private wrappedScalar({ kind }: Schema, end: number): Json {
    const isEmpty = this.reader.pos === end;
    const textNumber = kind === 'intOrString' ? 3 : kind === 'quantity' || kind === 'any' ? 1 : 0;
    let [first, second, text]: [Int64, Int64, string] = [0, 0, ''];
    this.eachField(end, (number, wireType) => {
      if (number === textNumber) text = this.text(wireType);
      else if (number === 1) first = this.integer(wireType);
      else if (number === 2) second = this.integer(wireType);
      else return false;
      return true;
    });
    if (kind === 'quantity') return isEmpty ? '0' : canonicalQuantity(text);
    if (kind === 'any') return text === '' ? null : parseJson(text, { maxDepth: this.maxDepth - this.depth * 2 }).value;
    if (kind === 'intOrString' && first !== 0 && first !== 1) throw new Error('proto: impossible IntOrString.Type');
    if (kind === 'intOrString') return first === 0 ? Number(second) | 0 : text;
    if (kind === 'duration') return formatDuration(BigInt(first));
    const seconds = checkYear(Number(first));
    if (isEmpty || seconds === ZERO_TIME_SECONDS) return null;
    if (kind === 'time') return formatTime(seconds * 1000);
    return formatMicroTime(seconds, Math.floor(Math.min(Math.max(Number(second), 0), 999_999_999) / 1000));
  }
}
