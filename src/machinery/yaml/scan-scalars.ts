// The text of plain, quoted and block scalars. Each function starts at a scalar's first character.
import { type Cursor, END, endsWord, HASH, isBlank, isBreak, SPACE, TAB } from './cursor.ts';

const COLON = 0x3a;
const BACKSLASH = 0x5c;

const PARTS_PER_BATCH = 1024;

/** A text of many parts. Adding a million to one string would make a million objects, which all stay until the end. */
class Parts {
  private joined = '';
  private batch = '';
  private count = 0;

  push(part: string): void {
    this.batch += part;
    if (++this.count % PARTS_PER_BATCH !== 0) return;
    // Reading a character makes V8 join them.
    this.batch.charCodeAt(0);
    this.joined += this.batch;
    this.batch = '';
  }

  get text(): string {
    return this.joined + this.batch;
  }
}

/** What joins two lines: a lone newline becomes a space, and one before empty lines is dropped. */
const fold = (firstBreak: string, laterBreaks: string): string =>
  firstBreak === '\n' ? laterBreaks || ' ' : firstBreak + laterBreaks;

/** Moves past blanks and breaks, and returns the breaks. No tab may stand left of column `indent`. */
function takeEmptyLines(cursor: Cursor, indent: number): string {
  let breaks: Parts | undefined;
  for (;;) {
    const code = cursor.code();
    if (code === TAB && cursor.column < indent) cursor.fail('found a tab character that violates indentation');
    if (isBlank(code)) cursor.at++;
    else if (isBreak(code)) {
      breaks ??= new Parts();
      breaks.push(cursor.takeBreak());
    } else return breaks?.text ?? '';
  }
}

/** Moves past the space between two words, and returns what it stands for. */
function takeGap(cursor: Cursor, indent: number): string {
  const start = cursor.at;
  cursor.skipBlanks();
  const firstBreak = cursor.takeBreak();
  return firstBreak ? fold(firstBreak, takeEmptyLines(cursor, indent)) : cursor.text.slice(start, cursor.at);
}

/** One of `,?[]{}`. */
const endsPlainInFlow = (code: number): boolean =>
  code === 0x2c || code === 0x3f || (code | 0x20) === 0x7b || (code | 0x20) === 0x7d;

/** Leaves the cursor past the space that follows. `lastLine` is where the last word stood. */
export function scanPlain(cursor: Cursor, indent: number, inFlow: boolean): { text: string; lastLine: number } {
  const source = cursor.text;
  const parts = new Parts();
  let gap = '';
  let lastLine = cursor.line;
  do {
    const start = cursor.at;
    let end = start;
    for (; ; end++) {
      const code = source.charCodeAt(end);
      if (endsWord(code) || (code === COLON && endsWord(source.charCodeAt(end + 1)))) break;
      if (inFlow && endsPlainInFlow(code)) break;
    }
    if (end === start) break;
    parts.push(gap + source.slice(start, end));
    lastLine = cursor.line;
    cursor.at = end;
    gap = takeGap(cursor, indent);
  } while (gap && (inFlow || cursor.column >= indent) && cursor.code() !== HASH && !cursor.isAtDocumentMarker());
  return { text: parts.text, lastLine };
}

/** By the letter after the backslash. */
export const ESCAPES: Readonly<Record<string, string>> = {
  0: '\0',
  a: '\x07',
  b: '\b',
  t: '\t',
  n: '\n',
  v: '\v',
  f: '\f',
  r: '\r',
  e: '\x1b',
  '"': '"',
  '\\': '\\',
  N: '\x85',
  _: '\xa0',
  L: '\u2028',
  P: '\u2029',
};
const HEX_ESCAPES: Readonly<Record<string, RegExp>> = { x: /[\da-f]{2}/iy, u: /[\da-f]{4}/iy, U: /[\da-f]{8}/iy };

function takeEscape(cursor: Cursor): string {
  cursor.at++;
  if (cursor.takeBreak()) return takeEmptyLines(cursor, 0);
  const letter = cursor.text.charAt(cursor.at++);
  const simple = ESCAPES[letter] ?? ("' \t".includes(letter) ? letter : undefined);
  if (simple !== undefined) return simple;
  const digits = cursor.take(HEX_ESCAPES[letter] ?? cursor.fail('found unknown escape character'));
  if (!digits) cursor.fail('did not find expected hexdecimal number');
  const code = Number.parseInt(digits, 16);
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) cursor.fail('found invalid Unicode character escape code');
  return String.fromCodePoint(code);
}

/** Unlike YAML 1.2, Go asks no indentation of the later lines. */
export function scanQuoted(cursor: Cursor): string {
  const source = cursor.text;
  const quote = cursor.code();
  const isDouble = quote === 0x22;
  const parts = new Parts();
  cursor.at++;
  for (;;) {
    if (cursor.isAtDocumentMarker()) cursor.fail('found unexpected document indicator');
    const start = cursor.at;
    let end = start;
    let code = source.charCodeAt(end);
    while (code !== quote && !endsWord(code) && !(isDouble && code === BACKSLASH)) code = source.charCodeAt(++end);
    parts.push(source.slice(start, end));
    cursor.at = end;
    if (code === END) cursor.fail('found unexpected end of stream');
    else if (code === BACKSLASH) parts.push(takeEscape(cursor));
    else if (code !== quote) parts.push(takeGap(cursor, 0));
    else if (isDouble || cursor.code(1) !== quote) break;
    else {
      parts.push("'");
      cursor.at += 2;
    }
  }
  cursor.at++;
  return parts.text;
}

const BLOCK_INDICATORS = /[+-]\d?|\d[+-]?/y;

/** `parentIndent` is the column of the collection that holds it, or -1. */
export function scanBlock(cursor: Cursor, parentIndent: number): string {
  const isFolded = cursor.text[cursor.at++] === '>';
  const indicators = cursor.take(BLOCK_INDICATORS);
  const digit = indicators.replace(/[+-]/, '');
  if (digit === '0') cursor.fail('found an indentation indicator equal to 0');
  cursor.finishLine();

  let indent = digit ? Math.max(parentIndent, 0) + Number(digit) : Infinity;
  let widest = 1;
  function takeMargin(): string {
    for (let breaks = ''; ; breaks += cursor.takeBreak()) {
      while (cursor.code() === SPACE && cursor.column < indent) cursor.at++;
      widest = Math.max(widest, cursor.column);
      if (cursor.code() === TAB && cursor.column < indent)
        cursor.fail('found a tab character where an indentation space is expected');
      if (!isBreak(cursor.code())) return breaks;
    }
  }
  let emptyLines = takeMargin();
  if (!digit) indent = Math.max(widest, parentIndent + 1);

  const parts = new Parts();
  let lastBreak = '';
  let wasIndented = false;
  while (cursor.column === indent && cursor.code() !== END) {
    const isIndented = isBlank(cursor.code());
    parts.push(isFolded && !wasIndented && !isIndented ? fold(lastBreak, emptyLines) : lastBreak + emptyLines);
    parts.push(cursor.takeRestOfLine());
    wasIndented = isIndented;
    lastBreak = cursor.takeBreak();
    emptyLines = takeMargin();
  }
  const text = parts.text;
  if (indicators.includes('-')) return text;
  return text + lastBreak + (indicators.includes('+') ? emptyLines : '');
}
