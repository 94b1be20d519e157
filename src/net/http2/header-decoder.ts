// Reads HPACK (RFC 7541).
import { decodeHuffman } from './huffman.ts';
import { ConnectionError, ErrorCode, MAX_HEADER_BYTES } from './protocol.ts';
import { STATIC_TABLE } from './static-table.ts';

const MAX_TABLE_BYTES = 4096;
const MAX_FIELDS = 4096;
const LONG_VALUE = 256;
const NAME = /^:?[-!#$%&'*+.^_`|~0-9a-z]+$/;
const NOT_IN_VALUES = /[^\t -~\x80-\xff]/;

interface Field {
  readonly name: string;
  readonly value: string;
  /** These are decided once, since one byte of a later request can stand for the whole field. */
  readonly hasValidName: boolean;
  readonly isValid: boolean;
}

/** Names and values in turn, or why the request is refused. */
export type HeaderList = string[] | 'malformed' | 'too large';

const STATIC_FIELDS = STATIC_TABLE.map(
  ([name = '', value = '']): Field => ({ name, value, hasValidName: true, isValid: true }),
);

const sizeOf = ({ name, value }: Field): number => name.length + value.length + 32;

const undecodable = (why: string): Error => new ConnectionError(ErrorCode.compression, why);

/** The header blocks of one connection, each of which may refer to those before it. */
export class HeaderDecoder {
  /** Oldest first. */
  private readonly table: Field[] = [];
  private tableBytes = 0;
  private tableLimit = MAX_TABLE_BYTES;
  private at = 0;
  /** Many clients keep their token out of the table, and decoding it anew would be a fifth of the cost of a read. */
  private lastLong: { readonly encoded: Uint8Array; readonly field: Field } | undefined;

  /** A list that is refused is still read to its end, for what it adds to the table. */
  decode(block: Buffer): HeaderList {
    const list: string[] = [];
    let bytes = 0;
    let isValid = true;
    let isTooLarge = false;
    for (this.at = 0; this.at < block.length; ) {
      if ((block[this.at] as number) >> 5 === 1) {
        if (bytes > 0) throw undecodable('the size of the table changes after a field');
        this.resize(this.integer(block, 5));
        continue;
      }
      const field = this.field(block);
      bytes += sizeOf(field);
      isValid &&= field.isValid;
      isTooLarge ||= bytes > MAX_HEADER_BYTES || list.length === 2 * MAX_FIELDS;
      if (!isTooLarge) list.push(field.name, field.value);
    }
    return isTooLarge ? 'too large' : isValid ? list : 'malformed';
  }

  private field(block: Buffer): Field {
    const first = block[this.at] as number;
    if (first >= 0x80) return this.known(this.integer(block, 7));
    const { at, lastLong } = this;
    const end = at + (lastLong?.encoded.length ?? 0);
    if (
      first === lastLong?.encoded[0] &&
      end <= block.length &&
      block.compare(lastLong.encoded, 0, end - at, at, end) === 0
    ) {
      this.at = end;
      return lastLong.field;
    }
    const isRemembered = first >= 0x40;
    const index = this.integer(block, isRemembered ? 6 : 4);
    const named = index === 0 ? undefined : this.known(index);
    const name = named?.name ?? this.text(block);
    const value = this.text(block);
    const hasValidName = named?.hasValidName ?? NAME.test(name);
    const field = { name, value, hasValidName, isValid: hasValidName && !NOT_IN_VALUES.test(value) };
    if (isRemembered) {
      this.table.push(field);
      this.tableBytes += sizeOf(field);
      this.resize(this.tableLimit);
    } else if (value.length >= LONG_VALUE && sizeOf(field) <= MAX_TABLE_BYTES && index <= STATIC_FIELDS.length) {
      this.lastLong = { encoded: new Uint8Array(block.subarray(at, this.at)), field };
    }
    return field;
  }

  private known(index: number): Field {
    const age = index - STATIC_FIELDS.length;
    const field = age > 0 ? this.table[this.table.length - age] : STATIC_FIELDS[index - 1];
    if (!field) throw undecodable(`no field has the index ${index}`);
    return field;
  }

  private resize(limit: number): void {
    if (limit > MAX_TABLE_BYTES) throw undecodable('the table is too large');
    this.tableLimit = limit;
    while (this.tableBytes > limit) this.tableBytes -= sizeOf(this.table.shift() as Field);
  }

  private integer(block: Buffer, prefixBits: number): number {
    const full = (1 << prefixBits) - 1;
    let value = this.byte(block) & full;
    if (value < full) return value;
    for (let shift = 0; shift <= 21; shift += 7) {
      const byte = this.byte(block);
      value += (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw undecodable('an integer is too large');
  }

  private byte(block: Buffer): number {
    if (this.at >= block.length) throw undecodable('a header block ends early');
    return block[this.at++] as number;
  }

  private text(block: Buffer): string {
    const isCompressed = (block[this.at] ?? 0) >= 0x80;
    const length = this.integer(block, 7);
    const start = this.at;
    this.at += length;
    if (this.at > block.length) throw undecodable('a header block ends early');
    return isCompressed ? decodeHuffman(block, start, this.at) : block.toString('latin1', start, this.at);
  }
}
