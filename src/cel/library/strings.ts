import {
  type Cost,
  costBySize,
  type Operand,
  SCAN,
  SCAN_AND_COPY,
  type Size,
  traversal,
  UNBOUNDED,
  upTo,
  whenStatic,
} from '../cost/model.ts';
import type { Meter } from '../run/meter.ts';
import { BOOL, INT, STRING } from '../types.ts';
import { ArrayList, itemsOf, type ListValue, listOf } from '../values/collections.ts';
import { codePointCount, offsetOfCodePoint } from '../values/text.ts';
import { CelError, display, NO_SUCH_OVERLOAD, type Result, sizeOf } from '../values/value.ts';
import { func, type Library, method } from './declaration.ts';
import { TRAVERSE } from './lists.ts';

const outOfRange = (index: bigint): CelError => new CelError(`index out of range: ${index}`);

/** A search may compare most of `part` at every place. */
const spendOnSearch = (text: string, part: string, meter: Meter): void => meter.spend((text.length * part.length) / 16);

function substring(text: string, start: bigint, end?: bigint): Result {
  const length = BigInt(codePointCount(text));
  if (end !== undefined && start > end) return new CelError(`invalid substring range. start: ${start}, end: ${end}`);
  const beyond = [start, end ?? length].find((index) => index < 0n || index > length);
  if (beyond !== undefined) return outOfRange(beyond);
  return text.slice(offsetOfCodePoint(text, Number(start)), offsetOfCodePoint(text, Number(end ?? length)));
}

function search(direction: 'indexOf' | 'lastIndexOf', text: string, part: string, from: bigint, meter: Meter): Result {
  if (part === '') return from;
  if (from < 0n) return outOfRange(from);
  if (from >= codePointCount(text)) return -1n;
  spendOnSearch(text, part, meter);
  const offset = text[direction](part, offsetOfCodePoint(text, Number(from)));
  return offset < 0 ? -1n : BigInt(codePointCount(text.slice(0, offset)));
}

/** Empty text is found only within the text, too. */
function searchWithin(...args: Parameters<typeof search>): Result {
  const [, text, part, from] = args;
  if (part !== '') return search(...args);
  return from < 0n ? outOfRange(from) : BigInt(Math.min(Number(from), codePointCount(text)));
}

function lastIndexOf(text: string, part: string, meter: Meter): Result {
  const length = codePointCount(text);
  return search('lastIndexOf', text, part, BigInt(part === '' ? length : Math.max(length - 1, 0)), meter);
}

/** At most `limit` pieces, the last with all the rest; any number if it is negative. */
function split(text: string, separator: string, limit: bigint, meter: Meter): string[] {
  if (limit === 0n) return [];
  meter.spend(text.length);
  spendOnSearch(text, separator, meter);
  const pieces = separator === '' ? [...text] : text.split(separator);
  meter.spendOnItems(pieces.length);
  if (limit > 0n && limit < pieces.length) pieces.push(pieces.splice(Number(limit) - 1).join(separator));
  return pieces;
}

function joinPieces(pieces: readonly string[], separator: string, meter: Meter): string {
  meter.spend(pieces.reduce((length, piece) => length + piece.length + separator.length, 0));
  return pieces.join(separator);
}

function replace(text: string, old: string, replacement: string, limit: bigint, meter: Meter): string {
  if (old !== '') return joinPieces(split(text, old, limit < 0n ? limit : limit + 1n, meter), replacement, meter);
  if (limit === 0n) return text;
  // Empty text is found before each character, and at the end.
  const pieces = split(text, old, limit, meter);
  const reachesEnd = limit < 0n || limit > pieces.length;
  return joinPieces(['', ...pieces, ...(reachesEnd ? [''] : [])], replacement, meter);
}

function join(list: ListValue, separator: string, meter: Meter): Result {
  const items = itemsOf(list, meter);
  if (items instanceof CelError) return items;
  const other = items.find((item) => typeof item !== 'string');
  if (other !== undefined) return new CelError(`join: invalid input: ${display(other)}`);
  return joinPieces(items as string[], separator, meter);
}

/** Unicode's white space, which is not JavaScript's. */
const SPACE = /\p{White_Space}/u;

function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (SPACE.test(text.charAt(start))) start++;
  while (end > start && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

const ESCAPED = '\x07\b\f\n\r\t\v\\"';
const ESCAPES = 'abfnrtv\\"';

function quoteText(text: string, meter: Meter): string {
  meter.spend(text.length * 4);
  return `"${text.replace(/[\p{Cc}\\"]/gu, (c) => (ESCAPED.includes(c) ? `\\${ESCAPES[ESCAPED.indexOf(c)]}` : c))}"`;
}

function replacedSize(text: Operand, old: Operand, replacement: Operand): Size {
  const grown = (size: number, found: number, put: number): number => {
    if (found === 0) return size + (size + 1) * put;
    return Math.ceil(size / found) * put;
  };
  const max = old.min > 0 && replacement.max <= old.min ? text.max : grown(text.max, old.min, replacement.max);
  const min = old.max > 0 && old.max <= replacement.min ? text.min : grown(text.min, old.max, replacement.min);
  return { min, max: Math.min(max, UNBOUNDED) };
}

function pieceCount(text: Operand, _separator: Operand, { expr }: Operand): Size {
  if (expr.kind !== 'literal' || typeof expr.value !== 'bigint') return upTo(text.max);
  return upTo(Number(BigInt.asUintN(64, expr.value)));
}

const REPLACE = costBySize((size) => traversal(size, 2), replacedSize);
const SPLIT = costBySize((size) => traversal(size, 2), pieceCount);
const QUOTE = costBySize(
  (size) => traversal(size),
  ({ min, max }) => ({ min: min + 2, max: Math.min(max * 2 + 2, UNBOUNDED) }),
);
const JOIN: Cost = {
  estimate(list, separator) {
    const itemSize = list.expr.type.kind === 'list' ? list.item.max : 0;
    const size = upTo(list.max * itemSize + Math.max(list.max - 1, 0) * separator.max);
    return { cost: traversal(size.max), size };
  },
  ofResult: (text) => traversal(sizeOf(text), 2),
};
/** Estimated by the affix, yet charged by the whole text. */
const AFFIX: Cost = { ...SCAN, estimate: (_, affix) => ({ cost: traversal(affix.max) }) };
const BY_AFFIX = costBySize((_, affix) => traversal(affix));
const CONTAINS = costBySize((text, part) => traversal(text) * traversal(part));

function contains(text: string, part: string, meter: Meter): boolean {
  spendOnSearch(text, part, meter);
  return text.includes(part);
}

const mismatch = (): CelError => NO_SUCH_OVERLOAD;
const copying = { cost: SCAN_AND_COPY };
const searching = { cost: TRAVERSE };

export const strings = (isRevised: boolean): Library => ({
  overloads: [
    method('contains', [STRING, STRING], BOOL, contains, { cost: CONTAINS, mismatch }),
    method('startsWith', [STRING, STRING], BOOL, (text, part) => text.startsWith(part), {
      cost: isRevised ? BY_AFFIX : AFFIX,
      mismatch,
    }),
    method('endsWith', [STRING, STRING], BOOL, (text, part) => text.endsWith(part), {
      cost: isRevised ? BY_AFFIX : AFFIX,
      mismatch,
    }),
    method('charAt', [STRING, INT], STRING, (text, index) =>
      substring(text, index, index < codePointCount(text) ? index + 1n : undefined),
    ),
    method(
      'indexOf',
      [STRING, STRING],
      INT,
      (text, part, meter) => search('indexOf', text, part, 0n, meter),
      searching,
    ),
    method(
      'indexOf',
      [STRING, STRING, INT],
      INT,
      (...args) => (isRevised ? searchWithin : search)('indexOf', ...args),
      searching,
    ),
    method('lastIndexOf', [STRING, STRING], INT, lastIndexOf, searching),
    method(
      'lastIndexOf',
      [STRING, STRING, INT],
      INT,
      (...args) => (isRevised ? searchWithin : search)('lastIndexOf', ...args),
      searching,
    ),
    method('lowerAscii', [STRING], STRING, (text) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()), copying),
    method('upperAscii', [STRING], STRING, (text) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()), copying),
    method('trim', [STRING], STRING, trim, copying),
    method('substring', [STRING, INT], STRING, (text, start) => substring(text, start), copying),
    method('substring', [STRING, INT, INT], STRING, (text, start, end) => substring(text, start, end), copying),
    method('replace', [STRING, STRING, STRING], STRING, (a, b, c, meter) => replace(a, b, c, -1n, meter), {
      cost: REPLACE,
    }),
    method('replace', [STRING, STRING, STRING, INT], STRING, replace, { cost: REPLACE }),
    method('split', [STRING, STRING], listOf(STRING), (a, b, meter) => new ArrayList(split(a, b, -1n, meter)), {
      cost: SPLIT,
    }),
    method('split', [STRING, STRING, INT], listOf(STRING), (...args) => new ArrayList(split(...args)), { cost: SPLIT }),
    method('join', [listOf(STRING)], STRING, (list, meter) => join(list, '', meter), { cost: JOIN }),
    method('join', [listOf(STRING), STRING], STRING, join, { cost: JOIN }),
    func('strings.quote', [STRING], STRING, quoteText, { cost: whenStatic(QUOTE) }),
  ],
});
