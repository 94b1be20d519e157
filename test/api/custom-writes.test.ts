import { describe, expect, test, vi } from 'vitest';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { ANYTHING, defineHat, TEXT, versionOf } from '../support/hats.ts';
import { testServer } from '../support/server.ts';

const api = testServer();
const INTEGER = { type: 'integer' };
const scale = { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' };
const define = async (fields, subresources = { status: {} }) =>
  (await defineHat(api, [versionOf('v1', fields, { subresources })])).v1;

describe('the scale of a custom object', () => {
  test('can be set where there are no replicas, but not read or left unset', async () => {
    const v1 = await define({ size: INTEGER }, { scale });
    await v1.apply('me', {});
    expect((await api.get(`${v1.path}/scale`)).status).toBe(500);
    expect((await v1.patch({}, '/scale')).body.message).toBe('the spec replicas field ".spec.size" cannot be empty');
    expect((await v1.patch({ spec: { replicas: 2 } }, '/scale')).body.spec).toEqual({ replicas: 2 });
    expect((await v1.get()).spec).toEqual({ size: 2 });
  });

  test('is replaced without a resourceVersion, but not with a stale one', async () => {
    const v1 = await define({ size: INTEGER }, { scale });
    const { resourceVersion } = (await v1.apply('me', { size: 1 })).body.metadata;
    const put = (replicas, metadata = {}) =>
      api.put(`${v1.path}/scale`, { metadata: { name: 'h', ...metadata }, spec: { replicas } });
    expect((await put(2)).body.spec).toEqual({ replicas: 2 });
    expect((await put(3, { resourceVersion })).status).toBe(409);
    expect((await put(-1)).causes).toEqual(['.spec.size: Invalid value: -1: should be a non-negative integer']);
  });
});

describe('a whole number that is written as a float', () => {
  test('is a new generation each time, except in a status that is ignored', async () => {
    const v1 = await define({ size: INTEGER });
    await v1.apply('me', { size: 2 });
    const generationAfter = async (text) => (await v1.patch(text)).body.metadata.generation;
    expect(await generationAfter('{"spec":{"size":2.0}}')).toBe(2);
    expect(await generationAfter('{"spec":{"size":2.0}}')).toBe(3);
    expect(await generationAfter('{"status":{"size":2.0},"metadata":{"generation":3.0}}')).toBe(3);
    expect((await api.get(v1.path)).text).toContain('"spec":{"size":2}');
  });

  test('is no count of replicas, and no integer to a rule', async () => {
    const ruled = { ...INTEGER, 'x-kubernetes-validations': [{ rule: 'self > 0' }] };
    const v1 = await define({ size: INTEGER, ruled }, { scale });
    await v1.apply('me', {});
    expect((await v1.patch('{"spec":{"size":2.0}}')).causes).toEqual([
      '.spec.size: Invalid value: 0: .spec.size accessor error: 2 is of the type float64, expected int64',
    ]);
    expect((await v1.patch('{"spec":{"ruled":2.0}}')).body.message).toContain('expected int, got float64');
  });

  test.each([
    ['merge', '{"spec":{"activeDeadlineSeconds":3.0}}', 422],
    ['json', '[{"op":"add","path":"/spec/activeDeadlineSeconds","value":3e0}]', 422],
    ['strategic', '{"kind":"Job","spec":{"activeDeadlineSeconds":3.0}}', 200],
  ])('in a %s patch of a built-in kind, %s gets %i', async (type, text, status) => {
    const pods = '/api/v1/namespaces/default/pods';
    await api.post('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
    await api.must.post(pods, { metadata: { name: type }, spec: { containers: [{ name: 'a', image: 'a' }] } });
    expect((await api.patch(`${pods}/${type}`, text, type)).status).toBe(status);
  });
});

describe('an apply of what a read prunes', () => {
  const fields = {
    bare: { type: 'object' },
    free: { 'x-kubernetes-preserve-unknown-fields': true },
    text: TEXT,
    inner: { ...ANYTHING, 'x-kubernetes-embedded-resource': true },
  };
  const inner = { apiVersion: 'v1', kind: 'A' };

  test.each([
    [{ bare: { a: 1 } }, {}, { bare: {} }, 2],
    [{ free: null }, {}, {}, 2],
    [{ inner: { ...inner, metadata: { labels: {} } } }, {}, { inner: { ...inner, metadata: {} } }, 2],
    [{}, { labels: {} }, {}, 1],
  ])('%j with the metadata %j is stored pruned, and is a write each time', async (spec, metadata, kept, generation) => {
    const v1 = await define(fields);
    expect((await v1.apply('me&dryRun=All', spec, { metadata })).body.spec).toEqual(kept);
    const first = (await v1.apply('me', spec, { metadata })).body;
    const second = (await v1.apply('me', spec, { metadata })).body;
    expect([first.spec, (await v1.get()).spec, second.metadata.generation]).toEqual([kept, kept, generation]);
    expect(second.metadata.resourceVersion).not.toBe(first.metadata.resourceVersion);
  });

  test('is no write where the server ignores it', async () => {
    const v1 = await define(fields);
    const apply = () => v1.apply('me', { text: 'a' }, { metadata: { creationTimestamp: null }, status: null });
    expect((await apply()).body).toEqual((await apply()).body);
  });

  test('is refused where it is a null for a type, except for a status that was never set', async () => {
    const v1 = await define(fields);
    expect((await v1.apply('me', { text: null })).status).toBe(422);
    await v1.apply('me', {});
    const nullStatus = await api.patch(`${v1.path}/status?fieldManager=me`, v1.hat({}, { status: null }), 'apply');
    expect([nullStatus.status, nullStatus.body.status]).toEqual([200, undefined]);
  });
});

test('an update with a value of the wrong type loses the managers, even where the value is ignored', async () => {
  const v1 = await define({ size: INTEGER });
  await v1.apply('me', { size: 1 });
  const { body } = await v1.patch({ spec: { size: 'large' }, status: { ready: true } }, '/status');
  expect([body.spec, body.metadata.managedFields]).toEqual([{ size: 1 }, undefined]);
});

test.each([
  [{ apiVersion: 'v1' }, 'Hat "h" is invalid: apiVersion: Invalid value: "v1": must be'],
  [{ kind: null }, "Object 'Kind' is missing"],
])('the patch %j of a custom object is refused', async (patch, message) => {
  const v1 = await define({});
  await v1.apply('me', {});
  const { status, body } = await v1.patch(patch);
  expect([status, body.message]).toEqual([422, expect.stringContaining(message)]);
});

test('a small number in a set has a two-digit exponent in managedFields', async () => {
  const v1 = await define({ steps: { type: 'array', items: { type: 'number' }, 'x-kubernetes-list-type': 'set' } });
  const { metadata } = (await v1.apply('me', { steps: [1e-7] })).body;
  expect(metadata.managedFields[0].fieldsV1).toEqual({ 'f:spec': { 'f:steps': { 'v:1e-07': {} } } });
  expect((await v1.apply('me', { steps: [2] })).body.spec).toEqual({ steps: [2] });
});

describe('a definition', () => {
  test('cannot take its own plural as a short name', async () => {
    const { definition } = await defineHat(api, [versionOf('v1', {})]);
    await api.must.patch(definition, { spec: { names: { shortNames: ['hats'] } } });
    await vi.waitFor(async () => {
      const { conditions, acceptedNames } = (await api.must.get(definition)).status;
      expect(conditions).toContainEqual(expect.objectContaining({ message: '"hats" is already in use' }));
      expect(acceptedNames.shortNames).toBeUndefined();
    }, 10_000);
  });

  test('in a built-in group is not served', async () => {
    const definition = definitionOf('Thing', { group: 'networking.k8s.io', versions: [{ name: 'v9' }] });
    definition.metadata.annotations = { 'api-approved.kubernetes.io': 'unapproved' };
    await api.must.post(DEFINITIONS, definition);
    await vi.waitFor(async () => {
      const { status } = await api.must.get(`${DEFINITIONS}/${definition.metadata.name}`);
      expect(status.conditions).toContainEqual(expect.objectContaining({ type: 'Established', status: 'True' }));
    }, 10_000);
    expect((await api.get('/apis/networking.k8s.io/v9/things')).status).toBe(404);
  });

  test('is stored without the unknown metadata in its defaults', async () => {
    const type = { apiVersion: 'v1', kind: 'A' };
    const inner = { ...ANYTHING, 'x-kubernetes-embedded-resource': true, default: { ...type, metadata: { other: 1 } } };
    const definition = definitionOf('Cap', { schema: { properties: { inner } }, versions: [{}, { name: 'v2' }] });
    const { versions } = (await api.must.post(DEFINITIONS, definition)).spec;
    expect(versions.map(({ schema }) => schema.openAPIV3Schema.properties.inner.default)).toEqual([
      { ...type, metadata: {} },
      { ...type, metadata: {} },
    ]);
  });
});

test('a rule that cannot read a date-time names the last layout that kube-apiserver tries', async () => {
  const at = { type: 'string', format: 'date-time', 'x-kubernetes-validations': [{ rule: 'self == self' }] };
  const { v1 } = await defineHat(api, [versionOf('v1', { at })]);
  expect((await v1.apply('me', { at: '2001-01-01t00:00:00Z' })).body.message).toContain(
    'as "2006-01-02T15:04:05": cannot',
  );
});

test('a stored list meets no rule of the map that the schema now has there', async () => {
  const text = { type: 'string', maxLength: 2 };
  const schemaWith = (sizes) => ({
    openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties: { sizes, note: text } } } },
  });
  const group = 'retyped.example';
  const definition = definitionOf('Hat', { group, versions: [{ schema: schemaWith({ type: 'array', items: text }) }] });
  const [path, hats] = [`${DEFINITIONS}/hats.${group}`, `/apis/${group}/v1/hats`];
  const hat = (name, sizes) => ({ apiVersion: `${group}/v1`, kind: 'Hat', metadata: { name }, spec: { sizes } });
  await api.must.post(DEFINITIONS, definition);
  await expect.poll(async () => (await api.post(hats, hat('a', ['s']))).status, { timeout: 10_000 }).toBe(201);

  const values = { ...text, 'x-kubernetes-validations': [{ rule: 'self == "m"' }] };
  definition.spec.versions[0].schema = schemaWith({ type: 'object', maxProperties: 2, additionalProperties: values });
  await api.must.put(path, { ...(await api.must.get(path)), spec: definition.spec });
  await expect.poll(async () => (await api.post(hats, hat('b', { a: 'm' }))).status, { timeout: 10_000 }).toBe(201);
  const stored = await api.must.get(`${hats}/a`);
  const { status, warnings } = await api.put(`${hats}/a`, { ...stored, spec: { ...stored.spec, note: 'x' } });
  expect([status, warnings]).toEqual([200, []]);
});
