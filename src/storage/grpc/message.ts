import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';

const NOTHING = Buffer.alloc(0);

type Value = number | bigint | boolean | string | Uint8Array | Fields;

/** A message by its field numbers. A list is a repeated field, and `undefined` is left out. */
export interface Fields {
  readonly [number: number]: Value | readonly Value[] | undefined;
}

function write(writer: BinaryWriter, fields: Fields): BinaryWriter {
  for (const key in fields) {
    const number = Number(key);
    const given = fields[number];
    for (const value of Array.isArray(given) ? given : given === undefined ? [] : [given]) {
      if (typeof value === 'string') writer.tag(number, WireType.LengthDelimited).string(value);
      else if (value instanceof Uint8Array) writer.tag(number, WireType.LengthDelimited).bytes(value);
      else if (typeof value === 'object') write(writer.tag(number, WireType.LengthDelimited).fork(), value).join();
      else if (typeof value === 'bigint' || value > 0xffffffff) writer.tag(number, WireType.Varint).int64(value);
      else writer.tag(number, WireType.Varint).uint32(Number(value));
    }
  }
  return writer;
}

export const encodeMessage = (fields: Fields): Uint8Array => write(new BinaryWriter(), fields).finish();

/** A protobuf message, read one level deep. Its bytes are slices of those that it was given. */
export class Message {
  private readonly fields: (bigint | Buffer)[][] = [];

  constructor(bytes: Buffer) {
    const reader = new BinaryReader(bytes);
    while (reader.pos < reader.len) {
      const [number, wireType] = reader.tag();
      if (wireType === WireType.Varint) this.all(number).push(BigInt(reader.int64()));
      else if (wireType === WireType.LengthDelimited) this.all(number).push(reader.bytes() as Buffer);
      else reader.skip(wireType, number);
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
