import { expect, onTestFinished, test, vi } from 'vitest';
import { DEFINITIONS } from '../support/definition.ts';
import { mockServer } from '../support/mock-server.ts';
import { scratchFolder, startTestServer, testServer } from '../support/server.ts';

const api = testServer();
const eventually = (check) => vi.waitFor(check, { timeout: 10_000, interval: 10 });
let groups = 0;

const version = (spec, more = {}) => ({
  name: 'v1',
  served: true,
  storage: true,
  schema: {
    openAPIV3Schema: {
      type: 'object',
      properties: {
        spec: { type: 'object', ...spec },
        status: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
      },
    },
  },
  ...more,
});
const definition = (group, versions, more = {}) => ({
  metadata: { name: `hats.${group}` },
  spec: { group, scope: 'Namespaced', names: { plural: 'hats', kind: 'Hat' }, versions, ...more },
});

async function define(versions, more = {}, server = api) {
  const group = `g${++groups}.example`;
  await server.must.post(DEFINITIONS, definition(group, versions, more));
  const at = (name) => `/apis/${group}/${name}/namespaces/default/hats`;
  await eventually(() => server.must.get(at('v1')));
  const hat = (name, spec, metadata = {}) => ({
    apiVersion: `${group}/v1`,
    kind: 'Hat',
    metadata: { name, ...metadata },
    spec,
  });
  return { group, at, hats: at('v1'), hat, self: `${DEFINITIONS}/hats.${group}` };
}

const SIZED = { properties: { size: { type: 'integer', maximum: 9, default: 1 }, colour: { type: 'string' } } };

test('an object is pruned, defaulted and checked', async () => {
  const { hats, hat } = await define([version(SIZED)]);
  const { body, warnings } = await api.post(hats, hat('a', { colour: 'red', brim: true }));
  expect(body.spec).toEqual({ colour: 'red', size: 1 });
  expect(warnings).toEqual(['unknown field "spec.brim"']);
  expect((await api.post(hats, hat('b', { size: 10 }))).causes).toEqual([
    'spec.size: Invalid value: 10: spec.size in body should be less than or equal to 9',
  ]);
});

test('the generation counts changes of anything but metadata and status', async () => {
  const kept = { 'x-kubernetes-preserve-unknown-fields': true };
  const { hats, hat } = await define([version(kept, { subresources: { status: {} } })]);
  await api.must.post(hats, hat('a', { any: 1 }));
  await api.must.patch(`${hats}/a/status`, { status: { worn: true } });
  expect((await api.must.patch(`${hats}/a`, { metadata: { labels: { a: 'b' } } })).metadata.generation).toBe(1);
  expect((await api.must.patch(`${hats}/a`, { spec: { any: 2 } })).metadata.generation).toBe(2);
});

test('a stricter schema spares what does not change, and its defaults show at once', async () => {
  const { hats, hat, self } = await define([version(SIZED)]);
  await api.must.post(hats, hat('a', { size: 9 }));
  const watch = await api.watch(hats);
  const properties = { size: { type: 'integer', maximum: 5 }, colour: { type: 'string', default: 'grey' } };
  await api.must.patch(self, { spec: { versions: [version({ properties })] } });
  expect(await watch.take()).toHaveLength(1);
  expect((await api.must.get(`${hats}/a`)).spec).toEqual({ size: 9, colour: 'grey' });
  expect((await api.patch(`${hats}/a`, { spec: { colour: 'red' } })).status).toBe(200);
  expect((await api.patch(`${hats}/a`, { spec: { size: 8 } })).status).toBe(422);
});

test('a transition rule runs on update alone', async () => {
  const rule = {
    rule: 'self.size >= oldSelf.size',
    messageExpression: 'oldSelf.size == 5 ? "was 5" : "shrank"',
    fieldPath: '.size',
  };
  const { hats, hat } = await define([version({ ...SIZED, 'x-kubernetes-validations': [rule] })]);
  await api.must.post(hats, hat('a', { size: 5 }));
  expect((await api.patch(`${hats}/a`, { spec: { size: 4 } })).causes).toEqual([
    expect.stringMatching(/^spec.size: .*was 5$/),
  ]);
});

test.each([
  ['has no type', { properties: { a: {} } }, 'properties[a].type: Required value'],
  ['has a rule that does not compile', { 'x-kubernetes-validations': [{ rule: 'self.absent' }] }, 'compilation failed'],
  [
    'has a rule that costs too much',
    {
      properties: { all: { type: 'array', items: { type: 'string' } } },
      'x-kubernetes-validations': [{ rule: 'self.all.all(a, self.all.all(b, a == b))' }],
    },
    'estimated rule cost exceeds budget',
  ],
  ['has an invalid default', { properties: { a: { type: 'integer', default: 'x' } } }, 'properties[a].default'],
])('a schema that %s is refused', async (_, spec, message) => {
  const { status, body } = await api.post(DEFINITIONS, definition('bad.example', [version(spec)]));
  expect([status, body.message]).toEqual([422, expect.stringContaining(message)]);
});

test('a name that is taken waits until it is free', async () => {
  const { group, self } = await define([version({})]);
  const rival = definition(group, [version({})], { names: { plural: 'caps', singular: 'cap', kind: 'Hat' } });
  await api.must.post(DEFINITIONS, { ...rival, metadata: { name: `caps.${group}` } });
  const reason = async () => (await api.must.get(`${DEFINITIONS}/caps.${group}`)).status.conditions[0].reason;
  await eventually(async () => expect(await reason()).toMatch(/KindConflict/));
  await api.must.delete(self);
  await eventually(() => api.must.get(`/apis/${group}/v1/caps`));
});

test('a deleted definition takes no new objects, and outlives its last one', async () => {
  const { hats, hat, self } = await define([version({})]);
  await api.must.post(hats, hat('held', {}, { finalizers: ['a.example/hold'] }));
  await api.must.post(hats, hat('free', {}));
  await api.must.delete(self);
  await eventually(async () => expect((await api.get(`${hats}/free`)).status).toBe(404));
  expect((await api.post(hats, hat('late', {}))).body.message).toContain('is terminating');
  await api.must.patch(`${hats}/held`, { metadata: { finalizers: null } });
  await eventually(async () => expect((await api.get(self)).status).toBe(404));
});

test('printer columns and selectable fields read the object', async () => {
  const additionalPrinterColumns = [{ name: 'Size', type: 'integer', jsonPath: '.spec.size' }];
  const { hats, hat } = await define([
    version(SIZED, { additionalPrinterColumns, selectableFields: [{ jsonPath: '.spec.colour' }] }),
  ]);
  await api.must.post(hats, hat('a', { size: 3, colour: 'red' }));
  await api.must.post(hats, hat('b', { colour: 'blue' }));
  const table = await api.must.get(`${hats}?fieldSelector=spec.colour=red`, {
    accept: 'application/json;as=Table;v=v1;g=meta.k8s.io',
  });
  expect(table.rows.map(({ cells }) => cells)).toEqual([['a', 3]]);
});

test('a list is converted in one call, and a broken webhook fails only what needs it', async () => {
  const mock = await mockServer(({ body }) => {
    const { request, ...review } = JSON.parse(body);
    const convertedObjects = request.objects.map((object) => ({
      ...object,
      apiVersion: request.desiredAPIVersion,
      spec: { inches: object.spec.size * 2 },
    }));
    return { body: { ...review, response: { uid: request.uid, result: { status: 'Success' }, convertedObjects } } };
  });
  const clientConfig = { url: `https://127.0.0.1:${mock.port}/`, caBundle: mock.caBundle };
  const { hats, hat, at } = await define(
    [version(SIZED), version({ properties: { inches: { type: 'integer' } } }, { name: 'v2', storage: false })],
    { conversion: { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } } },
  );
  for (const size of [1, 2, 3]) await api.must.post(hats, hat(`h${size}`, { size }));
  expect((await api.must.get(at('v2'))).items.map(({ spec }) => spec.inches)).toEqual([2, 4, 6]);
  expect(mock.calls).toHaveLength(1);

  mock.stop();
  await api.must.post(hats, hat('later', {}));
  expect((await api.get(`${at('v2')}/later`)).body.message).toContain('conversion webhook for');
  expect((await api.must.get(hats)).items).toHaveLength(4);
});

test('definitions and their objects are served as soon as a restart is ready', async () => {
  const dataDir = scratchFolder();
  const first = await startTestServer({ dataDir });
  const { hats, hat } = await define([version(SIZED)], {}, first);
  const created = await first.must.post(hats, hat('a', {}));
  await first.stop();
  const second = await startTestServer({ dataDir });
  onTestFinished(second.stop);
  expect(await second.must.get(`${hats}/a`)).toEqual(created);
});
