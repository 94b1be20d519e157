import { expect, test } from 'vitest';
import { isTimeZone, timeZoneProblem } from './time-zone.ts';

test('knows current names and their aliases', () => {
  const aliases = ['UTC', 'Etc/GMT+5', 'Asia/Kolkata', 'US/Pacific', 'NZ-CHAT', 'EST5EDT', 'Australia/ACT', 'Zulu'];
  expect([...Intl.supportedValuesOf('timeZone'), ...aliases].filter((name) => !isTimeZone(name))).toEqual([]);
});

test.each([
  '',
  'utc',
  'Utc',
  'europe/paris',
  'US/PACIFIC',
  'PST',
  'Pst',
  'ACT',
  '+01:00',
  'SystemV/EST5',
  'Europe',
  'US/Pacific-New',
])('refuses %j, as Go does', (name) => expect(isTimeZone(name)).toBe(false));

test.each([
  ['Factory', undefined],
  ['America', 'is a directory'],
  ['Europe/Paris/x', 'not a directory'],
  ['../x', 'time: invalid location name'],
  ['Nowhere/Town', 'unknown time zone Nowhere/Town'],
])('the problem with %s is %s', (name, problem) => expect(timeZoneProblem(name)).toBe(problem));
