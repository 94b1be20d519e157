// The style in which Go's YAML writes a string, and its text in that style.
import { isTimestamp, resolvePlain } from './resolve.ts';
import { ESCAPES } from './scan-scalars.ts';

/** Where a string is written: it starts at `column`, and its later lines at `indent`. It is folded past `width`. */
export interface Layout {
  readonly column: number;
  readonly indent: number;
  readonly width: number;
}

/** Stands for the `indent` spaces before a later line, which for many lines could be more than a string can hold. */
export const MARGIN = '\0';

/** Text to Go, but a number to other readers, so Go quotes it too. */
const BASE_60 = /^[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$/;
/** To Go, that includes the tab and all characters past U+FFFF. */
const UNPRINTABLE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
export const LINE_BREAK = /[\n\r\x85\u2028\u2029]/;
const SPACE_BEFORE_BREAK = / [\n\u2028\u2029]/;
const SPACE_AFTER_BREAK = /[\u2028\u2029] /;
const NOT_PLAIN = /^(?:[ #,[\]{}&*!|>'"%@`]|[-?](?: |$)|---|\.\.\.)|:(?: |$)| #| $|[\u2028\u2029]/;
const ESCAPED = /["\\]|[^ -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/gu;
const ESCAPE_LETTERS = new Map(Object.entries(ESCAPES).map(([letter, character]) => [character, letter]));

function escapeOf(character: string): string {
  const code = character.codePointAt(0) as number;
  const [letter, digits] = code <= 0xff ? ['x', 2] : code <= 0xffff ? ['u', 4] : ['U', 8];
  return `\\${ESCAPE_LETTERS.get(character) ?? letter + code.toString(16).toUpperCase().padStart(digits, '0')}`;
}

/** Breaks the line at the first of `spaces` past the width, again and again. */
function folded(text: string, spaces: RegExp, { column, indent, width }: Layout): string {
  if (column + text.length <= width) return text;
  let lineStart = -column;
  return text.replace(spaces, (space, at: number) => {
    if (at - lineStart <= width) return space;
    // Only in double quotes can a space come next, and it needs a backslash to count.
    const backslash = text[at + 1] === ' ' ? '\\' : '';
    lineStart = at + 1 - indent - backslash.length;
    return `\n${MARGIN}${backslash}`;
  });
}

function doubleQuoted(text: string, layout: Layout): string {
  // Go escapes every character of a string that begins with a byte order mark.
  if (text.startsWith('\ufeff')) return `"${text.replace(/./gsu, escapeOf)}"`;
  return folded(`"${text.replace(ESCAPED, escapeOf)}"`, /(?<!^"| ) (?!"$)/g, layout);
}

function singleQuoted(text: string, layout: Layout): string {
  const lines = `'${text.replaceAll("'", "''")}'`.split(/(?<=[\u2028\u2029])(?![\u2028\u2029]|'$)/);
  const spaces = (index: number): RegExp =>
    new RegExp(`(?<!${index === 0 ? "^'|" : ''} ) (?! ${index === lines.length - 1 ? "|'$" : ''})`, 'g');
  return lines
    .map((line, index) => folded(line, spaces(index), index === 0 ? layout : { ...layout, column: layout.indent }))
    .join(MARGIN);
}

function literal(text: string): string {
  const indentation = /^[ \n\u2028\u2029]/.test(text) ? '2' : '';
  const chomping = !LINE_BREAK.test(text.slice(-1)) ? '-' : LINE_BREAK.test(text.at(-2) ?? '\n') ? '+' : '';
  return `|${indentation}${chomping}\n${text.replace(/^(?=.)/gm, MARGIN)}`;
}

export function encodeString(text: string, layout: Layout): string {
  if (UNPRINTABLE.test(text) || SPACE_BEFORE_BREAK.test(text)) return doubleQuoted(text, layout);
  if (text.includes('\n')) return text.endsWith(' ') ? doubleQuoted(text, layout) : literal(text);
  if (resolvePlain(text) !== text || isTimestamp(text) || BASE_60.test(text)) return doubleQuoted(text, layout);
  if (!NOT_PLAIN.test(text)) return folded(text, /(?<! ) (?! )/g, layout);
  return SPACE_AFTER_BREAK.test(text) ? doubleQuoted(text, layout) : singleQuoted(text, layout);
}
