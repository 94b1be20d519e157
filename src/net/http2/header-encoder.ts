// Writes HPACK's plainest form: literal fields, which neither side has to remember.
import type { OutgoingHttpHeaders } from 'node:http';
import { type ByteWriter, withWriter } from '../../machinery/codec/byte-writer.ts';
import { STATIC_TABLE } from './static-table.ts';

const NAME_INDEXES = new Map(STATIC_TABLE.map(([name], index) => [name, index + 1]));
const [TAB, SPACE, DELETE] = [0x09, 0x20, 0x7f];

/** Sets the size of the peer's table to 0. Said once, it answers whatever limit the peer sets, then or later. */
export const NO_TABLE = 0x20;

/** The values have a byte to a character. */
export function encodeHeaders(out: ByteWriter, status: number | undefined, headers: OutgoingHttpHeaders): void {
  if (status) writeField(out, ':status', String(status));
  for (const name in headers) {
    const value = headers[name];
    if (Array.isArray(value)) for (const each of value) writeField(out, name, each);
    else if (value !== undefined) writeField(out, name, String(value));
  }
}

/** For headers that many requests share. The pseudo-headers come first. */
export const requestHead = (headers: OutgoingHttpHeaders): Uint8Array =>
  withWriter((out) => {
    encodeHeaders(out, undefined, headers);
    return out.toOwnBuffer();
  });

function writeField(out: ByteWriter, name: string, value: string): void {
  const index = NAME_INDEXES.get(name) ?? 0;
  writeInteger(out, 0x0f, index);
  if (index === 0) writeText(out, name.toLowerCase());
  writeText(out, value);
}

function writeInteger(out: ByteWriter, fullPrefix: number, value: number): void {
  out.byte(Math.min(value, fullPrefix));
  if (value >= fullPrefix) out.varint(value - fullPrefix);
}

/** A control character becomes a space, so that no proxy further on takes it for the end of a line. */
function writeText(out: ByteWriter, text: string): void {
  writeInteger(out, 0x7f, text.length);
  const bytes = out.reserve(text.length);
  const start = out.length;
  for (let index = 0; index < text.length; index++) {
    const byte = text.charCodeAt(index) & 0xff;
    bytes[start + index] = (byte < SPACE && byte !== TAB) || byte === DELETE ? SPACE : byte;
  }
  out.length += text.length;
}
