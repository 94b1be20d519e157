import { expect, test } from 'vitest';
import { inTurns, MAX_UNFINISHED } from './in-turns.ts';
import { Pace } from './pace.ts';
import { Share } from './turns.ts';

/** Its turn is over at every stop. */
class Hurried extends Pace {
  override hasTime = () => false;
}

const contextOf = (share: Share, flow: string, throwIfCancelled = () => {}) => ({
  pace: new Hurried(share, flow),
  throwIfCancelled,
});

function* work(name: string, count: number, log: string[]) {
  for (let step = 0; step < count; step++) {
    if (step > 0) yield;
    log.push(name);
  }
  return name;
}

test('work that does not stop makes no promise', () => {
  expect(inTurns(contextOf(new Share(), 'a'), work('a', 1, []))).toBe('a');
});

test('two flows take their steps in turn', async () => {
  const [share, log] = [new Share(), []];
  await Promise.all(['a', 'b'].map((name) => inTurns(contextOf(share, name), work(name, 3, log))));
  expect(log.join('')).toBe('ababab');
});

test('cancelled work takes no further step, and gives up its place', async () => {
  const [share, log] = [new Share(), []];
  const context = contextOf(share, 'a', () => {
    if (log.length === 3) throw new Error('cancelled');
  });
  await expect(inTurns(context, work('a', 10, log))).rejects.toThrow('cancelled');
  expect([log.length, share.unfinished]).toEqual([3, 0]);
});

test('only a few pieces of work are past their first step at once, and all of them finish', async () => {
  const [share, log] = [new Share(), []];
  const names = Array.from({ length: 3 * MAX_UNFINISHED }, (_, index) => `flow ${index}`);
  expect(await Promise.all(names.map((name) => inTurns(contextOf(share, name), work(name, 6, log))))).toEqual(names);
  const later = log.slice(names.length);
  const underWay = (at: number) => names.filter((name) => later.indexOf(name) <= at && at <= later.lastIndexOf(name));
  expect(Math.max(...later.map((_, at) => underWay(at).length))).toBe(MAX_UNFINISHED);
});
