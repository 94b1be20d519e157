import { RESERVED_WORDS } from '../syntax/parser.ts';

const SPELLED: Readonly<Record<string, string>> = { __: 'underscores', '.': 'dot', '-': 'dash', '/': 'slash' };
const SYMBOLS: Readonly<Record<string, string>> = { underscores: '__', dot: '.', dash: '-', slash: '/' };

/** The name by which expressions know a property, if they can: `a-b` is `a__dash__b`, and `if` is `__if__`. */
export function escapeName(property: string): string | undefined {
  if (RESERVED_WORDS.has(property)) return `__${property}__`;
  if (!/^(?!\d)[\w./-]+$/.test(property)) return undefined;
  return property.replace(/__|[./-]/g, (symbol) => `__${SPELLED[symbol]}__`);
}

export function unescapeName(name: string): string {
  if (!name.includes('__')) return name;
  const word = name.slice(2, -2);
  if (RESERVED_WORDS.has(word) && name === `__${word}__`) return word;
  return name.replace(/__(underscores|dot|dash|slash)__/g, (_, spelled: string) => SYMBOLS[spelled] ?? '');
}
