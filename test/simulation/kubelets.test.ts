import { expect, test } from 'vitest';
import { cluster, conditionOf, isReady, pathOf, pod, until, workload } from '../support/cluster.ts';

const WEB = 'pods/web';
const container = (c, at = WEB) => until(async () => (await c.get(at)).status.containerStatuses?.[0]);

test.each([
  [{ outcome: 'NeverReady' }, 'Always', 'Running', { ready: false, state: { running: {} } }],
  [{ outcome: 'ImagePullBackOff' }, 'Always', 'Pending', { state: { waiting: { reason: 'ImagePullBackOff' } } }],
  [
    { outcome: 'CrashLoopBackOff' },
    'Always',
    'Running',
    {
      restartCount: expect.toSatisfy((count) => count > 1),
      state: { waiting: { reason: 'CrashLoopBackOff' } },
      lastState: { terminated: { exitCode: 1 } },
    },
  ],
  [
    { outcome: 'OOMKilled' },
    'Always',
    'Running',
    { ready: false, lastState: { terminated: { reason: 'OOMKilled', exitCode: 137 } } },
  ],
  [{ outcome: 'OOMKilled' }, 'Never', 'Failed', { state: { terminated: { reason: 'OOMKilled' } } }],
  [{ exitCode: 3 }, 'Never', 'Failed', { restartCount: 0, state: { terminated: { reason: 'Error', exitCode: 3 } } }],
  [{ logs: '' }, 'OnFailure', 'Succeeded', { state: { terminated: { reason: 'Completed', exitCode: 0 } } }],
])('%j with the policy %s leaves a pod %s', async (script, restartPolicy, phase, status) => {
  const c = await cluster();
  c.server.podScripts.add({ labels: { app: 'web' }, ...script });
  await c.create('pods', pod('web', { restartPolicy }));
  await c.create('pods', pod('other'));
  await container(c).toMatchObject(status);
  expect(await c.get(WEB)).toSatisfy((each) => each.status.phase === phase && !isReady(each));
  await c.condition('pods/other', 'Ready').toMatchObject({ status: 'True' });
});

test('a pod is ready only after its delay, fails when a script comes, and recovers when that goes', async () => {
  const c = await cluster();
  const seen = await c.states('pods');
  c.server.podScripts.add({ image: 'app:*', afterMs: 30 });
  await c.create('pods', pod('web'));
  await container(c).toMatchObject({ ready: true });
  expect((await seen()).map(([each]) => `${each.status.phase} ${isReady(each)}`).slice(-2)).toEqual([
    'Running false',
    'Running true',
  ]);
  const crash = c.server.podScripts.add({ name: 'web', outcome: 'CrashLoopBackOff' });
  await c.events('web').toContainEqual(expect.stringMatching(/^BackOff: Back-off restarting failed container app/));
  crash.remove();
  await container(c).toMatchObject({ ready: true, lastState: { terminated: { exitCode: 1 } } });
  await c.patch(WEB, { spec: { containers: [{ name: 'app', image: 'app:2' }] } }, 'strategic');
  await container(c).toMatchObject({ ready: true, image: 'app:2' });
});

test('init containers go first, a sidecar stops with the pod, and a readiness gate is heeded', async () => {
  const c = await cluster();
  const script = c.server.podScripts.add({ container: 'prepare', exitCode: 1 });
  const initContainers = [
    { name: 'proxy', image: 'proxy', restartPolicy: 'Always' },
    { name: 'prepare', image: 'prepare' },
  ];
  await c.create('pods', pod('web', { initContainers, restartPolicy: 'OnFailure' }));
  await c
    .condition(WEB, 'Initialized')
    .toMatchObject({ status: 'False', message: 'containers with incomplete status: [prepare]' });
  await container(c).toMatchObject({ state: { waiting: { reason: 'PodInitializing' } } });
  script.remove();
  await c.status(WEB).toMatchObject({
    phase: 'Succeeded',
    initContainerStatuses: [{ state: { terminated: {} } }, { state: { terminated: { exitCode: 0 } } }],
  });

  await c.create('pods', pod('gated', { readinessGates: [{ conditionType: 'example.com/ok' }] }));
  await c.condition('pods/gated', 'Ready').toMatchObject({ reason: 'ReadinessGatesNotReady' });
  await c.patch(
    'pods/gated/status',
    { status: { conditions: [{ type: 'example.com/ok', status: 'True' }] } },
    'strategic',
  );
  await c.condition('pods/gated', 'Ready').toMatchObject({ status: 'True' });
});

test('a pod waits for its volumes and then for its variables, unless they are optional', async () => {
  const c = await cluster();
  const volumes = [
    { name: 'keys', secret: { secretName: 'keys' } },
    { name: 'extra', configMap: { name: 'absent', optional: true } },
  ];
  await c.create(
    'pods',
    pod('web', { volumes }, { env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'settings', key: 'a' } } }] }),
  );
  await c.events('web').toContain('FailedMount: MountVolume.SetUp failed for volume "keys" : secret "keys" not found');
  await container(c).toMatchObject({ state: { waiting: { reason: 'ContainerCreating' } } });
  expect((await c.api.get(pathOf(`${WEB}/log`))).body.message).toBe(
    'container "app" in pod "web" is waiting to start: ContainerCreating',
  );
  await c.create('secrets', { metadata: { name: 'keys' } });
  await container(c).toMatchObject({
    state: { waiting: { reason: 'CreateContainerConfigError', message: 'configmap "settings" not found' } },
  });
  await c.create('configmaps', { metadata: { name: 'settings' } });
  await container(c).toMatchObject({
    state: { waiting: { message: "couldn't find key a in ConfigMap default/settings" } },
  });
  await c.patch('configmaps/settings', { data: { a: '' } });
  await container(c).toMatchObject({ ready: true });
});

test('logs are those of the script, a followed log ends with its container, and nothing is dialled', async () => {
  const c = await cluster();
  c.server.podScripts.add({ name: 'web', logs: 'one\ntwo\n' });
  await c.create('pods', pod('web'));
  await c.create('services', { metadata: { name: 'web' }, spec: { selector: { app: 'web' }, ports: [{ port: 1 }] } });
  await container(c).toMatchObject({ ready: true });
  const log = async (query) => (await c.api.get(pathOf(`${WEB}/log?${query}`))).text;
  expect([await log(''), await log('tailLines=1'), await log('limitBytes=2')]).toEqual(['one\ntwo\n', 'two\n', 'on']);
  expect(await log('timestamps=true')).toMatch(/^\S+Z one\n\S+Z two\n$/);
  expect(await log('previous=true')).toContain('previous terminated container');
  expect((await c.api.get(pathOf(`${WEB}/exec?command=ls&stdout=true`))).body.message).toMatch(
    /^node node-\d is simulated/,
  );
  await until(async () => (await c.api.get(pathOf('services/web:1/proxy/'))).body.message).toBe('address not allowed');

  const { stream } = await c.api.watch(pathOf(`${WEB}/log?follow=true`));
  expect(stream.readableEnded).toBe(false);
  await c.remove(WEB);
  expect((await stream.toArray()).join('')).toBe('one\ntwo\n');
});

test('a node that is down is unreachable, and its pods move once they have put up with that for long enough', async () => {
  const c = await cluster();
  await c.create('deployments', workload('web', { replicas: 3 }));
  await c.status('deployments/web').toMatchObject({ readyReplicas: 3 });
  await c.server.nodes.takeDown('node-2');
  await c.status('deployments/web').toMatchObject({ readyReplicas: 2, replicas: 3 });
  const node = await c.get('nodes/node-2');
  expect([conditionOf(node, 'Ready').status, node.spec.taints.map(({ effect }) => effect)]).toEqual([
    'Unknown',
    ['NoSchedule', 'NoExecute'],
  ]);
  await c.server.nodes.bringUp('node-2');
  await c.status('deployments/web').toMatchObject({ readyReplicas: 3 });

  await c.server.nodes.takeDown('node-2', { forSeconds: 300 });
  await until(() => c.list('pods?fieldSelector=spec.nodeName=node-2')).toMatchObject([
    { metadata: { deletionTimestamp: expect.any(String) } },
  ]);
  await c.status('deployments/web').toMatchObject({ readyReplicas: 3 });
  await c.remove('nodes/node-2');
  await until(() => c.names('pods')).toHaveLength(3);
  await expect(c.server.nodes.takeDown('node-2')).rejects.toThrow('"node-2" not found');
});

test('controllers can be left out, and a server without nodes has none', async () => {
  const c = await cluster({ controllers: ['-scheduler'] });
  await c.create('replicasets', workload('web'));
  await c.create('pods', pod('bound', { nodeName: 'node-1' }));
  await c.idle();
  expect((await c.list('pods')).map(({ status }) => status.phase)).toEqual(['Running', 'Pending']);

  for (const options of [{ controllers: ['kubelet'] }, { nodes: 0 }]) {
    const other = await cluster(options);
    await other.create('replicasets', workload('web'));
    await other.idle();
    expect([await other.names('pods'), (await other.names('nodes')).length]).toEqual([[], options.nodes ?? 3]);
  }
  await expect(cluster({ controllers: ['-shceduler'] })).rejects.toThrow('there is no controller "-shceduler"');
  await expect(cluster({ nodes: 1.5 })).rejects.toThrow('whole number');
});

test('a restore in the middle of a rollout brings back the same pods, and the controllers go on from there', async () => {
  const c = await cluster();
  const empty = await c.server.snapshot();
  await c.create('deployments', workload('web', { replicas: 9 }, {}, { resources: { requests: { cpu: '8' } } }));
  await c.idle();
  const identities = async () =>
    (await c.list('pods')).map(({ metadata, spec, status }) => [
      metadata.uid,
      spec.nodeName,
      status.podIP,
      status.conditions,
    ]);
  const [running, before] = [await c.server.snapshot(), await identities()];
  for (let turns = 0; turns < 12; turns += 2) {
    await c.setImage('deployments/web', `app:${turns + 2}`);
    for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
    await c.server.restore(running);
    await c.idle();
    expect(await identities()).toEqual(before);
  }
  await c.server.nodes.takeDown('node-1', { forSeconds: 300 });
  await c.server.restore(running);
  await c.patch('deployments/web', { spec: { replicas: 13 } });
  await c.idle();
  await c.status('deployments/web').toMatchObject({ replicas: 13, readyReplicas: 12 });
  expect(new Set((await c.list('pods')).map(({ status }) => status.podIP)).size).toBe(13);
  await c.server.restore(empty);
  await c.idle();
  expect([await c.names('pods'), await c.names('events'), await c.names('replicasets')]).toEqual([[], [], []]);
});

test('a namespace with workloads is deleted whole', async () => {
  const c = await cluster();
  await c.server.apply(
    { apiVersion: 'apps/v1', kind: 'Deployment', ...workload('web', { replicas: 3 }) },
    { namespace: 'shop' },
  );
  await until(async () => (await c.api.must.get('/api/v1/pods')).items.filter(isReady)).toHaveLength(3);
  await c.remove('namespaces/shop');
  await until(() => c.names('namespaces')).not.toContain('shop');
});

test("a script holds wherever it is among the manifests, and a finished pod's log outlasts it", async () => {
  const c = await cluster();
  const maps = [...'abcde'].map((name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } }));
  await c.server.apply([
    { apiVersion: 'v1', kind: 'Pod', ...pod('web', { restartPolicy: 'Never' }) },
    ...maps,
    {
      apiVersion: 'keelson.test/v1',
      kind: 'PodScript',
      metadata: { name: 'a' },
      spec: { exitCode: 1, afterMs: 0, logs: 'first' },
    },
  ]);
  await c.status(WEB).toMatchObject({ phase: 'Failed' });
  await c.remove('podscripts/a');
  c.server.podScripts.add({ logs: 'second' });
  expect((await c.api.get(pathOf(`${WEB}/log`))).text.trim()).toBe('first');
});
