// Reads LevelDB's log format, which its MANIFEST has too: blocks of 32 KiB, and in them records, cut into fragments.
import type { Checksum } from './crc32c.ts';

const BLOCK_BYTES = 32 << 10;
/** A checksum (4 bytes), a length (2) and a type (1). */
const HEADER_BYTES = 7;
const Fragment = { whole: 1, first: 2, middle: 3, last: 4 } as const;

/** LevelDB's records are made of variable-length numbers, and of bytes behind their length. */
export class Fields {
  constructor(
    private readonly record: Buffer,
    private offset = 0,
  ) {}

  get hasMore(): boolean {
    return this.offset < this.record.length;
  }

  number(): number {
    for (let [value, scale] = [0, 1]; ; scale *= 128) {
      const byte = this.record.readUInt8(this.offset++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  bytes(): Buffer {
    return this.take(this.number());
  }

  take(length: number): Buffer {
    this.offset += length;
    return this.record.subarray(this.offset - length, this.offset);
  }
}

export class LogFile {
  /** Where the last record that was read ends. */
  readBytes = 0;

  constructor(
    private readonly bytes: Buffer,
    private readonly checksum: Checksum,
  ) {}

  /** Ends at the first flaw, where LevelDB would skip to the next block. */
  *records(): Generator<Buffer> {
    let parts: Buffer[] = [];
    for (let offset = 0; ; ) {
      const room = BLOCK_BYTES - (offset % BLOCK_BYTES);
      if (room < HEADER_BYTES) offset += room;
      const end = this.endOfFragment(offset);
      if (end === undefined) return;
      const type = this.bytes[offset + 6];
      const begins = type === Fragment.whole || type === Fragment.first;
      if (begins !== (parts.length === 0)) return;
      const part = this.bytes.subarray(offset + HEADER_BYTES, end);
      parts.push(part);
      offset = end;
      if (type === Fragment.first || type === Fragment.middle) continue;
      yield begins ? part : Buffer.concat(parts);
      [this.readBytes, parts] = [end, []];
    }
  }

  get isReadWhole(): boolean {
    return this.readBytes === this.bytes.length;
  }

  /** Whether another record begins after the one that could not be read. A damaged length may hide it anywhere. */
  get goesOn(): boolean {
    for (let offset = this.readBytes + HEADER_BYTES; offset + HEADER_BYTES <= this.bytes.length; offset++) {
      const type = this.bytes[offset + 6];
      if ((type === Fragment.whole || type === Fragment.first) && this.endOfFragment(offset)) return true;
    }
    return false;
  }

  /** `undefined` unless a sound fragment starts at `offset`. */
  private endOfFragment(offset: number): number | undefined {
    const { bytes } = this;
    if (offset + HEADER_BYTES > bytes.length) return undefined;
    const length = HEADER_BYTES + bytes.readUInt16LE(offset + 4);
    if (offset + length > bytes.length || (offset % BLOCK_BYTES) + length > BLOCK_BYTES) return undefined;
    return this.checksum(bytes, offset + 6, offset + length) === bytes.readUInt32LE(offset)
      ? offset + length
      : undefined;
  }
}
