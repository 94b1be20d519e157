import { expect, test } from 'vitest';
import { Check } from './check.ts';

test('a list is gone through only until no more can be reported', () => {
  const check = Check.root();
  let visited = 0;
  check.each(Array(50_000).fill(0), (_, at) => {
    visited++;
    at.required();
  });
  expect([visited, check.causes.length]).toEqual([1000, 1000]);
});

test('causes that each repeat a long key stop at 8 MiB', () => {
  const check = Check.root();
  check.item('k'.repeat(1 << 20)).each(Array(1000).fill(0), (_, at) => at.required());
  expect(check.causes).toHaveLength(8);
});
