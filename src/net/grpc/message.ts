import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { type ByteWriter, withWriter } from '../../machinery/codec/byte-writer.ts';
import { beginField, writeInteger, writeText } from '../../machinery/codec/wire.ts';
import { Code, GrpcError } from './connection.ts';

const NOTHING = Buffer.alloc(0);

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

/** A protobuf message, read one level deep. Its bytes are slices of those that it was given. */
export class Message {
  private readonly fields: (bigint | Buffer)[][] = [];

  /** Throws a GrpcError. */
  constructor(bytes: Buffer) {
    const reader = new BinaryReader(bytes);
    try {
      while (reader.pos < reader.len) {
        const [number, wireType] = reader.tag();
        if (wireType === WireType.Varint) this.all(number).push(BigInt(reader.int64()));
        else if (wireType === WireType.LengthDelimited) this.all(number).push(reader.bytes() as Buffer);
        else reader.skip(wireType, number);
      }
    } catch {
      throw new GrpcError(Code.internal, 'proto: cannot parse invalid wire-format data');
    }
  }

  bigint(number: number): bigint {
    const value = this.fields[number]?.at(-1);
    return typeof value === 'bigint' ? value : 0n;
  }

  integer(number: number): number {
    return Number(this.bigint(number));
  }

  boolean(number: number): boolean {
    return this.bigint(number) !== 0n;
  }

  bytes(number: number): Buffer {
    const value = this.fields[number]?.at(-1);
    return typeof value === 'object' ? value : NOTHING;
  }

  text(number: number): string {
    return this.bytes(number).toString();
  }

  message(number: number): Message {
    return new Message(this.bytes(number));
  }

  repeated(number: number): Buffer[] {
    return this.all(number).filter((value) => typeof value === 'object');
  }

  private all(number: number): (bigint | Buffer)[] {
    this.fields[number] ??= [];
    return this.fields[number];
  }
}
