import { expect, test } from 'vitest';
import { boolean, duration, integer, list, parseFlags, repeated, text } from './pflag.ts';

const TABLE = {
  'a-name': text(''),
  on: boolean('', 'false'),
  port: { ...integer(1, 99)('', '7'), shorthand: 'p' },
  wait: duration(''),
  modes: list('', 'x'),
  files: repeated(''),
};

test.each([
  [[], { on: false, port: 7, modes: ['x'] }],
  [['--a-name', '--on'], { 'a-name': '--on', on: false }],
  [['--a_name=a=b', '--on', '-p9'], { 'a-name': 'a=b', on: true, port: 9 }],
  [['--on=F', '-p', '1', '--port=2', '--wait=1m30s'], { on: false, port: 2, wait: 90_000 }],
  [
    ['--modes=a,"b,""c"', '--modes', 'd', '--files=a,b', '--files=c'],
    { modes: ['a', 'b,"c', 'd'], files: ['a,b', 'c'] },
  ],
  [['--modes='], { modes: [] }],
])('reads %j', (args, values) => expect(parseFlags(TABLE, args)).toMatchObject(values));

test.each([
  [['--nope=1'], 'unknown flag: --nope'],
  [['--constructor'], 'unknown flag: --constructor'],
  [['--port'], 'flag needs an argument: --port'],
  [['--port=100'], 'invalid argument "100" for "--port" flag: it must be a whole number from 1 to 99'],
  [['--on', 'false'], 'unexpected argument "false"'],
  [['--wait=5'], 'missing unit'],
])('refuses %j', (args, why) => expect(() => parseFlags(TABLE, args)).toThrow(why));
