import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { ExactParser } from './exact-parser.ts';
import { parseJson, parseOwnJson } from './parse.ts';
import { indenter, stringify } from './stringify.ts';

test('integers past 2^53 are exact', () => {
  const text = '{"a":9007199254740993,"b":[-9223372036854775808]}';
  expect(parseJson(text).value).toEqual({ a: 9007199254740993n, b: [-(2n ** 63n)] });
  expect(stringify(parseOwnJson(text))).toBe(text);
});

test('a repeated key is reported with its path', () => {
  const text = '{"a":[{"b":{"x":1},"b":{"y":2}}]}';
  expect(parseJson(text)).toEqual({ value: { a: [{ b: { y: 2 } }] }, duplicates: ['duplicate field "a[0].b"'] });
});

test('half a surrogate pair is replaced, and __proto__ is a key', () => {
  const { value } = parseJson('{"__proto__":"a\\ud800"}');
  expect(Object.entries(value)).toEqual([['__proto__', 'a\ufffd']]);
});

test.each([
  ['{"a":', 'unexpected end of JSON input'],
  ['{"a":1}x', "invalid character 'x' after top-level value"],
  ['\ufeff{}', "invalid character 'ï' looking for beginning of value"],
  ['[1e999]', 'cannot unmarshal number 1e999'],
  [`${'['.repeat(1001)}${']'.repeat(1001)}`, 'exceeded max depth'],
])('%.12s is refused', (text, why) => expect(() => parseJson(text)).toThrow(why));

test('keys are sorted as text, and text is escaped as Go does', () => {
  expect(stringify({ 9: '<', 10: '\u2028', b: undefined })).toBe('{"10":"\\u2028","9":"\\u003c"}');
});

const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)));

test('the exact parser accepts and refuses what JSON.parse does', () => {
  const damaged = fc
    .tuple(json, fc.nat(), fc.constantFrom('', '"', ',', '}', '\\', '0', '-', 'e', ' '))
    .map(([value, at, inserted]) => {
      const text = JSON.stringify(value);
      return text.slice(0, at % text.length) + inserted + text.slice((at % text.length) + (at % 2));
    });
  const accepts = (parse) => {
    try {
      parse();
      return true;
    } catch {
      return false;
    }
  };
  fc.assert(
    fc.property(
      damaged,
      (text) => accepts(() => new ExactParser(text, { typed: true }).parse()) === accepts(() => JSON.parse(text)),
    ),
    seeded(2000),
  );
});

test('what is written is read back, indented or not', () => {
  fc.assert(
    fc.property(json, (value) => {
      expect(JSON.parse(stringify(value))).toEqual(value);
      expect(JSON.parse(indenter()(stringify(value)))).toEqual(value);
    }),
    seeded(300),
  );
});
