import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer();
const API = '/apis/resource.k8s.io/v1';
const CLAIMS = `${API}/namespaces/default/resourceclaims`;
const containing = (causes) => causes.map((cause) => expect.stringContaining(cause));

const devices = (exactly = {}, others = {}) => ({
  requests: [{ name: 'gpu', exactly: { deviceClassName: 'gpu', ...exactly } }],
  ...others,
});
const claim = (name, exactly = {}, others = {}) => ({
  metadata: { name },
  spec: { devices: devices(exactly, others) },
});
const loops = (depth) => (depth === 0 ? 'true' : `device.attributes.all(a${depth}, ${loops(depth - 1)})`);

async function causesOfSelector(expression) {
  const spec = { selectors: [{ cel: { expression } }] };
  const { status, causes } = await api.post(`${API}/deviceclasses?dryRun=All`, { metadata: { name: 'a' }, spec });
  return status === 201 ? [] : causes;
}

test.each([
  ['device.attributes["a"].healthy', []],
  ['device.attributes["a"].model.matches("^a+")', []],
  ['cel.bind(gpu, device.attributes["a"], gpu.fast && gpu.cool)', []],
  ['device.capacity["a"].memory.compareTo(quantity("1Gi")) >= 0', []],
  [loops(3), []],
  [loops(4), ['too complex']],
  ['device.driver', ['must evaluate to bool or the unknown type, not string']],
  ['dyn(1)', ['not dyn']],
  ['device.colour', ["undefined field 'colour'"]],
  ['cel.bind(1, 2, true)', ['variable names must be simple identifiers']],
  ['x'.repeat(10241), ['Too long']],
])('checks selector %#', async (expression, causes) =>
  expect(await causesOfSelector(expression)).toEqual(containing(causes)),
);

test.each([
  [{ allocationMode: 'All', count: 2 }, {}, 'must not be specified when'],
  [{ adminAccess: true }, {}, 'label on the containing namespace'],
  [{ tolerations: [{ operator: 'Exists', value: 'a' }] }, {}, 'must be empty for operator'],
  [{}, { constraints: [{ matchAttribute: 'numa' }] }, 'must include a domain'],
  [{}, { constraints: [{ matchAttribute: 'a/b', requests: ['nic'] }] }, 'must be the name of a request'],
  [{}, { config: [{ opaque: { driver: 'a', parameters: [] } }] }, 'must be a valid JSON object'],
  [{}, { requests: [{ name: 'a' }] }, 'exactly one of `exactly` or `firstAvailable`'],
])('claims and templates refuse %j %j', async (exactly, others, cause) => {
  const { metadata, spec } = claim('a', exactly, others);
  expect((await api.post(CLAIMS, { metadata, spec })).causes).toEqual(containing([cause]));
  const templates = `${API}/namespaces/default/resourceclaimtemplates`;
  expect((await api.post(templates, { metadata, spec: { spec } })).causes).toEqual(containing([cause]));
});

test('a namespace can allow admin access', async () => {
  await api.must.post('/api/v1/namespaces', {
    metadata: { name: 'ops', labels: { 'resource.kubernetes.io/admin-access': 'true' } },
  });
  expect((await api.post(`${API}/namespaces/ops/resourceclaims`, claim('a', { adminAccess: true }))).status).toBe(201);
});

test('a claim is allocated once, and its reports go with the allocation', async () => {
  await api.must.post(CLAIMS, claim('held'));
  const write = (status) => api.patch(`${CLAIMS}/held/status`, { status });
  const id = { driver: 'a', pool: 'p', device: 'one' };
  const allocation = (device) => ({ devices: { results: [{ ...id, device, request: 'gpu' }] } });
  expect((await api.patch(`${CLAIMS}/held`, claim('held', { count: 2 }))).causes).toEqual(containing(['immutable']));
  expect((await write({ reservedFor: [{ resource: 'pods', name: 'a', uid: 'a' }], devices: [id] })).causes).toEqual(
    containing(['`allocated` is not set', 'must be an allocated device']),
  );
  expect((await write({ allocation: allocation('one'), devices: [id] })).status).toBe(200);
  expect((await write({ allocation: allocation('two') })).causes).toEqual(containing(['immutable']));
  expect((await write({ allocation: null })).body.status).toEqual({});
});

const slice = (spec) => ({
  metadata: { name: 'a' },
  spec: { driver: 'a', pool: { name: 'p', resourceSliceCount: 1 }, nodeName: 'one', ...spec },
});

test.each([
  [{ allNodes: true }, ['but multiple fields are set']],
  [{ devices: [{ name: 'a' }, { name: 'a' }] }, ['Duplicate value']],
  [
    { devices: [{ name: 'a', attributes: { a: {}, 'b-': { int: 1 }, c: { version: '1.0' } } }] },
    ['exactly one value', 'C identifier', 'semver'],
  ],
])('a slice refuses %j', async (spec, causes) => {
  expect((await api.post(`${API}/resourceslices`, slice(spec))).causes).toEqual(containing(causes));
});

test('a slice drops gated fields, and stays with its node', async () => {
  const { body } = await api.post(
    `${API}/resourceslices`,
    slice({ devices: [{ name: 'a', taints: [{ key: 'a' }], bindsToNode: true }] }),
  );
  expect(body.spec.devices).toEqual([{ name: 'a' }]);
  expect((await api.get(`${API}/resourceslices?fieldSelector=spec.nodeName=one`)).body.items).toHaveLength(1);
  expect((await api.patch(`${API}/resourceslices/a`, { spec: { nodeName: 'two' } })).causes).toEqual(
    containing(['immutable']),
  );
});
