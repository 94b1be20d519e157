// Protobuf's wire format, as far as writing goes.
import type { Int64 } from '../json/value.ts';
import type { ByteWriter } from './byte-writer.ts';

export const [VARINT, BIT64, DELIMITED] = [0, 1, 2];

export const writeTag = (out: ByteWriter, number: number, wireType: number): void => out.varint(number * 8 + wireType);

/** Begins a field that has a length. The result is for `endDelimited`. */
export function beginField(out: ByteWriter, number: number): number {
  writeTag(out, number, DELIMITED);
  return out.beginDelimited();
}

export function writeText(out: ByteWriter, number: number, text: string): void {
  const start = beginField(out, number);
  out.text(text);
  out.endDelimited(start);
}

export function writeInteger(out: ByteWriter, number: number, value: Int64): void {
  writeTag(out, number, VARINT);
  if (typeof value === 'number' && value >= 0) out.varint(value);
  else {
    let rest = BigInt.asUintN(64, BigInt(value));
    for (; rest >= 0x80n; rest >>= 7n) out.byte(Number(rest & 0x7fn) | 0x80);
    out.byte(Number(rest));
  }
}
