import { expect, test } from 'vitest';
import { parseSchedule } from './schedule.ts';

test.each([
  ['*/15 * * * *', '', '2025-03-01T10:07:30Z', '2025-03-01T10:00:00Z', '2025-03-01T10:15:00Z'],
  ['30 9 * * mon-fri', '', '2025-03-01T10:00:00Z', '2025-02-28T09:30:00Z', '2025-03-03T09:30:00Z'],
  // With both kinds of day, either will do.
  ['0 0 13 * fri', '', '2025-03-08T00:00:00Z', '2025-03-07T00:00:00Z', '2025-03-13T00:00:00Z'],
  ['0 0 29 2 *', '', '2025-03-01T00:00:00Z', '2024-02-29T00:00:00Z', '2028-02-29T00:00:00Z'],
  ['@daily', 'Asia/Kolkata', '2025-03-01T10:00:00Z', '2025-02-28T18:30:00Z', '2025-03-01T18:30:00Z'],
  ['TZ=America/New_York 0 0 * * mon', '', '2025-03-09T05:00:00Z', '2025-03-03T05:00:00Z', '2025-03-10T04:00:00Z'],
  // The clocks skip this time on 30 March.
  ['30 2 * * *', 'Europe/Berlin', '2025-03-29T12:00:00Z', '2025-03-29T01:30:00Z', '2025-03-31T00:30:00Z'],
])('%s in %j, at %s', (text, zone, at, last, next) => {
  const schedule = parseSchedule(text, zone);
  expect([schedule.last(0, Date.parse(at)), schedule.next(Date.parse(at))]).toEqual([
    Date.parse(last),
    Date.parse(next),
  ]);
  expect(schedule.last(Date.parse(last), Date.parse(at))).toBeUndefined();
});

test('an interval counts from the last time, and a date that never comes has no time', () => {
  const schedule = parseSchedule('@every 90s');
  expect([schedule.last(1000, 200_000), schedule.last(1000, 90_000), schedule.next(1000)]).toEqual([
    181_000,
    undefined,
    91_000,
  ]);
  expect(parseSchedule('0 0 30 2 *').next(0)).toBe(Infinity);
  expect(parseSchedule('soon')).toBeUndefined();
});
