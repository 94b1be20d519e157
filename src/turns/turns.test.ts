import { expect, test } from 'vitest';
import { GROUP_BUDGET_MS, MAX_GROUP, Share, TURN_BUDGET_MS, Turns } from './turns.ts';

/** A thread whose clock moves only when work says so, and whose loop turns only when the test does. */
function fakeThread() {
  const clock = { now: 0, idle: 0 };
  let due = [];
  const settling = [];
  const turns = new Turns({
    now: () => clock.now,
    idleMs: () => clock.idle,
    nextTurn: (work) => due.push(work),
    whenSettled: (work) => settling.push(work),
  });
  async function turn() {
    const works = due;
    due = [];
    for (const work of works) work();
    while (settling.length > 0) {
      await new Promise(setImmediate);
      groups.push(done.slice(groups.flat().length));
      settling.shift()();
    }
  }
  const done = [];
  const groups = [];
  /** Queues `count` slices of `cost` milliseconds. */
  function work(share, flow, count, cost, isShort = false) {
    for (let index = 0; index < count; index++)
      void turns.wait({ share, flow }, isShort).then(() => {
        clock.now += cost;
        done.push(flow);
      });
  }
  return { clock, turns, turn, work, done, groups, count: (flow) => done.filter((each) => each === flow).length };
}

const share = (weight) => new Share(weight);

test('work starts at once until the budget is used, and again after the thread has rested', () => {
  const { clock, turns } = fakeThread();
  expect(turns.hasTime(0)).toBe(true);
  expect(turns.hasTime(TURN_BUDGET_MS - 0.1)).toBe(true);
  expect(turns.hasTime(TURN_BUDGET_MS)).toBe(false);
  clock.idle++;
  expect(turns.hasTime(TURN_BUDGET_MS)).toBe(true);
});

test('a turn ends with its budget, and newcomers then wait too', async () => {
  const { clock, turns, turn, work, done } = fakeThread();
  work(share(1), 'a', 10, TURN_BUDGET_MS / 2);
  await turn();
  expect(done).toHaveLength(2);
  expect(turns.hasTime(clock.now)).toBe(false);
  for (let index = 0; index < 4; index++) await turn();
  expect(done).toHaveLength(10);
  expect(turns.hasTime(clock.now)).toBe(true);
});

test('work that is left for after the turn counts against its budget', async () => {
  const { turns, turn } = fakeThread();
  const level = share(1);
  let slices = 0;
  for (let index = 0; index < 10; index++)
    void turns.wait({ share: level, flow: 'a' }).then(() => {
      slices++;
      turns.spend(TURN_BUDGET_MS / 2);
    });
  await turn();
  expect([slices, level.used]).toEqual([2, TURN_BUDGET_MS]);
});

test('levels get time, not slices, by their shares', async () => {
  const { turn, work, count } = fakeThread();
  work(share(30), 'cheap', 1000, 0.5);
  work(share(10), 'costly', 1000, 2);
  while (count('costly') < 20) await turn();
  expect((count('cheap') * 0.5) / (count('costly') * 2)).toBeCloseTo(3, 0);
});

test('the flows of a level take turns', async () => {
  const { turn, work, done } = fakeThread();
  const level = share(1);
  work(level, 'flood', 5, 0);
  work(level, 'light', 2, 0);
  await turn();
  expect(done).toEqual(['flood', 'light', 'flood', 'light', 'flood', 'flood', 'flood']);
});

test('a level that was quiet goes next, but has saved nothing up', async () => {
  const { turn, work, done, count } = fakeThread();
  work(share(1), 'busy', 200, 1);
  while (done.length < 60) await turn();
  done.length = 0;
  work(share(1), 'quiet', 200, 1);
  while (done.length < 20) await turn();
  expect(done[0]).toBe('quiet');
  expect(Math.abs(count('quiet') - count('busy'))).toBeLessThanOrEqual(2);
});

test('short work starts in groups, which grow while they fit their budget', async () => {
  const { turn, work, done, groups } = fakeThread();
  work(share(1), 'a', 15 + 2 * MAX_GROUP, GROUP_BUDGET_MS / 64, true);
  while (done.length < 15 + 2 * MAX_GROUP) await turn();
  expect(groups.map(({ length }) => length)).toEqual([1, 2, 4, 8, MAX_GROUP, MAX_GROUP]);
});

test('after a group that overran, work goes singly, and its level has paid for each piece', async () => {
  const { turn, work, done, groups } = fakeThread();
  const level = Object.assign(share(1), { groupSize: 4 });
  work(level, 'a', 6, GROUP_BUDGET_MS, true);
  while (done.length < 6) await turn();
  expect(groups.map(({ length }) => length)).toEqual([4, 1, 1]);
  expect(level.used).toBe(6 * GROUP_BUDGET_MS);
});

test('a group takes from the flows in turn, and long work is in none', async () => {
  const { turn, work, groups } = fakeThread();
  const level = Object.assign(share(1), { groupSize: MAX_GROUP });
  work(level, 'a', 3, 0, true);
  work(level, 'b', 2, 0, true);
  work(level, 'lists', 2, 0);
  await turn();
  expect(groups).toEqual([['a', 'b'], ['lists'], ['a', 'b'], ['lists'], ['a']]);
});

test('the flows of a level get time, not slices', async () => {
  const { turn, work, count } = fakeThread();
  const level = share(1);
  work(level, 'costly', 10, 20 * GROUP_BUDGET_MS);
  work(level, 'cheap', 1000, GROUP_BUDGET_MS);
  while (count('costly') < 5) await turn();
  expect(count('cheap')).toBe(4 * 20);
});

test('a level pays in full for a long slice', async () => {
  const { turn, work, count } = fakeThread();
  work(share(1), 'costly', 10, 200);
  work(share(1), 'cheap', 1000, 2);
  while (count('costly') < 3) await turn();
  expect(count('cheap')).toBeGreaterThanOrEqual(200);
});

test('work that started at once and overran the turn is owed by its flow', async () => {
  const { clock, turns, turn, work, done } = fakeThread();
  const level = share(1);
  turns.hasTime(0, { share: level, flow: 'costly' });
  clock.now = 4 * GROUP_BUDGET_MS;
  expect(turns.hasTime(clock.now, { share: level, flow: 'cheap' })).toBe(false);
  work(level, 'costly', 1, 0);
  work(level, 'cheap', 5, 0);
  await turn();
  expect(done.indexOf('costly')).toBe(3);
});
