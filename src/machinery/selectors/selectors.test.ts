import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { parseFieldSelector } from './fields.ts';
import { formatSelector, satisfiesAll, selects } from './labels.ts';
import { parseLabelSelector } from './parse-labels.ts';

const LABELS = { tier: 'web', rank: '5', empty: '' };

test.each([
  ['', true],
  ['tier=web,rank==5', true],
  ['tier!=web', false],
  ['absent!=web', true],
  ['empty=', true],
  ['empty in (a,)', true],
  ['tier notin (db, cache),!absent,rank', true],
  ['rank>4,rank<6', true],
  ['tier>4', false],
  ['constructor', false],
])('"%s" selects: %s', (text, expected) => expect(satisfiesAll(parseLabelSelector(text), LABELS)).toBe(expected));

test.each([
  ['a in b', "found 'b' expected: '('"],
  ['=x', "found '=', expected: !, identifier, or 'end of string'"],
  ['a=b c', "found 'c', expected: ',' or 'end of string'"],
  ['a,', "expected: identifier after ','"],
  ['a>b', 'the value must be an integer'],
  ['a=-', 'a valid label must be'],
])('"%s" is refused', (text, why) => expect(() => parseLabelSelector(text)).toThrow(why));

test('a selector means the same as an object and as text', () => {
  const [key, value] = [fc.constantFrom('a', 'b', 'in', 'x.io/c'), fc.constantFrom('', '1', 'notin')];
  const expression = fc.oneof(
    fc.record({
      key,
      operator: fc.constantFrom('In', 'NotIn'),
      values: fc.uniqueArray(value, { minLength: 1, maxLength: 3 }),
    }),
    fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  );
  const selector = fc.record({
    matchLabels: fc.dictionary(key, value, { maxKeys: 1 }),
    matchExpressions: fc.array(expression, { maxLength: 2 }),
  });
  fc.assert(
    fc.property(
      selector,
      fc.dictionary(key, value),
      (each, labels) => satisfiesAll(parseLabelSelector(formatSelector(each)), labels) === selects(each, labels),
    ),
    seeded(1000),
  );
});

test('a field selector has three operators and three escapes', () => {
  expect(parseFieldSelector('b!=1,a==x\\,y\\=\\\\,c=')).toEqual([
    { field: 'a', value: 'x,y=\\', negated: false },
    { field: 'b', value: '1', negated: true },
    { field: 'c', value: '', negated: false },
  ]);
  for (const text of ['a', 'a=b=c', 'a=\\n']) expect(() => parseFieldSelector(text)).toThrow('invalid');
});
