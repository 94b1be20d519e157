import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seeded } from '../../test/support/property.ts';
import { ShortLivedMap } from './short-lived-map.ts';

test('it is a Map, also across its copies', () => {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.nat(40)), { minLength: 600, maxLength: 900 });
  fc.assert(
    fc.property(steps, (all) => {
      const [map, plain] = [new ShortLivedMap(), new Map()];
      const run = (each) =>
        all.map(([isSet, key], value) => [
          isSet ? void each.set(key, value) : each.delete(key),
          each.get(0),
          each.size,
        ]);
      expect([run(map), map.values()]).toEqual([run(plain), [...plain.values()]]);
    }),
    seeded(10),
  );
});
