import { expect, test } from 'vitest';
import { isUnchanged } from './correlate.ts';

const item = { properties: { name: {} } };
const keyed = { items: item, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] };
const [a, b] = [{ name: 'a' }, { name: 'b' }];

test.each([
  ['a keyed list in another order', keyed, [a, b], [b, a], true],
  ['another list in another order', { items: item }, [a, b], [b, a], false],
  ['the same items without keys', keyed, ['a'], ['a'], false],
  ['the same field without a schema', item, { other: 1 }, { other: 1 }, false],
  ['the same in an atomic list', { items: item }, [{ other: 1 }], [{ other: 1 }], true],
  ['the same map', { additionalProperties: {} }, { other: 1 }, { other: 1 }, true],
  ['an object that lost a field', item, {}, a, false],
])('%s', (_, node, value, old, expected) => expect(isUnchanged(node, value, old)).toBe(expected));
