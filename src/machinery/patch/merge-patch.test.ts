import fc from 'fast-check';
import { expect, it } from 'vitest';
import { applyMergePatch } from '../../../test/support/in-one-piece.ts';
import { seeded } from '../../../test/support/property.ts';
import { deepCopy } from '../json/value.ts';

it.each([
  [
    { a: 1, b: 2 },
    { a: null, c: 3 },
    { b: 2, c: 3 },
  ],
  [{ a: { x: 1, y: 2 } }, { a: { y: 3 } }, { a: { x: 1, y: 3 } }],
  [{ a: [1, 2] }, { a: [3, null] }, { a: [3, null] }],
  [{ a: 1 }, { a: { x: null, y: [{ z: null }] } }, { a: { y: [{}] } }],
  [{ a: { x: 1 } }, { a: 'text' }, { a: 'text' }],
])('merges %j and %j', (target, patch, merged) => {
  expect(applyMergePatch(target, patch)).toEqual(merged);
});

it.each([[null], [[]], ['text']])('refuses %j as a patch', (patch) => {
  expect(() => applyMergePatch({}, patch)).toThrow(expect.objectContaining({ code: 400 }));
});

it('treats __proto__ as a key', () => {
  const text = '{"__proto__":{"polluted":true}}';
  expect(JSON.stringify(applyMergePatch({}, JSON.parse(text)))).toBe(text);
});

it('changes nothing the second time, and never its inputs', () => {
  const { object } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(null, 1, 2, [1]), tie('object')),
    object: fc.dictionary(fc.constantFrom('a', 'b', 'c'), tie('value'), { noNullPrototype: true }),
  }));
  fc.assert(
    fc.property(object, object, (target, patch) => {
      const saved = deepCopy([target, patch]);
      const once = applyMergePatch(target, patch);
      expect(applyMergePatch(once, patch)).toEqual(once);
      expect([target, patch]).toEqual(saved);
    }),
    seeded(),
  );
});
