import { expect, onTestFinished, test, vi } from 'vitest';
import { Deadlines } from './deadlines.ts';

test('each item expires at its own deadline unless it was removed, with one timer for all', () => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const expired = [];
  const deadlines = new Deadlines(({ deadline }) => expired.push([deadline, Date.now()]));
  const items = [60_000, 300, 100, 5000, 200].map((deadline) => ({ deadline, slot: -1 }));
  for (const item of items) deadlines.add(item);
  for (const index of [1, 1, 4]) deadlines.remove(items[index]);
  expect(vi.getTimerCount()).toBe(1);

  vi.runAllTimers();
  expect(expired).toEqual([100, 5000, 60_000].map((time) => [time, time]));
  expect(deadlines.size).toBe(0);
});
