import { expect, test } from 'vitest';
import { testServer } from '../support/server.ts';

const api = testServer();
const NODES = '/api/v1/nodes';
const QUOTAS = '/api/v1/namespaces/default/resourcequotas';
const SCHEMAS = '/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas';
const LEVELS = '/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations';
const containing = (causes) => causes.map((cause) => expect.stringContaining(cause));

const taint = { key: 'a', effect: 'NoSchedule' };
const flow = (rule) => ({
  priorityLevelConfiguration: { name: 'a' },
  rules: [{ subjects: [{ kind: 'User', user: { name: 'a' } }], ...rule }],
});
const queued = (queuing) => ({ type: 'Limited', limited: { limitResponse: { type: 'Queue', queuing } } });

test.each([
  [NODES, { taints: [taint, taint] }, ['taints must be unique by key and effect pair']],
  [NODES, { podCIDRs: ['127.0.0.0/24', '127.0.1.0/24'] }, ['no more than one CIDR for each IP family']],
  [QUOTAS, { hard: { storage: '1', pods: '1.5' } }, ['must be a standard resource for quota', 'must be an integer']],
  [
    QUOTAS,
    { hard: { cpu: '1' }, scopes: ['BestEffort', 'NotBestEffort'] },
    ['applied to resource', 'conflicting scopes'],
  ],
  [
    QUOTAS,
    { scopeSelector: { matchExpressions: [{ scopeName: 'Terminating', operator: 'In' }] } },
    ["must be 'Exists'", 'at least one value'],
  ],
  [
    SCHEMAS,
    { ...flow({}), matchingPrecedence: 1 },
    ["only the schema named 'exempt'", 'at least one of resourceRules'],
  ],
  [
    SCHEMAS,
    flow({ nonResourceRules: [{ verbs: ['*', 'get'], nonResourceURLs: ['/a/*', '/a*'] }] }),
    ['other verbs', '[1]: Invalid'],
  ],
  [LEVELS, { type: 'Exempt' }, ["if and only if `name` is 'exempt'"]],
  [LEVELS, queued({ queues: 4 }), ['should not be greater than queues (4)']],
  [LEVELS, queued({ queues: 1024, handSize: 7 }), ['required entropy bits']],
])('%s refuses %j', async (path, spec, causes) => {
  expect((await api.post(path, { metadata: { name: 'a' }, spec })).causes).toEqual(containing(causes));
});

test('the mandatory priority level keeps its spec', async () => {
  const answer = await api.post(LEVELS, { metadata: { name: 'catch-all' }, spec: queued({}) });
  expect(answer.causes).toEqual(containing(["spec of 'catch-all' must equal the fixed value"]));
});

test('a new node is not ready, keeps its status, and is given its addresses once', async () => {
  const { body } = await api.post(NODES, { metadata: { name: 'one' }, status: { capacity: { cpu: '2' } } });
  expect(body.spec.taints).toEqual([{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }]);
  expect(body.status.allocatable).toEqual({ cpu: '2' });
  const assign = (podCIDR) => api.patch(`${NODES}/one`, { spec: { podCIDR } });
  expect((await assign('127.0.1.0/24')).body.spec.podCIDRs).toEqual(['127.0.1.0/24']);
  expect((await assign('127.0.2.0/24')).causes).toEqual(containing(['may not change podCIDR']));
});

test("a quota's scopes are a fixed set", async () => {
  await api.must.post(QUOTAS, { metadata: { name: 'scoped' }, spec: { scopes: ['Terminating', 'BestEffort'] } });
  expect((await api.patch(`${QUOTAS}/scoped`, { spec: { scopes: ['BestEffort', 'Terminating'] } })).status).toBe(200);
  expect((await api.patch(`${QUOTAS}/scoped`, { spec: { scopes: ['BestEffort'] } })).causes).toEqual(
    containing(['immutable']),
  );
});

test('the store is the one component', async () => {
  expect((await api.get('/api/v1/componentstatuses')).body.items).toEqual([
    { metadata: { name: 'etcd-0' }, conditions: [{ type: 'Healthy', status: 'True', message: 'ok' }] },
  ]);
});
