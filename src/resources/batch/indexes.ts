// Sets of a Job's indexes, written as `1,3-5,7`.
import { quote } from '../../machinery/errors/status-error.ts';
import { parseInteger } from '../../machinery/integer.ts';

type Interval = readonly [first: number, last: number];

/** An interval, or what is wrong with the text. */
function readInterval(text: string, completions: number): Interval | string {
  const ends = text.split('-', 3);
  if (ends.length > 2)
    return `the fragment ${quote(text)} violates the requirement that an index interval can have at most two parts separated by '-'`;
  const indexes: number[] = [];
  for (const end of ends) {
    const index = parseInteger(end);
    if (typeof index === 'string') return `cannot convert string to integer for index: ${quote(end)}`;
    if (index >= completions) return `too large index: ${quote(end)}`;
    indexes.push(Number(index));
  }
  const [first = 0, last] = indexes;
  if (last !== undefined && first >= last) return `non-increasing order, previous: ${first}, current: ${last}`;
  return [first, last ?? first];
}

/** How many indexes there are, or what is wrong with the text. */
export function countIndexes(text: string, completions: number): number | string {
  let count = 0;
  let previous = -1;
  for (const part of text ? text.split(',') : []) {
    const interval = readInterval(part, completions);
    if (typeof interval === 'string') return interval;
    const [first, last] = interval;
    if (first <= previous) return `non-increasing order, previous: ${previous}, current: ${first}`;
    count += last - first + 1;
    previous = last;
  }
  return count;
}

/** The lowest index that is in both sets. Malformed intervals are passed over. */
export function firstSharedIndex(left: string, right: string, completions: number): number | undefined {
  const descending = (text: string): Interval[] =>
    text
      .split(',')
      .map((part) => readInterval(part, completions))
      .filter((each) => typeof each !== 'string')
      .reverse();
  const [lefts, rights] = [descending(left), descending(right)];
  let [a, b] = [lefts.pop(), rights.pop()];
  while (a && b) {
    if (a[1] < b[0]) a = lefts.pop();
    else if (b[1] < a[0]) b = rights.pop();
    else return Math.max(a[0], b[0]);
  }
  return undefined;
}
