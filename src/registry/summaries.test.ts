import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../test/support/property.ts';
import { fieldAt, joinFields, SharedLabels } from './summaries.ts';

test('fields come back as they were joined, whatever they hold', () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('', '1 ', '\0', '\u{10000}'));
  const holds = (values) => void expect(values.map((_, index) => fieldAt(joinFields(values), index))).toEqual(values);
  fc.assert(fc.property(fc.array(text, { minLength: 1 }), holds), seeded());
});

test('equal labels are one object, which no writer can change', () => {
  const shared = new SharedLabels();
  const given = { app: 'a' };
  const first = shared.of(given);
  given.app = 'b';
  expect(shared.of({ app: 'a' })).toBe(first);
  expect([first, shared.of(given), shared.of(undefined)]).toEqual([{ app: 'a' }, { app: 'b' }, undefined]);
});
