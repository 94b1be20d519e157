// The unified diff with which kube-apiserver shows a change that it refuses.

import { indenter } from '../json/stringify.ts';
import type { Json } from '../json/value.ts';
import { Splitter } from '../steps/splitter.ts';
import type { Verbatim } from './check.ts';

const CONTEXT = 3;
/** Matching is worse than linear. After this many steps, what is left is shown as replaced. */
const MAX_STEPS = 500_000;
/** A value can become ten lines, and they are compared in one step. */
const MAX_VALUES = 5000;

/** From `a` and `b`, the two sides have `size` equal lines. */
type Match = { a: number; b: number; size: number };

/** With one space a level. */
const linesOf = ({ text }: Verbatim): string[] =>
  indenter()(text)
    .replace(/\n( +)/g, (_, spaces: string) => `\n${spaces.slice(spaces.length / 2)}`)
    .split('\n');

/** Ratcliff and Obershelp's method: the longest run of equal lines, then the same on either side of it. */
function findMatches(left: readonly string[], right: readonly string[]): Match[] {
  const places = new Map<string | undefined, number[]>();
  for (const [index, line] of right.entries()) {
    if (!places.get(line)?.push(index)) places.set(line, [index]);
  }
  // In a long text, lines as common as a closing brace only extend a run.
  if (right.length >= 200) {
    for (const [line, { length }] of places) if (length > Math.floor(right.length / 100) + 1) places.delete(line);
  }

  let steps = 0;
  function longest(aFrom: number, aTo: number, bFrom: number, bTo: number): Match {
    let [a, b, size] = [aFrom, bFrom, 0];
    let runs = new Map<number, number>();
    for (let i = aFrom; i < aTo && steps++ < MAX_STEPS; i++) {
      const extended = new Map<number, number>();
      for (const j of places.get(left[i]) ?? []) {
        steps++;
        if (j < bFrom || j >= bTo) continue;
        const run = (runs.get(j - 1) ?? 0) + 1;
        extended.set(j, run);
        if (run > size) [a, b, size] = [i - run + 1, j - run + 1, run];
      }
      runs = extended;
    }
    while (a > aFrom && b > bFrom && left[a - 1] === right[b - 1]) [a, b, size] = [a - 1, b - 1, size + 1];
    while (a + size < aTo && b + size < bTo && left[a + size] === right[b + size]) size++;
    return { a, b, size };
  }

  const matches: Match[] = [];
  const spans: [number, number, number, number][] = [[0, left.length, 0, right.length]];
  for (const [aFrom, aTo, bFrom, bTo] of spans) {
    const { a, b, size } = longest(aFrom, aTo, bFrom, bTo);
    if (size === 0) continue;
    matches.push({ a, b, size });
    spans.push([aFrom, a, bFrom, b], [a + size, aTo, b + size, bTo]);
  }
  return matches.sort((one, other) => one.a - other.a);
}

const showRange = (from: number, count: number): string =>
  count === 1 ? `${from + 1}` : `${count === 0 ? from : from + 1},${count}`;

/** `show` writes a value as JSON, as `internalForm` does. */
export function valueDiff<T>(before: T, after: T, show: (value: T) => Verbatim): string {
  const isTooLarge = [before, after].some((value) => new Splitter(MAX_VALUES).isLarge(value as Json));
  return isTooLarge
    ? '(the values are too large for their difference to be shown)'
    : jsonDiff(show(before), show(after));
}

/** Takes two JSON texts, such as `internalForm` gives. */
export function jsonDiff(before: Verbatim, after: Verbatim): string {
  const [left, right] = [linesOf(before), linesOf(after)];
  const hunks: { a: number; b: number; lines: string[] }[] = [];
  let previous: Match = { a: 0, b: 0, size: 0 };
  const add = (mark: string, side: string[], from: number, to: number): void => {
    for (const line of side.slice(from, to)) hunks.at(-1)?.lines.push(mark + line);
  };
  let shownUpTo = -1;
  for (const match of [...findMatches(left, right), { a: left.length, b: right.length, size: 0 }]) {
    const [a, b] = [previous.a + previous.size, previous.b + previous.size];
    previous = match;
    if (a === match.a && b === match.b) continue;
    const start = Math.max(a - CONTEXT, 0);
    if (start > shownUpTo) hunks.push({ a: start, b: b - (a - start), lines: [] });
    add(' ', left, Math.max(start, shownUpTo), a);
    add('-', left, a, match.a);
    add('+', right, b, match.b);
    shownUpTo = match.a + Math.min(match.size, CONTEXT);
    add(' ', left, match.a, shownUpTo);
  }
  return hunks
    .map(({ a, b, lines }) => {
      const without = (mark: string): number => lines.filter((line) => !line.startsWith(mark)).length;
      return `@@ -${showRange(a, without('+'))} +${showRange(b, without('-'))} @@\n${lines.join('\n')}\n`;
    })
    .join('');
}
