import { expect, test } from 'vitest';
import { canonicalTime, formatDuration, parseDuration } from './time.ts';

test.each([
  ['2020-02-29T23:30:00.999+02:00', false, '2020-02-29T21:30:00Z'],
  ['2020-01-01T00:00:00.000001-00:30', true, '2020-01-01T00:30:00.000001Z'],
  ['0001-01-01T00:00:00Z', false, null],
  ['0099-12-31T00:00:00Z', false, '0099-12-31T00:00:00Z'],
])('%s is stored in UTC', (text, micro, canonical) => expect(canonicalTime(text, micro)).toBe(canonical));

test.each([
  ['2021-02-29T00:00:00Z', false, 'day out of range'],
  ['2020-01-01', false, 'cannot parse "" as "T"'],
  ['2020-01-01T00:00:00Zx', false, 'extra text: "x"'],
  ['2020-01-01T00:00:00Z', true, 'cannot parse "Z" as ".000000"'],
  ['9999-12-31T23:59:59-01:00', false, 'year outside of range'],
  ['2020-13-01', false, 'month out of range'],
  ['2020-01-02T25:04', false, 'hour out of range'],
])('%s is refused', (text, micro, why) => expect(() => canonicalTime(text, micro)).toThrow(why));

test.each([
  ['90m', '1h30m0s'],
  ['1.5s', '1.5s'],
  ['10s', '10s'],
  ['-1500us', '-1.5ms'],
  ['0', '0s'],
])('the duration %s is written %s', (text, canonical) => expect(formatDuration(parseDuration(text))).toBe(canonical));

test.each(['', '5', 'soon', '1d', '9999999h'])('the duration "%s" is refused', (text) =>
  expect(() => parseDuration(text)).toThrow('time: '),
);
