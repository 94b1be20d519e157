// YAML's own rules for bytes: UTF-8, or UTF-16 after a byte order mark, and no control characters.
import { DecodeError } from '../json/exact-parser.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: YAML forbids them
export const FORBIDDEN_CHARACTER = /[\0-\x08\v\f\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]/;

/** Go's words for the first fault in bytes that are not UTF-8. */
function utf8Fault(bytes: Uint8Array): string {
  for (let at = 0; ; ) {
    const ones = Math.clz32(~((bytes[at] ?? 0xff) << 24));
    if (ones === 1 || ones > 4) return 'invalid leading UTF-8 octet';
    if (at + ones > bytes.length) return 'incomplete UTF-8 octet sequence';
    let code = (bytes[at++] as number) & (0x7f >> ones);
    for (let left = ones - 1; left > 0; left--) {
      const byte = bytes[at++] as number;
      if (byte >> 6 !== 2) return 'invalid trailing UTF-8 octet';
      code = (code << 6) | (byte & 0x3f);
    }
    if (code < ([0, 0, 0x80, 0x800, 0x10000][ones] as number)) return 'invalid length of a UTF-8 sequence';
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return 'invalid Unicode character';
  }
}

function utf16Fault(bytes: Uint8Array, encoding: string): string {
  const even = Buffer.from(bytes.subarray(0, bytes.length & ~1));
  const units = (encoding === 'utf-16be' ? even.swap16() : even).toString('utf16le');
  const at = units.search(/\p{Surrogate}/u);
  if (at < 0) return 'incomplete UTF-16 character';
  if (units.charCodeAt(at) >= 0xdc00) return 'unexpected low surrogate area';
  return at === units.length - 1 ? 'incomplete UTF-16 surrogate pair' : 'expected low surrogate area';
}

/** The text of a YAML stream, without its byte order mark. Throws a DecodeError. */
export function yamlText(bytes: Uint8Array): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new DecodeError(`yaml: ${encoding === 'utf-8' ? utf8Fault(bytes) : utf16Fault(bytes, encoding)}`);
  }
}
