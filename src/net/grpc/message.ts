import { type ByteWriter, withWriter } from '../../machinery/codec/byte-writer.ts';
import { BIT64, beginField, DELIMITED, VARINT, writeInteger, writeText } from '../../machinery/codec/wire.ts';
import { Code, GrpcError } from './connection.ts';

const BIT32 = 5;
const FIXED_BYTES: Readonly<Record<number, number>> = { [BIT64]: 8, [BIT32]: 4 };
const MAX_VARINT_BYTES = 10;
/** So many fit in a number. */
const EXACT_VARINT_BYTES = 7;

type Value = number | bigint | string | Uint8Array | Fields;

/** A message by its field numbers. A list is a repeated field, and `undefined` is left out. */
export interface Fields {
  readonly [number: number]: Value | readonly Value[] | undefined;
}

function write(out: ByteWriter, number: number, value: Fields[number]): void {
  if (typeof value === 'string') writeText(out, number, value);
  else if (Array.isArray(value)) for (const item of value) write(out, number, item);
  else if (typeof value === 'object') {
    const start = beginField(out, number);
    if (value instanceof Uint8Array) out.raw(value);
    else writeFields(out, value as Fields);
    out.endDelimited(start);
  } else if (value !== undefined) writeInteger(out, number, value);
}

function writeFields(out: ByteWriter, fields: Fields): void {
  for (const key in fields) write(out, Number(key), fields[Number(key)]);
}

export function encodeMessage(fields: Fields): Buffer {
  return withWriter((out) => {
    writeFields(out, fields);
    return out.toBuffer();
  });
}

const malformed = (): Error => new GrpcError(Code.internal, 'proto: cannot parse invalid wire-format data');

/**
 * A protobuf message, read one level deep. Its bytes are slices of those that it was given. It only notes where its
 * fields are: a library's reader, with a bigint or a slice for each, took a twentieth of the time of a write to etcd.
 */
export class Message {
  /** For each field: its tag, and where its value begins and ends. */
  private readonly places: number[] = [];

  /** Throws a GrpcError. */
  constructor(
    private readonly buffer: Buffer,
    from = 0,
    to: number = buffer.length,
  ) {
    for (let at = from; at < to; ) {
      const tag = this.varintAt(at);
      let start = this.afterVarint(at, to);
      const wireType = tag % 8;
      if (wireType === VARINT) at = this.afterVarint(start, to);
      else if (wireType === DELIMITED) {
        const length = this.varintAt(start);
        start = this.afterVarint(start, to);
        at = start + length;
      } else at = start + (FIXED_BYTES[wireType] ?? Infinity);
      if (tag < 8 || at > to) throw malformed();
      this.places.push(tag, start, at);
    }
  }

  bigint(number: number): bigint {
    const [start, end] = this.last(number, VARINT);
    let value = 0n;
    for (let at = end - 1; at >= start; at--) value = (value << 7n) | BigInt((this.buffer[at] as number) & 0x7f);
    return BigInt.asIntN(64, value);
  }

  integer(number: number): number {
    const [start, end] = this.last(number, VARINT);
    if (end - start > EXACT_VARINT_BYTES) return Number(this.bigint(number));
    return end > start ? this.varintAt(start) : 0;
  }

  boolean(number: number): boolean {
    return this.integer(number) !== 0;
  }

  has(number: number): boolean {
    const [start, end] = this.last(number, DELIMITED);
    return end > start;
  }

  bytes(number: number): Buffer {
    const [start, end] = this.last(number, DELIMITED);
    return this.buffer.subarray(start, end);
  }

  text(number: number): string {
    const [start, end] = this.last(number, DELIMITED);
    return this.buffer.toString('utf8', start, end);
  }

  message(number: number): Message {
    const [start, end] = this.last(number, DELIMITED);
    return new Message(this.buffer, start, end);
  }

  repeated(number: number): Buffer[] {
    const { places, buffer } = this;
    const all: Buffer[] = [];
    for (let at = 0; at < places.length; at += 3)
      if (places[at] === number * 8 + DELIMITED) all.push(buffer.subarray(places[at + 1], places[at + 2]));
    return all;
  }

  /** An absent field is empty. */
  private last(number: number, wireType: number): [start: number, end: number] {
    const { places } = this;
    let at = places.length - 3;
    while (at >= 0 && places[at] !== number * 8 + wireType) at -= 3;
    return at < 0 ? [0, 0] : [places[at + 1] as number, places[at + 2] as number];
  }

  private varintAt(start: number): number {
    let value = 0;
    for (let at = start, weight = 1; ; at++, weight *= 0x80) {
      const byte = this.buffer[at] ?? 0;
      value += (byte & 0x7f) * weight;
      if (byte < 0x80 || at - start === MAX_VARINT_BYTES) return value;
    }
  }

  private afterVarint(start: number, end: number): number {
    for (let at = start; at < end && at - start < MAX_VARINT_BYTES; at++)
      if ((this.buffer[at] as number) < 0x80) return at + 1;
    throw malformed();
  }
}
