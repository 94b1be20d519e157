import { expect, test } from 'vitest';
import { testServer } from '../../../../test/support/server.ts';
import { container, PODS, pod } from './fixtures.ts';

const api = testServer();
const BUDGETS = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';
const causeLike = (text) => [expect.stringContaining(text)];
const evict = (name, deleteOptions?) =>
  api.post(`${PODS}/${name}/eviction`, {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name },
    deleteOptions,
  });

test('a pod is bound once', async () => {
  await api.must.post(PODS, pod('bound'));
  const bind = () => api.post(`${PODS}/bound/binding`, { metadata: { name: 'bound' }, target: { name: 'n' } });
  expect((await bind()).status).toBe(201);
  expect(await api.must.get(`${PODS}/bound`)).toMatchObject({
    spec: { nodeName: 'n' },
    status: { conditions: [{ type: 'PodScheduled', status: 'True' }] },
  });
  expect((await bind()).body.message).toContain('is already assigned to node "n"');
});

test('a status keeps its class, its families apart, and its finished containers finished', async () => {
  await api.must.post(PODS, pod('job', { restartPolicy: 'Never' }));
  const report = (status) => api.patch(`${PODS}/job/status`, { status });
  const inState = (state) => report({ containerStatuses: [{ name: 'app', state }] });
  expect((await report({ qosClass: 'Guaranteed' })).causes).toEqual(causeLike('field is immutable'));
  expect((await report({ podIPs: [{ ip: '127.0.0.1' }, { ip: '127.0.0.2' }] })).causes).toEqual(
    causeLike('one IP for each'),
  );
  expect((await report({ podIP: '127.0.0.3' })).body.status.podIPs).toEqual([{ ip: '127.0.0.3' }]);
  await inState({ terminated: {} });
  expect((await inState({ running: {} })).causes).toEqual(causeLike('may not be transitioned'));
});

test('ephemeral containers can only be added', async () => {
  await api.must.post(PODS, pod('debugged'));
  const set = (ephemeralContainers) =>
    api.patch(`${PODS}/debugged/ephemeralcontainers`, { spec: { hostname: 'ignored', ephemeralContainers } });
  expect((await set([container({ ports: [{ containerPort: 1 }] }, 'debug')])).causes).toEqual(
    causeLike('ports: Forbidden'),
  );
  const { spec } = (await set([container({}, 'debug')])).body;
  expect([spec.hostname, spec.ephemeralContainers.length]).toEqual([undefined, 1]);
  expect((await set([container({ args: ['a'] }, 'debug')])).causes).toEqual(causeLike('may not be changed'));
  expect((await set(null)).causes).toEqual(causeLike('may not be removed'));
});

test('a resize changes processor and memory, within the class', async () => {
  const resources = { requests: { cpu: '1', memory: '1Gi' }, limits: { cpu: '2', memory: '1Gi' } };
  await api.must.post(PODS, pod('sized', { containers: [container({ resources })] }));
  const request = (requests) =>
    api.patch(
      `${PODS}/sized/resize`,
      { spec: { containers: [{ name: 'app', image: 'ignored', resources: { requests } }] } },
      'strategic',
    );
  expect((await request({ cpu: '500m' })).body.spec.containers).toMatchObject([
    { image: 'app:1', resources: { requests: { cpu: '500m' } } },
  ]);
  expect((await request({ cpu: '2' })).causes).toEqual(causeLike('QOS Class may not change'));
  expect((await request({ 'ephemeral-storage': '1' })).causes).toEqual(causeLike('only cpu and memory'));
});

test('evictions that race spend no more than the budget allows', async () => {
  await api.must.post(BUDGETS, {
    metadata: { name: 'web' },
    spec: { minAvailable: 3, selector: { matchLabels: { app: 'web' } } },
  });
  const names = ['a', 'b', 'c', 'd', 'e'];
  for (const name of names) {
    await api.must.post(PODS, pod(name, { nodeName: 'n' }, { labels: { app: 'web' } }));
    await api.must.patch(`${PODS}/${name}/status`, {
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    });
  }
  expect((await evict('a')).body.details.retryAfterSeconds).toBe(10);
  await api.must.patch(`${BUDGETS}/web/status`, { status: { observedGeneration: 1, disruptionsAllowed: 2 } });
  expect((await evict('a', { dryRun: ['All'] })).status).toBe(201);

  const answers = await Promise.all(names.map((name) => evict(name)));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 429, 429, 429]);
  const { items } = await api.must.get(`${PODS}?labelSelector=app=web`);
  const going = items.filter(({ metadata }) => metadata.deletionTimestamp);
  expect(going.map(({ status }) => status.conditions.at(-1).type)).toEqual(['DisruptionTarget', 'DisruptionTarget']);
  expect(Object.keys((await api.must.get(`${BUDGETS}/web`)).status.disruptedPods)).toEqual(
    going.map(({ metadata }) => metadata.name),
  );
});
