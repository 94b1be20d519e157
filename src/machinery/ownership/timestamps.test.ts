import { expect, it } from 'vitest';
import { withoutIdleTimestamps } from './timestamps.ts';

const object = (value, time, manager = 'a') => ({ metadata: { managedFields: [{ manager, time }] }, value });

it('takes back a time that is the only change', () => {
  expect(withoutIdleTimestamps(object(1, 'then'), object(1, 'now'))).toEqual(object(1, 'then'));
});

it.each([object(2, 'now'), object(1, 'now', 'b')])('keeps the time of %j', (next) => {
  expect(withoutIdleTimestamps(object(1, 'then'), next)).toBe(next);
});
