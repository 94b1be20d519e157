import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { finish } from '../steps/steps.ts';
import { decodeYaml } from './decode.ts';
import { decodeJsonSubset } from './json-subset.ts';

const read = (text) => decodeYaml(Buffer.from(text));

test.each([
  ['a: [\n  x,\n]', ['x']],
  ['a: {\nk: v\n}', { k: 'v' }],
  ['a: "one\ntwo\n\nthree \\\n  four"', 'one two\nthree four'],
  ["a: 'it''s\n\n'", "it's\n"],
  ['a: "\\x41\\e\\_\\\'\\U0001F600"# note', "A\x1b\xa0'😀"],
  ['a:\tb c\n  d', 'b c d'],
  ['a: |\n  x', 'x'],
  ['a: |\r\n  x\r\n  \ty\r\n', 'x\n\ty\n'],
  ['a: |+\n  x\n\n', 'x\n\n'],
  ['a: |2-\n   x\n', ' x'],
  ['a: >\n  x\n  y\n\n   z\n', 'x y\n\n z\n'],
  ['a:\n|\n  x\n', 'x\n'],
  ['a: "x\u0085y\u2028 z"', 'x y\u2028z'],
  ['a:\n- - x\n- k:\n  - y', [['x'], { k: [true] }]],
  ['a: [-, c:d, k: v, ?q]', ['-', 'c:d', { k: 'v' }, { q: null }]],
  [
    'a: [No, oN, 0644, 09, 0x00f, 1_000, 1e3, -0.0, ._1, 1:30, 2001-01-01, ~]',
    [false, 'oN', 420, 9, 15, 1000, 1000, 0, '._1', '1:30', '2001-01-01', null],
  ],
  ['a: [9007199254740993, 1e18, 9223372036854775808, 1e400]', [9007199254740993n, 10n ** 18n, 2 ** 63, '1e400']],
  ['a: [!!str 1, ! 2, !!int "3", !!float 4, !!binary aGk=, !other 5]', ['1', '2', 3, 4, 'hi', '5']],
  [
    'a: {1.10: a, y: b, 0x10: c, 3.14159265358979: d, 1e6: e}',
    { 1.1: 'a', true: 'b', 16: 'c', 3.1415927: 'd', '1e+06': 'e' },
  ],
  ['%YAML 1.1\n%TAG !t! tag:yaml.org,2002:\n---\na: !t!int "1"', 1],
  ['b: &b {k: 1, l: 1}\na: {m: 0, k: 0, <<: [*b, {k: 2, m: 2}], l: 3}', { k: 1, l: 3, m: 2 }],
  ['a: .inf\na: 1', 1],
  ['a: 1\n---\n[: }', 1],
])('reads %j', (text, value) => expect(read(text).value.a).toEqual(value));

test('reads UTF-16 in either order, after its byte order mark', () => {
  const wide = Buffer.from('\ufeffa: é😀\r\n', 'utf16le');
  for (const bytes of [wide, Buffer.from(wide).swap16(), '\ufeffa: é😀'])
    expect(read(bytes).value).toEqual({ a: 'é😀' });
});

test('reports a repeated key at the line of its value, also through a merge', () => {
  expect(read('a: 1\na:\n  b: c')).toMatchObject({
    duplicates: ['line 3: key "a" already set in map'],
    contradiction: 'line 3: key "a" already set in map',
  });
  expect(read('a: &a {1: x}\nb:\n  <<: *a\n  1: z')).toMatchObject({
    duplicates: ['line 4: key 1 already set in map'],
    contradiction: undefined,
  });
  expect(read('{1: a, "1": b}').duplicates).toEqual([]);
});

test('keys come sorted, as Go passes them on', () => {
  expect(Object.keys(read('b: 1\nc: 1\na: 1').value)).toEqual(['a', 'b', 'c']);
});

test('each alias is a copy', () => {
  const { a, b } = read('a: &a [x]\nb: *a').value;
  expect(b).toEqual(a);
  expect(b).not.toBe(a);
});

const nested = (depth, inner = '') => '['.repeat(depth) + inner + ']'.repeat(depth);
const doubling = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');

test.each(
  [
    ['a: b: c', 'yaml: mapping values are not allowed in this context'],
    ['a: 1\nb\nc: 2', "yaml: line 3: could not find expected ':'"],
    ['a:\n  b: 1\n c: 2', 'yaml: line 2: did not find expected key'],
    ['a:\n\tb: 1', 'yaml: line 2: found character that cannot start any token'],
    ['a: [', 'yaml: line 1: did not find expected node content'],
    ['a: {k: ?a}', 'yaml: did not find expected node content'],
    ['a: "b\n', 'yaml: line 2: found unexpected end of stream'],
    ['a: "\\/"', 'yaml: found unknown escape character'],
    ['a: "\\ud83d\\ude00"', 'yaml: found invalid Unicode character escape code'],
    ['a: \x7f', 'yaml: control characters are not allowed'],
    [Buffer.from('a: é b', 'latin1'), 'yaml: invalid trailing UTF-8 octet'],
    ['%YAML 1.2\n---\na: 1', 'yaml: found incompatible YAML document'],
    [`{${'k'.repeat(1100)}: v}`, "yaml: did not find expected ',' or '}'"],
    ['a: {{ name }}', 'yaml: invalid map key: map[interface {}]interface {}{"name":interface {}(nil)}'],
    ['~: 1', 'unsupported map key of type: %!s(<nil>), key: <nil>, value: 1'],
    ['a: -.inf', 'json: unsupported value: -Inf'],
    ['a: !!int 1.5', 'yaml: cannot decode !!float `1.5` as a !!int'],
    ['a: !!binary a', 'yaml: !!binary value contains invalid base64 data'],
    ['<<: 1', 'yaml: map merge requires map or sequence of maps as the value'],
    ['a: *b', "yaml: unknown anchor 'b' referenced"],
    ['a: &a [*a]', "yaml: anchor 'a' value contains itself"],
    [`a0: &a0 x\n${doubling}`, 'yaml: document contains excessive aliasing'],
    [`a: &a ${'x'.repeat(100_000)}\nb: [${Array(100).fill('*a')}]`, 'yaml: document contains excessive aliasing'],
    [nested(1001), 'yaml: exceeded max depth of 1000'],
    [`a: &a ${nested(600)}\nb: ${nested(600, '*a')}`, 'yaml: exceeded max depth of 1000'],
  ].map(([text, message]) => ({ text, message })),
)('refuses with $message', ({ text, message }) => {
  expect(() => read(text)).toThrow(expect.objectContaining({ message }));
});

test('takes the greatest depth, and a long tag prefix on many nodes', () => {
  expect(JSON.stringify(read(nested(1000)).value)).toBe(nested(1000));
  expect(read(`%TAG !t! ${'a'.repeat(1e6)}\n---\n${'- !t!a b\n'.repeat(10_000)}`).value).toHaveLength(10_000);
});

test('JSON is read as JSON only where YAML would read the same', () => {
  expect(finish(decodeJsonSubset(Buffer.from('{\n\t"a" : ["é\\u003c", 1.5]\n}\n'))).value).toEqual({ a: ['é<', 1.5] });
  const pieces = ['a', ' ', '\\/', '\\ud83d\\ude00', '\\n', '\x7f', '\x85', '\u2028 ', '😀', 'k'.repeat(1030)];
  const string = fc.array(fc.constantFrom(...pieces), { maxLength: 2 }).map((parts) => `"${parts.join('')}"`);
  const space = fc.constantFrom('', '', ' ', '\n', '\n ', '\n\t');
  const value = fc.oneof(string, fc.constantFrom('-0', '1.0', '1e18', '1e400'));
  const property = fc.property(string, space, value, space, (key, gap, item, end) => {
    const bytes = Buffer.from(`{${key}${gap}:${item}}${end}`);
    const quick = finish(decodeJsonSubset(bytes));
    if (quick) expect(quick.value).toEqual(decodeYaml(bytes).value);
  });
  fc.assert(property, seeded(2000));
});

test('a scalar of very many parts keeps them all, in order', () => {
  const words = Array.from({ length: 3000 }, (_, index) => `w${index}`);
  const text = `plain: ${words.join(' ')}\nquoted: "${words.join('\n')}"\nblock: |-\n ${words.join('\n ')}\nempty: "${'\n'.repeat(3001)}"`;
  const [folded, lines] = [words.join(' '), words.join('\n')];
  expect(decodeYaml(text).value).toEqual({ plain: folded, quoted: folded, block: lines, empty: '\n'.repeat(3000) });
});
