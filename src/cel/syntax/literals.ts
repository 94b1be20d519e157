import { CelError, MAX_INT, MAX_UINT, MIN_INT, type Result, Uint } from '../values/value.ts';
import type { Token } from './lexer.ts';

const ESCAPE = /\\([0-3]..|[xX]..|u.{4}|U.{8}|.)/;
const CONTROL_LETTERS = 'abtnvfr';
const BELL = 7;

function escapedCode(sequence: string): number {
  if (sequence.length > 1) {
    return sequence < '4' ? Number.parseInt(sequence, 8) : Number.parseInt(sequence.slice(1), 16);
  }
  const control = CONTROL_LETTERS.indexOf(sequence);
  return control < 0 ? sequence.charCodeAt(0) : BELL + control;
}

/** Plain text at even places, and between them what followed a backslash. */
function piecesOf(quoted: string): string[] {
  const raw = /^r/i.test(quoted);
  const text = quoted.slice(raw ? 1 : 0).replace(/\r\n?/g, '\n');
  const quotes = text.length >= 6 && /^("""|''')/.test(text) ? 3 : 1;
  const body = text.slice(quotes, -quotes);
  return raw ? [body] : body.split(ESCAPE);
}

function stringValue(quoted: string): Result {
  let text = '';
  for (const [index, piece] of piecesOf(quoted).entries()) {
    if (index % 2 === 0) {
      text += piece;
      continue;
    }
    const code = escapedCode(piece);
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return new CelError('invalid unicode code point');
    text += String.fromCodePoint(code);
  }
  return text;
}

function bytesValue(quoted: string): Result {
  const pieces = piecesOf(quoted);
  if (pieces.some((piece, index) => index % 2 === 1 && /^u/i.test(piece))) {
    return new CelError('unable to unescape string');
  }
  const parts = pieces.map((piece, index) => (index % 2 === 0 ? Buffer.from(piece) : Buffer.of(escapedCode(piece))));
  return new Uint8Array(Buffer.concat(parts));
}

/** The value of a token that the lexer accepted as a literal. */
export function literalValue({ kind, text }: Token, negative: boolean): Result {
  switch (kind) {
    case 'NUM_INT': {
      const value = negative ? -BigInt(text) : BigInt(text);
      return value < MIN_INT || value > MAX_INT ? new CelError('invalid int literal') : value;
    }
    case 'NUM_UINT': {
      const value = BigInt(text.slice(0, -1));
      return value > MAX_UINT ? new CelError('invalid uint literal') : new Uint(value);
    }
    case 'NUM_FLOAT': {
      const value = negative ? -Number(text) : Number(text);
      return Number.isFinite(value) ? value : new CelError('invalid double literal');
    }
    case 'STRING':
      return stringValue(text);
    case 'BYTES':
      return bytesValue(text.slice(1));
    default:
      return kind === 'null' ? null : kind === 'true';
  }
}
