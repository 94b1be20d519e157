import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../test/support/property.ts';
import { PriorityLevel } from './priority-level.ts';
import { dealHand } from './shuffle-shard.ts';

const limited = (queuing) => ({
  metadata: {},
  spec: { type: 'Limited', limited: { nominalConcurrencyShares: 1, limitResponse: { queuing } } },
});

/** A level whose seats are all taken. */
function fullLevel(seats, queuing = { queues: 64, handSize: 2, queueLengthLimit: 50 }) {
  const level = new PriorityLevel('test');
  level.configure(limited(queuing), seats);
  level.trySeat(seats);
  const seated = [];
  const join = (flow, width = 1) => {
    const waiter = { flow, seats: width, queue: undefined, onSeated: () => seated.push(waiter) };
    return level.enqueue(waiter) && waiter;
  };
  return { level, seated, join, vacate: () => level.release({ seats, queue: undefined }, 0) };
}

test("a hand has different queues, and is a flow's own for good", () => {
  fc.assert(
    fc.property(fc.string(), fc.integer({ min: 8, max: 200 }), fc.integer({ min: 1, max: 8 }), (flow, queues, size) => {
      const hand = dealHand(flow, queues, size);
      expect(new Set(hand.filter((index) => index >= 0 && index < queues)).size).toBe(size);
      expect(dealHand(flow, queues, size)).toEqual(hand);
    }),
    seeded(),
  );
  expect(new Set(Array.from({ length: 200 }, (_, flow) => dealHand(`${flow}`, 16, 2)).flat()).size).toBe(16);
});

test('a level takes back the seats that it has lent before it refuses anyone', () => {
  const { level, seated, join, vacate } = fullLevel(20);
  level.limitSeats(2);
  vacate();
  expect(Array.from({ length: 150 }, () => join('burst')).filter(Boolean)).toHaveLength(120);
  expect(seated).toHaveLength(20);
});

test('a flow fills only its own queues, and another is served long before it is through', () => {
  const { level, seated, join, vacate } = fullLevel(1);
  expect(Array.from({ length: 150 }, () => join('flood')).filter(Boolean)).toHaveLength(100);
  const light = join('light');
  vacate();
  while (seated.at(-1) !== light) level.release(seated.at(-1), 5);
  expect(seated.length).toBeLessThanOrEqual(3);
});

test('flows get equal time in seats, however long each request holds one', () => {
  const { level, seated, join, vacate } = fullLevel(1, { queues: 64, handSize: 1, queueLengthLimit: 500 });
  for (let index = 0; index < 500; index++) for (const flow of ['slow', 'quick']) join(flow);
  vacate();
  while (seated.length < 220) level.release(seated.at(-1), seated.at(-1).flow === 'slow' ? 100 : 10);
  expect(seated.filter(({ flow }) => flow === 'slow').length).toBeCloseTo(20, -0.5);
});

test('a wide request is not overtaken, and frees the way if it gives up', () => {
  const { level, seated, join } = fullLevel(4);
  level.configure(limited({ queues: 64, handSize: 2, queueLengthLimit: 50 }), 5);
  const wide = join('wide', 3);
  const narrow = join('narrow');
  expect([seated, level.trySeat(1)]).toEqual([[], false]);
  level.withdraw(wide);
  expect(seated).toEqual([narrow]);
});

test('a level without queues refuses what does not fit, but runs one request however wide', () => {
  const level = new PriorityLevel('test');
  level.configure(limited(undefined), 0);
  expect([level.trySeat(3), level.trySeat(1), level.enqueue({ flow: '', seats: 1 })]).toEqual([true, false, false]);
});

test('a level that grows or becomes exempt seats those who wait, and ends empty', () => {
  const { level, seated, join, vacate } = fullLevel(1);
  for (let index = 0; index < 5; index++) join('a');
  level.configure(limited(undefined), 3);
  expect(seated).toHaveLength(2);
  level.configure({ metadata: {}, spec: { type: 'Exempt' } }, 0);
  expect(seated).toHaveLength(5);
  vacate();
  for (const waiter of seated) level.release(waiter, 1);
  expect([level.seatsInUse, level.executing, level.waiting, level.queues.size]).toEqual([0, 0, 0, 0]);
});
