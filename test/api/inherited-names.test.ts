// The names that every JavaScript object inherits are ordinary names everywhere.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BLOBS, blob, defineBlobs } from '../support/custom-kind.ts';
import { testServer } from '../support/server.ts';
import { CONFIG_MAPS } from '../support/traffic.ts';

const NAMES = ['__proto__', 'constructor', 'toString', 'valueOf', 'hasOwnProperty', 'toJSON', 'then', 'length'];
const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const api = testServer();

const prototypes = () =>
  [Object, Object.prototype, Array.prototype, Function.prototype].map((each) =>
    Object.entries(Object.getOwnPropertyDescriptors(each)),
  );
const before = prototypes();
afterAll(() => {
  expect(prototypes()).toEqual(before);
  expect(api.logs.filter((line) => line.startsWith('E'))).toEqual([]);
});

// Matchers would themselves trip on these keys, so values are compared as text.
const same = (actual, expected) => expect(JSON.stringify(actual)).toBe(JSON.stringify(expected));
const forAll = (make) => Object.fromEntries(NAMES.map((name) => [name, make(name)]));
const inCel = (name) => name.replaceAll('__', '__underscores__');

beforeAll(() => {
  const text = { type: 'string' };
  const rules = (make) => ({
    'x-kubernetes-validations': NAMES.map((name) => ({ rule: make(name), message: `no ${name}` })),
  });
  return defineBlobs(api, {
    type: 'object',
    properties: {
      free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
      pruned: { type: 'object', properties: { kept: text } },
      defaulted: { type: 'object', properties: forAll(() => ({ ...text, default: 'd' })) },
      needy: { type: 'object', properties: forAll(() => text), required: NAMES },
      fields: { type: 'object', properties: forAll(() => text), ...rules((name) => `!has(self.${inCel(name)})`) },
      map: { type: 'object', additionalProperties: text, ...rules((name) => `!('${name}' in self)`) },
      set: { type: 'array', items: text, 'x-kubernetes-list-type': 'set' },
    },
  });
});

describe.each(NAMES)('%s', (key) => {
  let count = 0;
  const fresh = () => `n${NAMES.indexOf(key)}-${count++}`;
  const one = (value) => ({ [key]: value });
  const createMap = async (more = {}, metadata = {}) =>
    `${CONFIG_MAPS}/${(await api.must.post(CONFIG_MAPS, { metadata: { name: fresh(), ...metadata }, ...more })).metadata.name}`;
  const tryBlob = (spec) => api.post(`${BLOBS}?dryRun=All`, blob('b', spec));

  test('is a key of data in JSON, YAML and protobuf', async () => {
    const path = await createMap({ data: one('v') });
    for (const type of ['application/json', 'application/yaml', PROTOBUF]) {
      const { bytes } = await api.get(path, { accept: type });
      const { data, metadata } = await api.must.put(path, bytes, { 'content-type': type });
      same([data, metadata.managedFields[0].fieldsV1], [one('v'), { 'f:data': { '.': {}, [`f:${key}`]: {} } }]);
    }
  });

  test('is a label, an annotation and a selector, if it is a valid name', async () => {
    const metadata = { name: fresh(), labels: one('v'), annotations: one('v') };
    const { status, body } = await api.post(CONFIG_MAPS, { metadata });
    const select = (selector) => api.get(`${CONFIG_MAPS}?labelSelector=${selector}`);
    expect((await api.get(`${CONFIG_MAPS}?fieldSelector=${key}=v`)).status).toBe(400);
    if (key === '__proto__') return expect([status, (await select(key)).status]).toEqual([422, 400]);
    same([body.metadata.labels, body.metadata.annotations], [one('v'), one('v')]);
    await createMap({}, { labels: { other: key } });
    for (const selector of [key, `${key}=v`])
      same(
        (await select(selector)).body.items.map((item) => item.metadata.name),
        [metadata.name],
      );
    expect((await select(`other=${key},!${key}`)).body.items).toHaveLength(1);
  });

  test.each([
    ['merge', { data: one('v') }, { data: one(null) }],
    ['strategic', { data: one('v') }, { data: one(null) }],
    ['json', [{ op: 'add', path: `/data/${key}`, value: 'v' }], [{ op: 'remove', path: `/data/${key}` }]],
    ['apply', { apiVersion: 'v1', kind: 'ConfigMap', data: one('v') }, { apiVersion: 'v1', kind: 'ConfigMap' }],
  ])('is added and removed by a %s patch, and names its manager', async (type, add, remove) => {
    const path = await createMap({ data: { A: 'a' } });
    const patch = (body) =>
      api.must.patch(
        `${path}?fieldManager=${key}`,
        type === 'apply' ? { ...body, metadata: { name: path.split('/').at(-1) } } : body,
        type,
      );
    const { data, metadata } = await patch(add);
    same(data, { A: 'a', ...one('v') });
    same(metadata.managedFields.find(({ manager }) => manager === key).fieldsV1, { 'f:data': { [`f:${key}`]: {} } });
    same((await patch(remove)).data, { A: 'a' });
  });

  test('is not there for a JSON patch until it is added', async () => {
    const path = await createMap({ data: { A: 'a' } });
    for (const operation of [
      { op: 'add', path: `/data/${key}/polluted`, value: 'v' },
      { op: 'remove', path: `/data/${key}` },
      { op: key, path: '/data/A' },
    ])
      expect((await api.patch(path, [operation], 'json')).status).toBe(422);
  });

  test('is an unknown field of a built-in kind', async () => {
    const { warnings } = await api.post(CONFIG_MAPS, {
      metadata: { name: fresh(), ...one({ a: 1 }) },
      ...one({ a: 1 }),
    });
    expect(warnings.sort()).toEqual([`unknown field "${key}"`, `unknown field "metadata.${key}"`].sort());
  });

  test('is kept, merged and applied in a custom object', async () => {
    const name = fresh();
    await api.must.post(BLOBS, blob(name, { free: one({ a: 1 }), set: [key] }));
    await api.must.patch(`${BLOBS}/${name}`, { spec: { free: one({ b: one(2) }) } });
    await api.must.patch(`${BLOBS}/${name}?fieldManager=m`, blob(name, { free: one({ c: 3 }), set: [key] }), 'apply');
    const { bytes } = await api.get(`${BLOBS}/${name}`, { accept: 'application/yaml' });
    const { spec } = await api.must.put(`${BLOBS}/${name}`, bytes, { 'content-type': 'application/yaml' });
    same(spec, { free: one({ a: 1, b: one(2), c: 3 }), set: [key] });
  });

  test('is pruned, defaulted, required and seen by CEL as a schema says', async () => {
    const { spec } = (await tryBlob({ pruned: one('v'), defaulted: {}, fields: {}, map: {} })).body;
    same([spec.pruned, Object.getOwnPropertyDescriptor(spec.defaulted, key)?.value], [{}, 'd']);
    expect((await tryBlob({ needy: {} })).causes).toContain(`spec.needy.${key}: Required value`);
    for (const place of ['fields', 'map'])
      expect((await tryBlob({ [place]: one('v') })).causes).toEqual([expect.stringContaining(`no ${key}`)]);
  });

  test('means nothing in a path, a query or a header', async () => {
    for (const path of [
      `/${key}`,
      `/api/${key}`,
      `/apis/${key}`,
      `/apis/${key}/v1/${key}`,
      `/api/v1/${key}`,
      `/openapi/v3/${key}`,
      `/readyz/${key}`,
      `${CONFIG_MAPS}/${key}`,
      `${await createMap()}/${key}`,
    ])
      expect([path, (await api.get(path)).status]).toEqual([path, 404]);
    await api.must.get(`${CONFIG_MAPS}?${key}=${key}`, { [key.toLowerCase()]: key, 'user-agent': key });
    expect((await api.get(CONFIG_MAPS, { accept: key })).status).toBe(406);
    expect((await api.post(CONFIG_MAPS, {}, { 'content-type': key })).status).toBe(415);
    expect((await api.post(CONFIG_MAPS, { apiVersion: key, kind: key })).status).toBe(400);
    expect((await api.request(key, CONFIG_MAPS)).status).toBe(405);
  });

  test('names an object, a user, a group and what else is known of a user', async () => {
    const roles = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
    await api.must.post(roles, { metadata: { name: key } });
    expect((await api.must.get(`${roles}/${key}`)).metadata.name).toBe(key);
    const escaped = key.replace(/[A-Z]/g, (letter) => `%${letter.charCodeAt(0).toString(16)}`);
    const as = { 'impersonate-user': key, 'impersonate-group': key, [`impersonate-extra-${escaped}`]: 'v' };
    const { status } = await api.must.post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {}, as);
    same(status.userInfo, { username: key, groups: [key, 'system:authenticated'], extra: one(['v']) });
    expect((await api.get(CONFIG_MAPS, as)).status).toBe(403);
  });
});
