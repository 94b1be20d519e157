import { expect, test } from 'vitest';
import { Demand, seatLimits } from './lending.ts';

const level = (nominal, lower, upper, highest = 0, isExempt = false) => ({
  isExempt,
  bounds: { nominal, lower, upper },
  demand: { highest, smoothed: highest },
});

test.each([
  ['a busy level gets what an idle one may lend', [level(50, 10, 150, 500), level(50, 20, 150)], [80, 20]],
  ['but no more than it may borrow', [level(50, 10, 60, 500), level(50, 20, 150)], [60, 40]],
  ['a lender gets its own back', [level(50, 10, 150, 500), level(50, 20, 150, 50)], [50, 50]],
  ['two borrowers share by their demand', [level(10, 0, 99, 90), level(10, 0, 99, 30), level(60, 0, 99)], [60, 20, 0]],
  ['exempt requests take from what could be lent', [level(0, 0, 0, 30, true), level(100, 40, 200, 100)], [30, 70]],
  ['but never more than that', [level(0, 0, 0, 90, true), level(100, 40, 200, 100)], [90, 40]],
])('%s', (_, levels, limits) => expect(seatLimits(levels)).toEqual(limits));

test('demand is its mean plus its deviation, and then fades slowly', () => {
  const demand = new Demand(0);
  demand.add(10, 0);
  demand.add(-10, 5);
  demand.endInterval(10);
  expect([demand.highest, demand.smoothed]).toEqual([10, 10]);
  demand.endInterval(20);
  expect([demand.highest, demand.smoothed]).toEqual([0, 9.77]);
});
