import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FieldManager } from '../../../test/support/in-one-piece.ts';
import { seeded } from '../../../test/support/property.ts';
import { Tracked } from '../../../test/support/tracked.ts';
import { Catalog } from '../../releases/catalog.ts';
import { isValidManagedFields } from './field-manager.ts';

const catalog = new Catalog();
const configMap = () => new Tracked('v1', 'ConfigMap');
const pod = () => new Tracked('v1', 'Pod');
const fields = (...names) => Object.fromEntries(names.map((name) => [name === '.' ? name : `f:${name}`, {}]));
const data = (...names) => ({ 'f:data': fields(...names) });
const withContainer = (container) => ({ spec: { containers: [{ name: 'c', ...container }] } });
const containerFields = (set) => set['f:spec']['f:containers']['k:{"name":"c"}'];
const named = (names) => [...names].map((name) => ({ name }));
const entry = (manager, fieldsV1, more) => ({
  manager,
  operation: 'Update',
  apiVersion: 'v1',
  fieldsType: 'FieldsV1',
  fieldsV1,
  ...more,
});
const refusal = (code, message) => expect.objectContaining({ code, message });

function custom(spec) {
  const metadata = catalog.struct('meta.v1.ObjectMeta');
  return { ...struct({ metadata, spec }), embeddedResource: true, preservesUnknown: true };
}

function struct(members, more) {
  const list = Object.entries(members).map(([name, schema]) => ({ name, schema, presence: 'optional' }));
  return {
    kind: 'struct',
    fields: list,
    fieldsByName: new Map(list.map((field) => [field.name, field])),
    wire: [],
    ...more,
  };
}

describe('an update', () => {
  it('owns what it adds and changes, but no identity', () => {
    const object = configMap().update('a', { metadata: { name: 'n' }, data: { x: '1', y: '1', z: '1' } });
    expect(object.entries).toEqual([entry('a', data('.', 'x', 'y', 'z'), { time: '1970-01-01T00:00:01Z' })]);
    expect(object.update('b', { data: { x: '1', y: '2' } }).owned).toEqual({ a: data('.', 'x'), b: data('y') });
  });

  it('that creates owns the same whatever was created before', () => {
    const text = { kind: 'string' };
    const pair = struct({ name: text, value: text });
    const members = {
      zeroed: text,
      keyed: { kind: 'list', items: pair, listType: 'map', listMapKeys: ['name'] },
      set: { kind: 'list', items: text, listType: 'set' },
      whole: { ...pair, mapType: 'atomic' },
      free: { kind: 'any' },
    };
    const schema = struct(members);
    for (const field of schema.fields) if (['zeroed', 'whole'].includes(field.name)) field.presence = 'always';
    const scalar = fc.constantFrom('', 'a', 'b', null);
    const item = fc.record({ name: scalar, value: scalar }, { requiredKeys: [] });
    const value = fc.oneof(scalar, item, fc.array(fc.oneof(scalar, item), { maxLength: 2 }));
    const oneItem = fc.tuple(fc.record({ name: scalar }));
    const series = fc.oneof(...[value, oneItem].map((each) => fc.array(each, { minLength: 8 })));
    const manager = () => new FieldManager({ apiVersion: 'v1', kind: 'Thing', schema });
    const create = (by, object) => by.update(undefined, object, 'a', 'now');
    fc.assert(
      fc.property(fc.constantFrom(...Object.keys(members)), series, (name, values) => {
        const used = manager();
        for (const each of values) expect(create(used, { [name]: each })).toEqual(create(manager(), { [name]: each }));
      }),
      seeded(500),
    );
  });

  it('that creates a like object shares its fields', () => {
    const manager = new FieldManager({ apiVersion: 'v1', kind: 'Pod', schema: catalog.kind('v1', 'Pod') });
    const create = (image) => manager.update(undefined, withContainer({ image }), 'a', 'now')[0].fieldsV1;
    expect(create('one')).toBe(create('two'));
  });

  it('moves its time only when it writes a field', () => {
    const object = configMap().update('a', { data: { x: '1', y: '1' } });
    expect(object.update('a', { data: { x: '1' } }).entries[0].time).toBe('1970-01-01T00:00:01Z');
    expect(object.update('a', { data: { x: '2' } }).entries[0].time).toBe('1970-01-01T00:00:03Z');
  });

  it('takes valid entries from the client, except through a subresource', () => {
    const sending = (sent, options) =>
      configMap()
        .update('a', { data: { x: '1' } })
        .update('b', { metadata: { managedFields: [sent] }, data: { x: '1' } }, options).owned;
    expect(sending(entry('c', data('x')))).toEqual({ c: data('x') });
    expect(sending(entry('c', data('x'), { operation: 'Other' }))).toEqual({ a: data('.', 'x') });
    expect(sending(entry('c', data('x')), { subresource: 'status' })).toEqual({ a: data('.', 'x') });
  });

  it('stops tracking after a reset, until an apply', () => {
    const object = configMap().update('a', { data: { x: '1' } });
    expect(object.update('a', { metadata: { managedFields: [{}] }, data: { x: '2' } }).entries).toBeUndefined();
    expect(object.update('a', { data: { x: '3' } }).entries).toBeUndefined();
    expect(object.apply('b', { data: { y: '1' } }).owned).toEqual({
      b: data('y'),
      'before-first-apply': data('.', 'x'),
    });
  });

  it('folds the oldest of more than ten updaters', () => {
    const object = configMap();
    const values = {};
    for (const name of 'abcdefghijkl') object.update(name, { data: Object.assign(values, { [name]: '1' }) });
    expect(Object.keys(object.owned)).toEqual(['ancient-changes', ...'defghijkl']);
    expect(object.owned['ancient-changes']).toEqual(data('.', 'a', 'b', 'c'));
  });

  it('owns items that share a key as one', () => {
    const { a } = pod().update('a', withContainer({ env: named('xx') })).owned;
    expect(containerFields(a)['f:env']).toEqual({ '.': {}, 'k:{"name":"x"}': {} });
  });

  it('owns nothing that it cannot change', () => {
    const written = {
      ...withContainer({ image: 'i', resources: { limits: { cpu: '1' } } }),
      status: { phase: 'Running' },
    };
    const owned = (options) => pod().apply('a', withContainer({})).update('b', written, options).owned.b;
    expect(owned({ ignored: [['spec']] })).toEqual({ 'f:status': fields('phase') });
  });

  it('leaves an object that cannot be tracked without entries', () => {
    const schema = custom({ kind: 'list', listType: 'set', items: { kind: 'any' } });
    const manager = new FieldManager({ apiVersion: 'a.io/v1', kind: 'Thing', schema });
    expect(manager.update(undefined, { spec: [{}] }, 'a', 'now')).toBeUndefined();
  });
});

describe('an apply', () => {
  it('shares equal values, and removes one when its last owner drops it', () => {
    const object = configMap()
      .apply('a', { data: { x: '1', y: '1' } })
      .apply('b', { data: { x: '1' } });
    expect(object.apply('a', {}).live.data).toEqual({ x: '1' });
    expect(object.apply('b', {}).live.data).toBeUndefined();
    expect(object.entries).toBeUndefined();
  });

  it('moves its time only when the object changes', () => {
    const object = configMap()
      .apply('a', { data: { x: '1' } })
      .apply('a', { data: { x: '1' } })
      .apply('b', { data: { x: '1' } });
    expect(object.entries.map(({ manager, time }) => [manager, time])).toEqual([
      ['b', undefined],
      ['a', '1970-01-01T00:00:01Z'],
    ]);
  });

  it('reports conflicts, and wins them by force', () => {
    const object = configMap()
      .apply('a', { data: { x: '1' } })
      .update('b', { data: { x: '1', y: '1' } }, { subresource: 's' });
    expect(() => object.apply('c', { data: { x: '2' } })).toThrow(
      expect.objectContaining({
        code: 409,
        message: 'Apply failed with 1 conflict: conflict with "a": .data.x',
        details: { causes: [{ reason: 'FieldManagerConflict', message: 'conflict with "a"', field: '.data.x' }] },
      }),
    );
    const both = { data: { x: '2', y: '2' } };
    expect(() => object.apply('c', both)).toThrow(
      'Apply failed with 2 conflicts: conflicts with "a":\n- .data.x\nconflicts with "b" with subresource "s" using v1:\n- .data.y',
    );
    expect(object.apply('c', both, { force: true }).owned).toEqual({ c: data('x', 'y') });
  });

  it('completes keys with defaults, and owns atomic values whole', () => {
    const { a } = pod().apply('a', withContainer({ args: ['x'], ports: [{ containerPort: 80 }] })).owned;
    expect(containerFields(a)).toEqual({
      ...fields('.', 'name', 'args'),
      'f:ports': { 'k:{"containerPort":80,"protocol":"TCP"}': fields('.', 'containerPort') },
    });
  });

  it.each([
    ['ab', 'c', 'abc'],
    ['abc', 'ca', 'bca'],
    ['abc', 'xb', 'axbc'],
    ['aba', 'a', 'ab'],
  ])('merges the list %s with %s', (live, applied, merged) => {
    const object = pod().update('a', withContainer({ env: named(live) }));
    object.apply('b', withContainer({ env: named(applied) }), { force: true });
    expect(object.live.spec.containers[0].env).toEqual(named(merged));
  });

  it.each([
    [{ spec: { other: 1 } }, '.spec.other: field not declared in schema'],
    [{ spec: { hostname: 1 } }, '.spec.hostname: expected string, got &value.valueUnstructured{Value:1}'],
    [{ spec: { priority: 'x' } }, '.spec.priority: expected numeric (int or float), got string'],
    [{ spec: { containers: {} } }, '.spec.containers: expected list, got &{map[]}'],
    [{ spec: { containers: named('aa') } }, '.spec.containers: duplicate entries for key [name="a"]'],
    [{ spec: 1, status: [] }, 'errors:\n  .spec: expected map, got &{1}\n  .status: expected map, got &{[]}'],
  ])('refuses %j', (content, problem) => {
    const message = `failed to create typed patch object (/; /v1, Kind=Pod): ${problem}`;
    expect(() => pod().apply('a', content)).toThrow(refusal(500, message));
  });

  it.each([
    [{ kind: 'Secret' }, 'invalid object type: /v1, Kind=Secret'],
    [{ metadata: { managedFields: [] } }, 'metadata.managedFields must be nil'],
  ])('is a bad request with %j', (content, message) => {
    expect(() => configMap().apply('a', content)).toThrow(refusal(400, message));
  });

  it('lets kubectl take over what its annotation recorded, and keeps that current', () => {
    const annotation = 'kubectl.kubernetes.io/last-applied-configuration';
    const recorded = (x) => `{"apiVersion":"v1","data":{"x":"${x}"},"kind":"ConfigMap"}\n`;
    const object = configMap().update('client', {
      metadata: { annotations: { [annotation]: recorded(1) } },
      data: { x: '1', y: '1' },
    });
    expect(() => object.apply('other', { data: { x: '2' } })).toThrow('1 conflict');
    expect(() => object.apply('kubectl', { data: { x: '2', y: '2' } })).toThrow(/1 conflict.*\.data\.y$/);
    expect(object.apply('kubectl', { data: { x: '2' } }).live.metadata.annotations[annotation]).toBe(recorded(2));
  });

  it('leaves exactly what the appliers last stated', () => {
    const step = fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.shuffledSubarray([...'vwxyz'], { minLength: 1 }));
    fc.assert(
      fc.property(fc.array(step, { minLength: 1 }), (steps) => {
        const object = new Tracked('v1', 'Pod', catalog.kind('v1', 'Pod'));
        for (const [manager, names] of steps) object.apply(manager, withContainer({ env: named(names) }));
        const present = object.live.spec.containers[0].env.map((item) => item.name);
        const [, latest] = steps.at(-1);
        expect(present.toSorted()).toEqual([...new Set([...new Map(steps).values()].flat())].sort());
        expect(present.filter((name) => latest.includes(name))).toEqual(latest);
      }),
      seeded(),
    );
  });
});

describe('a custom kind', () => {
  const text = { kind: 'string' };
  const thing = (spec) => new Tracked('a.io/v1', 'Thing', custom(spec));

  it('has unknown objects owned key by key, __proto__ among them', () => {
    const spec = JSON.parse('{"__proto__":{"list":[1]}}');
    const object = thing({ kind: 'any' })
      .apply('a', { spec: { other: 1 } })
      .apply('b', { spec });
    expect(object.owned.b).toEqual({ 'f:spec': { 'f:__proto__': fields('.', 'list') } });
    expect(Object.keys(object.live.spec).sort()).toEqual(['__proto__', 'other']);
  });

  it('has the metadata of an embedded resource merged', () => {
    const object = thing(struct({}, { embeddedResource: true, preservesUnknown: true }));
    for (const name of 'ab') object.apply(name, { spec: { metadata: { finalizers: [name] } } });
    expect(object.live.spec.metadata.finalizers).toEqual(['a', 'b']);
  });

  it('gives all of a value that became atomic to the owners of its parts', () => {
    const schema = custom(struct({ x: text, y: text }, { mapType: 'atomic' }));
    const object = thing(struct({ x: text, y: text })).apply('a', { spec: { x: '1' } });
    expect(() => object.apply('b', { spec: { x: '1', y: '1' } }, { schema })).toThrow('conflict with "a": .spec');
  });

  describe('in two versions', () => {
    const rename = (from, to) => (object) => ({
      ...object,
      spec: object.spec && { ...object.spec, [from]: undefined, [to]: object.spec[from] },
    });
    const v1 = struct({ old: text, kept: text });
    const v2 = {
      apiVersion: 'a.io/v2',
      schema: custom(struct({ new: text, kept: text })),
      otherVersion: () => ({ schema: custom(v1), convert: rename('new', 'old'), convertBack: rename('old', 'new') }),
    };
    const upgraded = () => {
      const object = thing(v1).apply('a', { spec: { old: '1', kept: '1' } });
      object.live = rename('old', 'new')(object.live);
      return object;
    };

    it('conflicts in the version of the owner', () => {
      expect(() => upgraded().apply('b', { spec: { new: '2' } }, v2)).toThrow('conflict with "a": .spec.old');
    });

    it('prunes what was applied in the other', () => {
      expect(upgraded().apply('a', { spec: { kept: '1' } }, v2).live.spec).toEqual({ kept: '1' });
      expect(upgraded().apply('a', { spec: { new: '1' } }, v2).live.spec).toEqual({ new: '1' });
    });

    it('drops the entries of a version that is gone', () => {
      const object = upgraded().apply('b', { spec: { new: '2' } }, { ...v2, otherVersion: () => undefined });
      expect(object.owned).toEqual({ b: { 'f:spec': fields('new') } });
    });
  });
});

it.each([
  [{}, true],
  [{ operation: '' }, false],
  [{ apiVersion: '' }, false],
  [{ fieldsType: 'FieldsV2' }, false],
  [{ fieldsV1: { data: {} } }, false],
])('an entry with %j is valid: %s', (change, valid) => {
  expect(isValidManagedFields([entry('a', data('x'), change)])).toBe(valid);
});
