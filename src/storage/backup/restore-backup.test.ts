import { expect, test } from 'vitest';
import { revisionAfterRestore } from './restore-backup.ts';

const NOW = Date.UTC(2030, 0);

test('a later restore starts beyond what an earlier one can have reached, whichever backup it is of', () => {
  const first = revisionAfterRestore(500, NOW);
  const second = revisionAfterRestore(first + 7, NOW + 1000);
  expect(second).toBeGreaterThan(first + 50_000);
  expect(revisionAfterRestore(500, NOW + 2000)).toBeGreaterThan(second + 50_000);
});

test('with a clock that is behind, revisions still jump', () => {
  expect(revisionAfterRestore(500, 0)).toBe(1_000_000_500);
});
