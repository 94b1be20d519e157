import { expect, test } from 'vitest';
import { decodeYaml } from './decode.ts';
import { encodeYaml } from './encode.ts';

const words = (count) => Array(count).fill('word').join(' ');

test.each([
  ['plain text', 'plain text'],
  ['', '""'],
  ['yes', '"yes"'],
  ['1:30', '"1:30"'],
  ['2020-01-01', '"2020-01-01"'],
  ['2020-13-01', '2020-13-01'],
  ['<<', '<<'],
  ["a: 'b'", "'a: ''b'''"],
  ['a\u2028b', "'a\u2028  b'"],
  ['a\tb😀', '"a\\tb\\U0001F600"'],
  ['a\x7f\x85', '"a\\x7F\\N"'],
  ['\ufeffa', '"\\uFEFF\\x61"'],
  ['a \nb', '"a \\nb"'],
  ['a\nb', '|-\n  a\n  b'],
  [' a\n\n', '|2+\n   a\n'],
  [words(20), `${words(16)}\n  ${words(4)}`],
  [`\t${'x'.repeat(80)}  y`, `"\\t${'x'.repeat(80)}\n  \\ y"`],
  [1234567.5, '1.2345675e+06'],
  [9007199254740993n, '9007199254740993'],
])('writes %o as Go does', (value, text) => {
  expect(encodeYaml({ k: value })).toBe(`k: ${text}\n`);
  expect(decodeYaml(`k: ${text}\n`).value).toEqual({ k: value });
});

test('lays out collections, and orders keys by the numbers in them', () => {
  const long = 'k'.repeat(129);
  expect(encodeYaml({ a10: [[1, 2], { b: {}, c: [] }], a2: { _: null }, [long]: { d: 1 }, gone: undefined })).toBe(
    `a2:\n  _: null\na10:\n- - 1\n  - 2\n- b: {}\n  c: []\n? ${long}\n: d: 1\n`,
  );
});
