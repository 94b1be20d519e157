import { describe, expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';
import { selector, template } from './fixtures.ts';

const api = testServer();
const PATHS = { replicationcontrollers: '/api/v1', poddisruptionbudgets: '/apis/policy/v1' };
const pathOf = (resource) => `${PATHS[resource] ?? '/apis/apps/v1'}/namespaces/default/${resource}`;
const containing = (causes) => causes.map((cause) => expect.stringContaining(cause));

function workload(resource, name, spec = {}) {
  const own = resource === 'replicationcontrollers' ? undefined : selector;
  return { metadata: { name }, spec: { selector: own, template: template(), ...spec } };
}

async function create(resource, name, spec = {}) {
  await api.must.post(pathOf(resource), workload(resource, name, spec));
  return `${pathOf(resource)}/${name}`;
}

const claim = (storage) => ({
  metadata: { name: 'data' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
});

test.each([
  ['deployments', { replicas: 1, progressDeadlineSeconds: 600, strategy: { rollingUpdate: { maxSurge: '25%' } } }],
  ['daemonsets', { revisionHistoryLimit: 10, updateStrategy: { rollingUpdate: { maxUnavailable: 1, maxSurge: 0 } } }],
  ['statefulsets', { podManagementPolicy: 'OrderedReady', updateStrategy: { rollingUpdate: { partition: 0 } } }],
  ['replicationcontrollers', { replicas: 1, selector: { app: 'web' } }],
])('defaults %s', async (resource, spec) => {
  const { body } = await api.post(`${pathOf(resource)}?dryRun=All`, workload(resource, 'a'));
  expect(body).toMatchObject({ metadata: { generation: 1 }, spec });
});

test.each([
  ['deployments', { selector: {} }, ['empty selector is invalid for deployment']],
  ['deployments', { selector: { matchLabels: { a: 'b' } } }, ['`selector` does not match template `labels`']],
  ['deployments', { minReadySeconds: 600 }, ['must be greater than minReadySeconds']],
  ['deployments', { strategy: { type: 'Recreate', rollingUpdate: {} } }, ['spec.strategy.rollingUpdate: Forbidden']],
  ['deployments', { strategy: { rollingUpdate: { maxSurge: '0%', maxUnavailable: 0 } } }, ['may not be 0 when']],
  ['replicasets', { template: template({ restartPolicy: 'Never' }) }, ['restartPolicy: Unsupported value']],
  ['replicasets', { template: template({ activeDeadlineSeconds: 1 }) }, ['in ReplicaSet is not Supported']],
  ['replicationcontrollers', { template: undefined }, ['spec.selector: Required', 'spec.template: Required']],
  ['daemonsets', { updateStrategy: { rollingUpdate: { maxSurge: 1 } } }, ['may not be set when maxUnavailable']],
  ['statefulsets', { serviceName: 'a.b', ordinals: { start: -1 } }, ['spec.ordinals.start', 'must not contain dots']],
  ['statefulsets', { volumeClaimTemplates: [claim('0')] }, ['must be greater than zero']],
  ['poddisruptionbudgets', { minAvailable: '101%', maxUnavailable: 1 }, ['cannot be both set', 'greater than 100%']],
])('refuses %s with %j', async (resource, spec, causes) => {
  const answer = await api.post(`${pathOf(resource)}?dryRun=All`, workload(resource, 'a', spec));
  expect(answer.causes).toEqual(containing(causes));
});

test("a Deployment's generation follows its spec by value, and its annotations", async () => {
  const limited = (memory) => ({
    template: template({ containers: [{ name: 'a', image: 'a', resources: { limits: { memory } } }] }),
  });
  const path = await create('deployments', 'generation', limited('1Ki'));
  const generationAfter = async (at, patch) => (await api.patch(at, patch)).body.metadata.generation;
  expect(await generationAfter(path, { spec: limited('1024') })).toBe(1);
  expect(await generationAfter(`${path}/status`, { metadata: { annotations: { a: '1' } } })).toBe(1);
  expect(await generationAfter(path, { metadata: { annotations: { a: '2' } } })).toBe(2);
  expect(await generationAfter(path, { spec: limited('1025') })).toBe(3);
});

test('a status must add up, and its collisions only grow', async () => {
  const path = `${await create('deployments', 'status')}/status`;
  await api.must.patch(path, { status: { collisionCount: 2 } });
  const answer = await api.patch(path, { status: { replicas: 1, availableReplicas: 1, collisionCount: 1 } });
  expect(answer.causes).toEqual(containing(['cannot be greater than readyReplicas', 'cannot be decremented']));
});

test.each(['deployments', 'replicasets', 'daemonsets'])('the selector of %s is fixed', async (resource) => {
  const matchExpressions = [{ key: 'app', operator: 'Exists' }];
  const answer = await api.patch(await create(resource, 'fixed'), { spec: { selector: { matchExpressions } } });
  expect(answer.causes).toEqual(containing(['field is immutable']));
});

test("a StatefulSet's pods may mount its claims, which are fixed", async () => {
  const containers = [{ name: 'a', image: 'a', volumeMounts: [{ name: 'data', mountPath: '/data' }] }];
  const path = await create('statefulsets', 'claims', {
    template: template({ containers }),
    volumeClaimTemplates: [claim('1Ki')],
  });
  expect((await api.patch(path, { spec: { volumeClaimTemplates: [claim('1024')] } })).status).toBe(200);
  expect((await api.patch(path, { spec: { volumeClaimTemplates: [claim('2Ki')] } })).causes).toEqual(
    containing(['spec: Forbidden']),
  );
});

test('a DaemonSet counts the changes to its template alone', async () => {
  const path = await create('daemonsets', 'counted');
  const countAfter = async (spec) =>
    (await api.patch(path, { spec })).body.metadata.annotations['deprecated.daemonset.template.generation'];
  expect(await countAfter({ minReadySeconds: 1 })).toBe('1');
  expect(await countAfter({ template: { metadata: { labels: { a: 'b' } } } })).toBe('2');
});

test("a ControllerRevision's data is a fixed object", async () => {
  const path = pathOf('controllerrevisions');
  expect((await api.post(path, { metadata: { name: 'a' }, data: [] })).causes).toEqual(
    containing(['valid JSON object']),
  );
  await api.must.post(path, { metadata: { name: 'a' }, data: { a: 1 } });
  expect((await api.patch(`${path}/a`, { data: { a: 2 }, revision: 2 })).causes).toEqual(containing(['immutable']));
});

describe.each(['deployments', 'replicasets', 'statefulsets', 'replicationcontrollers'])(
  'the scale of %s',
  (resource) => {
    test('shows and sets the replicas', async () => {
      const path = await create(resource, 'scaled', { replicas: 2 });
      expect((await api.get(`${path}/scale`)).body).toMatchObject({
        kind: 'Scale',
        spec: { replicas: 2 },
        status: { selector: 'app=web' },
      });
      expect((await api.patch(`${path}/scale`, { spec: { replicas: -1 } })).status).toBe(422);
      await api.must.patch(`${path}/scale`, { spec: { replicas: 0 } });
      expect((await api.get(path)).body).toMatchObject({ metadata: { generation: 2 }, spec: { replicas: 0 } });
    });
  },
);
