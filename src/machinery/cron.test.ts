import { expect, test } from 'vitest';
import { scheduleProblem } from './cron.ts';

test.each([
  '* * * * *',
  '*/5 0-23/2 1,15 JAN-dec Sun',
  '? ? ? ? ?',
  '5/10\t* * * *',
  ', * * * *',
  '+5 * * * *',
  '@daily',
  '@every 1h30m',
  'CRON_TZ=Asia/Tokyo 0 6 * * *',
  'TZ=UTC @hourly',
])('accepts %j', (schedule) => expect(scheduleProblem(schedule)).toBeUndefined());

test.each([
  ['* * * *', 'expected exactly 5 fields, found 4: [* * * *]'],
  ['60 * * * *', 'end of range (60) above maximum (59): 60'],
  ['* * 0 * *', 'beginning of range (0) below minimum (1): 0'],
  ['* * * * 7', 'end of range (7) above maximum (6): 7'],
  ['70/2 * * * *', 'beginning of range (70) beyond end of range (59): 70/2'],
  ['*/0 * * * *', 'step of range should be a positive number: */0'],
  ['*/-1 * * * *', 'negative number (-1) not allowed: -1'],
  ['1-2-3 * * * *', 'too many hyphens: 1-2-3'],
  ['1/2/3 * * * *', 'too many slashes: 1/2/3'],
  ['jan * * * *', 'failed to parse int from jan: strconv.Atoi: parsing "jan": invalid syntax'],
  [`${'9'.repeat(19)} * * * *`, 'value out of range'],
  ['@reboot', 'unrecognized descriptor: @reboot'],
  ['@every x', 'failed to parse duration @every x: time: invalid duration "x"'],
  ['TZ=No/Where @daily', 'provided bad location No/Where: unknown time zone No/Where'],
  ['TZ=UTC', 'must be followed by a schedule'],
])('refuses %j', (schedule, problem) => expect(scheduleProblem(schedule)).toContain(problem));
