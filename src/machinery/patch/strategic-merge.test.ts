import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applyStrategicMerge } from '../../../test/support/in-one-piece.ts';
import { seeded } from '../../../test/support/property.ts';
import { Catalog } from '../../releases/catalog.ts';
import { deepCopy } from '../json/value.ts';

const catalog = new Catalog();
const patchAs = (type) => (target, patch) => applyStrategicMerge(catalog.struct(type), target, patch);
const patchContainer = patchAs('core.v1.Container');
const patchMetadata = patchAs('meta.v1.ObjectMeta');
const patchPod = patchAs('core.v1.PodSpec');
const named = (names) => [...names].map((name) => ({ name }));
const namesOf = (list) => list.map((item) => item.name).join('');

describe('a list with a merge key', () => {
  it.each([
    ['puts new items first', 'ab', { env: named('c') }, 'cab'],
    ['puts named items in the order of the patch', 'abc', { env: named('ca') }, 'bca'],
    ['deletes every item with a key', 'aba', { env: [{ name: 'a', $patch: 'delete' }] }, 'b'],
    ['is replaced', 'ab', { env: [{ $patch: 'replace' }, { name: 'c' }] }, 'c'],
    ['is reordered', 'abc', { '$setElementOrder/env': named('cba') }, 'cba'],
    ['keeps what the order leaves out', 'sab', { '$setElementOrder/env': named('abc'), env: named('c') }, 'sabc'],
    [
      'counts a new item as last on the server when another was deleted',
      'as',
      { '$setElementOrder/env': named('b'), env: [{ name: 'b' }, { name: 'a', $patch: 'delete' }] },
      'sb',
    ],
  ])('%s', (_, names, patch, expected) => {
    expect(namesOf(patchContainer({ env: named(names) }, patch).env)).toBe(expected);
  });

  it('merges into the first of the items that share a key, and keeps their order', () => {
    const [tcp, udp] = ['TCP', 'UDP'].map((protocol) => ({ containerPort: 53, protocol }));
    const patchPorts = (port) => patchContainer({ ports: [tcp, udp] }, { ports: [port] }).ports;
    expect(patchPorts({ containerPort: 53, name: 'dns' })).toEqual([{ ...tcp, name: 'dns' }, udp]);
    expect(patchPorts({ containerPort: 80 })).toEqual([{ containerPort: 80 }, tcp, udp]);
  });

  it('holds the items of both lists, each in its order', () => {
    const names = fc.shuffledSubarray([...'abcdefg']);
    fc.assert(
      fc.property(names, names, (live, patched) => {
        const inputs = [{ env: named(live) }, { env: patched.map((name) => ({ name, value: 'new' })) }];
        const saved = deepCopy(inputs);
        const { env } = patchContainer(...inputs);
        expect(namesOf(env.filter((item) => item.value))).toBe(patched.join(''));
        expect(env.filter((item) => !item.value)).toEqual(named(live.filter((name) => !patched.includes(name))));
        expect(inputs).toEqual(saved);
      }),
      seeded(),
    );
  });

  it('refuses a patch that would go over one list without end', () => {
    const containers = Array.from({ length: 2000 }, (_, i) => ({ name: 'a', env: [{ name: `${i}` }] }));
    expect(() => patchPod({ containers: named('a') }, { containers })).toThrow(expect.objectContaining({ code: 413 }));
  });
});

it('merges, reorders and deletes from a list of scalars', () => {
  const live = { finalizers: ['a', 'b'] };
  expect(patchMetadata(live, { finalizers: ['b', 'c'] }).finalizers).toEqual(['a', 'b', 'c']);
  expect(patchMetadata(live, { '$setElementOrder/finalizers': ['b', 'a'] }).finalizers).toEqual(['b', 'a']);
  expect(patchMetadata(live, { '$deleteFromPrimitiveList/finalizers': ['a'] }).finalizers).toEqual(['b']);
});

it('replaces a list without a strategy', () => {
  expect(patchContainer({ args: ['a'] }, { args: ['b'] })).toEqual({ args: ['b'] });
});

it.each([
  [
    { a: null, c: '3' },
    { b: '2', c: '3' },
  ],
  [{ $patch: 'replace', c: '3' }, { c: '3' }],
  [{ $patch: 'delete' }, {}],
  [null, undefined],
])('patches a map with %j', (labels, expected) => {
  expect(patchMetadata({ labels: { a: '1', b: '2' } }, { labels }).labels).toEqual(expected);
});

it('replaces a field whose strategy says so', () => {
  const selector = { matchLabels: { b: '2' } };
  const patched = patchAs('policy.v1.PodDisruptionBudgetSpec')({ selector: { matchLabels: { a: '1' } } }, { selector });
  expect(patched).toEqual({ selector });
});

it('keeps only the retained keys', () => {
  const volume = { name: 'v', emptyDir: {} };
  const patch = { volumes: [{ ...volume, $retainKeys: ['name', 'emptyDir'] }] };
  expect(patchPod({ volumes: [{ name: 'v', secret: {} }] }, patch)).toEqual({ volumes: [volume] });
});

it('drops nulls and directives where there is nothing to merge with', () => {
  const env = [
    { name: 'a', value: null },
    { name: 'b', $patch: 'delete' },
  ];
  expect(patchContainer({}, { env })).toEqual({ env: named('a') });
});

it.each([
  [{ env: [{ value: 'x' }] }, 500, 'map: map[value:x] does not contain declared merge key: name'],
  [{ $patch: 'other' }, 500, 'unknown patch type: other in map: map[$patch:other]'],
  [{ env: [{ $patch: 'merge' }] }, 500, 'merging lists cannot yet be specified in the patch'],
  [{ env: ['a'] }, 500, 'list element types are not identical: [[map[name:a]] [a]]'],
  [{ '$setElementOrder/env': 'a' }, 500, 'expected a []interface {}, but received a string'],
  [
    { '$setElementOrder/env': named('a'), env: named('b') },
    500,
    "The order in patch list:\n[map[name:b]]\n doesn't match $setElementOrder list:\n[map[name:a]]\n",
  ],
  [{ $retainKeys: ['name'], image: 'i' }, 400, 'invalid patch format of retainKeys'],
  [{ $deleteFromPrimitiveList: [] }, 400, 'invalid patch format of primitive list'],
])('refuses %j', (patch, code, message) => {
  expect(() => patchContainer({ env: named('a') }, patch)).toThrow(expect.objectContaining({ code, message }));
});
