const NEEDS_ESCAPE = /["\\]|(?! )[\p{C}\p{Z}]/u;
const LETTERS = new Map(
  Object.entries({
    '\x07': 'a',
    '\b': 'b',
    '\f': 'f',
    '\n': 'n',
    '\r': 'r',
    '\t': 't',
    '\v': 'v',
    '"': '"',
    '\\': '\\',
  }),
);

function spell(code: number): string {
  const character = String.fromCodePoint(code);
  if (!NEEDS_ESCAPE.test(character)) return character;
  const [letter, width] = code < 0x80 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return `\\${LETTERS.get(character) ?? letter + code.toString(16).padStart(width, '0')}`;
}

/** That of `\U0010ffff`. */
const MAX_SPELLING = 10;

/** Quotes text as Go's `%q` does. A message can quote a whole body, and `replace` is slow for millions of matches. */
export function quote(text: string): string {
  if (!NEEDS_ESCAPE.test(text)) return `"${text}"`;
  const known: Buffer[] = [];
  const bytes = Buffer.allocUnsafe(Math.min(MAX_SPELLING * text.length, 64 << 10) + MAX_SPELLING);
  let quoted = '"';
  let length = 0;
  for (let at = 0; at < text.length; ) {
    const code = text.codePointAt(at) as number;
    at += code > 0xffff ? 2 : 1;
    const spelling = known[code] ?? Buffer.from(spell(code));
    known[code] = spelling;
    for (let index = 0; index < spelling.length; index++) bytes[length++] = spelling[index] as number;
    if (length < bytes.length - MAX_SPELLING && at < text.length) continue;
    quoted += bytes.toString('utf8', 0, length);
    length = 0;
  }
  return `${quoted}"`;
}
