import fc from 'fast-check';
import { expect, it } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { difference, hasSelf, intersection, outside, SELF, setOfPaths, union } from './field-set.ts';
import { readFieldSet } from './read-field-set.ts';

const paths = fc.array(fc.array(fc.constantFrom('a', 'b', '.'), { minLength: 1, maxLength: 3 }));
const startsWith = (path, start) => start.every((name, index) => path[index] === name);
const has = (list, path) => list.some((other) => other.length === path.length && startsWith(path, other));

function pathsOf(set, prefix = []) {
  return Object.entries(set ?? {})
    .filter(([element]) => element !== SELF)
    .flatMap(([element, child]) => {
      const path = [...prefix, element.slice(2)];
      return [...(hasSelf(child) ? [path] : []), ...pathsOf(child, path)];
    });
}

const sorted = (list) => [...new Set(list.map((path) => path.join('/')))].sort();

it.each([
  ['union', union, (a, b) => [...a, ...b]],
  ['difference', difference, (a, b) => a.filter((path) => !has(b, path))],
  ['intersection', intersection, (a, b) => a.filter((path) => has(b, path))],
  ['outside', outside, (a, b) => a.filter((path) => !b.some((root) => startsWith(path, root)))],
])('%s agrees with lists of paths, and has one form for each set', (_, operation, model) => {
  fc.assert(
    fc.property(paths, paths, (a, b) => {
      const [left, right] = [setOfPaths(a), setOfPaths(b)];
      const result = operation(left, right);
      expect(sorted(pathsOf(result))).toEqual(sorted(model(a, b)));
      expect(result).toEqual(setOfPaths(model(a, b)));
      expect([left, right]).toEqual([setOfPaths(a), setOfPaths(b)]);
    }),
    seeded(),
  );
});

it('reads back what it wrote', () => {
  fc.assert(
    fc.property(paths, (list) => {
      const read = readFieldSet(JSON.parse(JSON.stringify(setOfPaths(list) ?? {})));
      expect(sorted(pathsOf(read))).toEqual(sorted(list));
    }),
    seeded(),
  );
});

it.each([
  [{ 'k:{ "b": 1, "a": "<" }': {} }, { 'k:{"a":"\\u003c","b":1}': {} }],
  [{ 'k:{"b":1,"a":2}': { 'f:x': {} }, 'k:{"a":2,"b":1}': {} }, { 'k:{"a":2,"b":1}': { '.': {}, 'f:x': {} } }],
  [{ '.': {}, 'f:a': { '.': {} }, 'z:unknown': {} }, { 'f:a': {} }],
])('respells %j', (fieldsV1, expected) => {
  expect(readFieldSet(fieldsV1)).toEqual(expected);
});

it.each([[{ a: {} }], [{ 'k:[]': {} }], [{ 'v:{': {} }], [{ 'i:x': {} }], [{ 'f:a': 1 }], [[]]])(
  'refuses %j',
  (fieldsV1) => {
    expect(() => readFieldSet(fieldsV1)).toThrow();
  },
);
