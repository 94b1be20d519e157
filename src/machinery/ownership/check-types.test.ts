import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { fits, typeProblems } from './check-types.ts';
import { DEDUCED, Fields } from './shape.ts';

const scalar = (kind) => ({ scalar: kind, list: undefined, map: undefined });
const { shape } = fc.letrec((tie) => ({
  shape: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(DEDUCED, ...['string', 'numeric', 'boolean', 'untyped'].map(scalar)),
    fc
      .record({
        atomic: fc.boolean(),
        items: tie('shape'),
        keys: fc.constantFrom([], [{ name: 'a' }], [{ name: 'a', default: 1 }]),
        declaredKeys: fc.constant(['a']),
      })
      .map((list) => ({ ...scalar(undefined), list })),
    fc.tuple(tie('shape'), fc.option(tie('shape'), { nil: undefined })).map(([a, others]) => ({
      ...scalar(undefined),
      map: { atomic: false, fields: new Fields((name) => (name === 'a' ? a : undefined)), others },
    })),
  ),
}));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 'a', 1, true),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom('a', 'b'), tie('value'), { maxKeys: 2 }),
  ),
}));

test('the quick check agrees with the one that says why', () =>
  fc.assert(
    fc.property(value, shape, (given, wanted) => {
      expect(fits(given, wanted)).toBe(typeProblems(given, wanted, 'allowed') === undefined);
    }),
    seeded(2000),
  ));
