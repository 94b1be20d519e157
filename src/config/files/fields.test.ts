import { expect, test } from 'vitest';
import { Fields } from './fields.ts';

test('a duration may be absent, but not null', () => {
  const fields = Fields.ofYaml('given: 2s\nempty:\n');
  expect([fields.duration('given'), fields.duration('absent')]).toEqual([2000, 0]);
  expect(() => fields.duration('empty')).toThrow('empty: is required');
});
