import { expect, test } from 'vitest';
import { equalByValue } from './equal-by-value.ts';

const amounts = { kind: 'list', items: { kind: 'map', values: { kind: 'quantity' } } };
const texts = { kind: 'list', items: { kind: 'string' } };

test.each([
  [amounts, [{ a: '1Ki' }], [{ a: '1024' }], true],
  [amounts, [{ a: '1Ki' }], [{ a: '1k' }], false],
  [amounts, [{ a: '1' }], [{ a: '1', b: '1' }], false],
  [amounts, [], null, true],
  [texts, ['1Ki'], ['1024'], false],
])('case %#', (schema, left, right, expected) => {
  expect(equalByValue(schema, left, right)).toBe(expected);
});
