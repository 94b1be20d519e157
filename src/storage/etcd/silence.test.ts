import { expect, onTestFinished, test, vi } from 'vitest';
import { Silence } from './silence.ts';

/** Each round is how many calls are sent together, and how long they take. */
function after(...rounds) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const silence = new Silence();
  for (const [calls, ms] of rounds) {
    const sentAt = performance.now();
    vi.advanceTimersByTime(ms);
    for (let call = 0; call < calls; call++) silence.noteAnswer(sentAt);
  }
  return silence.couldHideRestore;
}

test('an answer that was long on its way does not show that etcd was there meanwhile', () => {
  expect([after([1, 10]), after([1, 10], [1, 900])]).toEqual([false, true]);
});

test('only an etcd that is slow again and again gets more time', () => {
  expect([after([1, 10], [5, 900]), after([1, 900], [1, 900], [1, 900])]).toEqual([true, false]);
});
