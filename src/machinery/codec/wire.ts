// Protobuf's wire format, as far as writing goes.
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
