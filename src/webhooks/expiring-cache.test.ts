import { expect, onTestFinished, test, vi } from 'vitest';
import { ExpiringCache } from './expiring-cache.ts';

test('a value is forgotten when its time is up', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const cache = new ExpiringCache();
  cache.set('a', [1], 1000);
  vi.advanceTimersByTime(999);
  expect(cache.get('a')).toEqual([1]);
  vi.advanceTimersByTime(1);
  expect(cache.get('a')).toBeUndefined();
});

test('the oldest value makes room', () => {
  const cache = new ExpiringCache();
  for (let index = 0; index <= 8192; index++) cache.set(String(index), [index], Infinity);
  expect(['0', '1', '8192'].map((key) => cache.get(key))).toEqual([undefined, [1], [8192]]);
});
