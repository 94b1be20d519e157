/** In the order in which syntax errors list them. */
// biome-ignore format: a table
export const TOKEN_KINDS = [
  '<EOF>', '==', '!=', 'in', '<', '<=', '>=', '>', '&&', '||', '[', ']', '{', '}', '(', ')', '.', ',', '-', '!', '?',
  ':', '+', '*', '/', '%', 'true', 'false', 'null', 'NUM_FLOAT', 'NUM_INT', 'NUM_UINT', 'STRING', 'BYTES',
  'IDENTIFIER', 'ESC_IDENTIFIER',
] as const;

export type TokenKind = (typeof TOKEN_KINDS)[number];

export interface Token {
  readonly kind: TokenKind;
  readonly text: string;
  readonly offset: number;
}

/** Where a token ends, or without a kind, the character at which it went wrong. */
interface Scan {
  readonly kind?: TokenKind;
  readonly end: number;
}

const BLANK = /[\t \r\n\f]+|\/\/[^\n]*/y;
const STRING_OPENING = /([bB]?)([rR]?)("""|'''|"|')/y;
const WORD = /[A-Za-z_]\w*/y;
const FLOAT = /\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+/y;
const INTEGER = /(?:0x[\da-fA-F]+|\d+)[uU]?/y;
const SYMBOL = /[=!<>]=|&&|\|\||[<>[\]{}().,\-!?:+*/%]/y;
const QUOTED_NAME = /`[\w./ -]*/y;
const ESCAPE = /\\(?:[abfnrtv"'\\?`]|[0-3][0-7]{2}|[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y;
const BROKEN_ESCAPE = /\\(?:[0-3][0-7]?|[xXuU][\da-fA-F]*)?/y;

function matchAt(pattern: RegExp, source: string, offset: number): string {
  pattern.lastIndex = offset;
  return pattern.test(source) ? source.slice(offset, pattern.lastIndex) : '';
}

function scanQuoted(source: string, start: number, quote: string, raw: boolean, kind: TokenKind): Scan {
  let end = start;
  while (end < source.length) {
    const character = source[end];
    if (source.startsWith(quote, end)) return { kind, end: end + quote.length };
    if (quote.length === 1 && (character === '\n' || character === '\r')) break;
    const length = character === '\\' && !raw ? matchAt(ESCAPE, source, end).length : 1;
    if (length === 0) return { end: end + matchAt(BROKEN_ESCAPE, source, end).length };
    end += length;
  }
  return { end };
}

function scan(source: string, offset: number): Scan {
  STRING_OPENING.lastIndex = offset;
  const [opening, bytes, raw, quote] = STRING_OPENING.exec(source) ?? [];
  if (opening && quote) {
    const kind = bytes ? 'BYTES' : 'STRING';
    const start = offset + opening.length;
    const quoted = scanQuoted(source, start, quote, Boolean(raw), kind);
    if (quoted.kind) return quoted;
    // The longest token that does fit wins: an empty string, or the prefix as a name.
    if (quote.length === 3) return { kind, end: start - 1 };
    if (!bytes && !raw) return quoted;
  }
  const word = matchAt(WORD, source, offset);
  if (word) {
    const isKeyword = word === 'in' || word === 'true' || word === 'false' || word === 'null';
    return { kind: isKeyword ? word : 'IDENTIFIER', end: offset + word.length };
  }
  const float = matchAt(FLOAT, source, offset);
  if (float) return { kind: 'NUM_FLOAT', end: offset + float.length };
  const integer = matchAt(INTEGER, source, offset);
  if (integer) return { kind: /u$/i.test(integer) ? 'NUM_UINT' : 'NUM_INT', end: offset + integer.length };
  const symbol = matchAt(SYMBOL, source, offset);
  if (symbol) return { kind: symbol as TokenKind, end: offset + symbol.length };
  const nameEnd = offset + matchAt(QUOTED_NAME, source, offset).length;
  if (nameEnd > offset + 1 && source[nameEnd] === '`') return { kind: 'ESC_IDENTIFIER', end: nameEnd + 1 };
  return { end: '=&|'.includes(source.charAt(offset)) ? offset + 1 : nameEnd };
}

/** Text that is no token is reported and skipped. */
export function tokenize(source: string, report: (offset: number, message: string) => void): Token[] {
  const tokens: Token[] = [];
  let offset = 0;
  while (offset < source.length) {
    const blank = matchAt(BLANK, source, offset);
    if (blank) {
      offset += blank.length;
      continue;
    }
    const { kind, end } = scan(source, offset);
    const culpritLength = (source.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
    const text = source.slice(offset, kind ? end : end + culpritLength);
    if (kind) tokens.push({ kind, text, offset });
    else report(offset, `token recognition error at: '${text}'`);
    offset += text.length;
  }
  return tokens;
}
