import { expect, test } from 'vitest';
import { jsonLogger, textLogger } from './log.ts';

test('in text, what a client sent cannot end the line', () => {
  const lines = [];
  textLogger((line) => lines.push(line)).warn('a\nb', { who: 'x"\nE0101', count: 2, absent: undefined });
  expect(lines[0]).toMatch(/^W\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ keelson:0\] "a\\nb" who="x\\"\\nE0101" count=2\n$/);
});

test('in JSON an error has no level, and a split log keeps it apart', () => {
  const [errors, others] = [[], []];
  const log = jsonLogger((line) => errors.push(JSON.parse(line)), {
    writeInfo: (line) => others.push(JSON.parse(line)),
  });
  log.info('HTTP', { resp: 200 }, 3);
  log.error('Failed', { err: 'a\nb' });
  expect(others).toEqual([{ ts: expect.any(Number), msg: 'HTTP', v: 3, resp: 200 }]);
  expect(errors).toEqual([{ ts: expect.any(Number), msg: 'Failed', err: 'a\nb' }]);
});
