// A large request is done in steps: others get through between them, and its answer is the same.
import { once } from 'node:events';
import { afterEach, beforeAll, expect, test, vi } from 'vitest';
import { decodeYaml } from '../../src/machinery/yaml/decode.ts';
import { Pace } from '../../src/turns/pace.ts';
import { PATCH_TYPES } from '../support/client.ts';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { testServer } from '../support/server.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const PODS = '/api/v1/namespaces/default/pods';
const GRIDS = '/apis/large.example.com/v1/grids';
const api = testServer();

const data = Object.fromEntries(Array.from({ length: 12_000 }, (_, index) => [`key-${index}`, 'v']));
const map = (name, content = data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: content });
const grid = (name, spec) => ({ apiVersion: 'large.example.com/v1', kind: 'Grid', metadata: { name }, spec });
const numbers = Array.from({ length: 250 }, (_, index) => index);
const accepting = (accept) => ({ accept });

beforeAll(async () => {
  const definition = definitionOf('Grid', { group: 'large.example.com' });
  const rules = [{ rule: 'self.all(a, self.exists_one(b, a == b))' }];
  const spec = { type: 'array', maxItems: 300, items: { type: 'integer' }, 'x-kubernetes-validations': rules };
  definition.spec.versions[0].schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  await api.must.post(DEFINITIONS, definition);
  await vi.waitFor(() => api.must.post(GRIDS, grid('first', [1])));
  await api.must.patch(`${MAPS}/stored?fieldManager=a`, map('stored'), 'apply');
});
afterEach(() => vi.restoreAllMocks());

/** From now on every turn is over at once. The one numbered `held` begins only when it is let go. */
function holdTurn(held: number) {
  const [reached, released] = [new EventTarget(), new EventTarget()];
  const turns = { count: 0, isReached: once(reached, 'go'), letGo: () => released.dispatchEvent(new Event('go')) };
  const { nextTurn } = Pace.prototype;
  vi.spyOn(Pace.prototype, 'hasTime').mockReturnValue(false);
  vi.spyOn(Pace.prototype, 'nextTurn').mockImplementation(async function () {
    if (++turns.count === held) {
      reached.dispatchEvent(new Event('go'));
      await once(released, 'go');
    }
    return nextTurn.call(this);
  });
  return turns;
}

test.each([
  ['a create', 201, () => api.post(MAPS, map('created'))],
  ['a create in YAML', 201, () => api.post(`${MAPS}?dryRun=All`, map('y'), { 'content-type': 'application/yaml' })],
  ['an update', 200, () => api.put(`${MAPS}/stored?dryRun=All`, map('stored'))],
  ['a small patch of a large object', 200, () => api.patch(`${MAPS}/stored?dryRun=All`, { data: { a: 'b' } })],
  [
    'an apply that removes much',
    200,
    () => api.patch(`${MAPS}/stored?fieldManager=a&dryRun=All`, map('stored', {}), 'apply'),
  ],
  ['a get as YAML', 200, () => api.get(`${MAPS}/stored`, accepting('application/yaml'))],
  ['a list as a Table', 200, () => api.get(MAPS, accepting('application/json;as=Table;v=v1;g=meta.k8s.io'))],
  ['a list as protobuf', 200, () => api.get(MAPS, accepting('application/vnd.kubernetes.protobuf'))],
  ['a small object with one slow rule', 201, () => api.post(GRIDS, grid('slow', numbers))],
])('%s lets another request through between its steps', async (_, status, send) => {
  const turns = holdTurn(8);
  const answering = send();
  await turns.isReached;
  expect((await api.get('/api/v1/namespaces/default')).status).toBe(200);
  turns.letGo();
  expect((await answering).status).toBe(status);
});

test('a small write takes no turn between its steps', async () => {
  const turns = holdTurn(0);
  await api.must.post(MAPS, map('small', { a: 'b' }));
  await api.must.patch(`${MAPS}/small?fieldManager=a`, map('small', { c: 'd' }), 'apply');
  await api.must.post(GRIDS, grid('small', [1, 2]));
  expect(turns.count).toBe(0);
});

test('a large write that is given up stops at its next step', async () => {
  const turns = holdTurn(8);
  const headers = { ':method': 'PATCH', ':path': `${MAPS}/left?fieldManager=a`, 'content-type': PATCH_TYPES.apply };
  const stream = api.session.request(headers).end(JSON.stringify(map('left')));
  await turns.isReached;
  stream.close(8);
  await once(stream, 'close');
  await api.get('/version');
  turns.letGo();
  for (let round = 0; round < 5; round++) expect((await api.get(`${MAPS}/left`)).status).toBe(404);
  expect(turns.count).toBe(8);
});

test('a large write starts again if its object changes between two steps, and loses neither change', async () => {
  await api.must.post(MAPS, map('raced'));
  const turns = holdTurn(20);
  const slow = api.must.patch(`${MAPS}/raced`, { data: { slow: 'x' } });
  await turns.isReached;
  await api.must.patch(`${MAPS}/raced`, { data: { quick: 'x' } });
  turns.letGo();
  expect((await slow).data).toEqual({ ...data, slow: 'x', quick: 'x' });
});

test('a large object is the same in every form, alone and in a list', async () => {
  const stored = await api.must.get(`${MAPS}/stored`);
  expect(stored.data).toEqual(data);
  const { kind, apiVersion, ...item } = stored;
  const list = `${MAPS}?fieldSelector=metadata.name=stored`;
  const asYaml = async (path) => decodeYaml((await api.get(path, accepting('application/yaml'))).bytes).value;
  const metadata = accepting('application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io');
  const table = accepting('application/json;as=Table;v=v1;g=meta.k8s.io');
  expect((await api.get(`${MAPS}/stored?pretty=true`)).text).toBe(JSON.stringify(stored, null, 2));
  expect(await asYaml(`${MAPS}/stored`)).toEqual(stored);
  for (const { items } of [await api.must.get(list), await api.must.get(`${list}&pretty=true`), await asYaml(list)])
    expect(items).toEqual([item]);
  expect((await api.must.get(list, metadata)).items[0].metadata).toEqual(stored.metadata);
  for (const path of [list, `${MAPS}/stored`])
    expect((await api.must.get(path, table)).rows).toMatchObject([
      { cells: ['stored', 12_000, expect.any(String)], object: { metadata: stored.metadata } },
    ]);

  const protobuf = 'application/vnd.kubernetes.protobuf';
  const { bytes } = await api.get(`${MAPS}/stored`, accepting(protobuf));
  expect(await api.must.put(`${MAPS}/stored`, bytes, { 'content-type': protobuf })).toEqual(stored);
});

test('lists that could never be stored are refused before they are checked, and shorter ones after', async () => {
  const pod = (count) => ({ metadata: { name: 'p' }, spec: { containers: Array(count).fill({}) } });
  expect((await api.post(PODS, pod(100_000))).status).toBe(413);
  expect((await api.post(PODS, pod(40_000))).status).toBe(422);
});

test('a refused change of a very large pod is not shown line by line', async () => {
  const env = Array.from({ length: 3000 }, (_, index) => ({ name: `a${index}` }));
  await api.must.post(PODS, { metadata: { name: 'large' }, spec: { containers: [{ name: 'c', image: 'i', env }] } });
  const { causes } = await api.patch(`${PODS}/large`, { spec: { hostname: 'other' } });
  expect(causes).toEqual([
    expect.stringMatching(/^spec: Forbidden: pod updates may not.*\n\(the values are too large/),
  ]);
});
