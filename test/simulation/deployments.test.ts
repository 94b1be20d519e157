import { expect, test } from 'vitest';
import { cluster, isReady, pod, until, workload } from '../support/cluster.ts';

const WEB = 'deployments/web';
const REVISION = 'deployment.kubernetes.io/revision';
const live = (pods) => pods.filter(({ metadata }) => !metadata.deletionTimestamp);
const imagesOf = (pods) => [...new Set(pods.map(({ spec }) => spec.containers[0].image))];
const sizes = (c) =>
  until(async () =>
    Object.fromEntries(
      (await c.list('replicasets')).map(({ spec }) => [spec.template.spec.containers[0].image, spec.replicas]),
    ),
  );
const rolledOut = (c, generation, replicas) =>
  c.status(WEB).toMatchObject({
    observedGeneration: generation,
    replicas,
    updatedReplicas: replicas,
    availableReplicas: replicas,
  });

test('a Deployment gets ready pods, spread over the nodes, and loses them when it is deleted', async () => {
  const c = await cluster();
  await c.create('deployments', workload('web', { replicas: 3 }));
  await rolledOut(c, 1, 3);
  await c.condition(WEB, 'Progressing').toMatchObject({ status: 'True', reason: 'NewReplicaSetAvailable' });
  const [[set], pods] = [await c.list('replicasets'), await c.list('pods')];
  const hash = set.metadata.labels['pod-template-hash'];
  expect(set.metadata).toMatchObject({
    name: `web-${hash}`,
    annotations: { [REVISION]: '1' },
    managedFields: [{ manager: 'kube-controller-manager' }, {}],
  });
  expect(pods.map(({ metadata }) => metadata.labels)).toEqual(Array(3).fill({ app: 'web', 'pod-template-hash': hash }));
  expect(pods.map(({ spec }) => spec.nodeName).sort()).toEqual(['node-1', 'node-2', 'node-3']);
  expect(new Set(pods.map(({ status }) => status.podIP.match(/^127\.128\.0\.\d+$/)[0])).size).toBe(3);
  await c.events('web').toEqual([`ScalingReplicaSet: Scaled up replica set web-${hash} from 0 to 3`]);

  await c.remove(`pods/${pods[0].metadata.name}`);
  await until(async () => (await c.list('pods')).filter(isReady).length === 3 && c.names('pods')).toEqual(
    expect.not.arrayContaining([pods[0].metadata.name]),
  );
  await c.remove(WEB, { propagationPolicy: 'Foreground' });
  await until(() => c.names('deployments')).toEqual([]);
  expect(await c.names('pods')).toEqual([]);
});

test('a rolling update keeps within its surge and its availability, and a rollback renumbers the old set', async () => {
  const c = await cluster();
  await c.create(
    'deployments',
    workload('web', { replicas: 6, strategy: { rollingUpdate: { maxSurge: 2, maxUnavailable: 1 } } }),
  );
  await rolledOut(c, 1, 6);
  const seen = await c.states('pods');
  await c.setImage(WEB, 'app:2');
  await rolledOut(c, 2, 6);
  const states = (await seen()).map(live);
  expect(Math.max(...states.map((pods) => pods.length))).toBeLessThanOrEqual(8);
  expect(Math.min(...states.map((pods) => pods.filter(isReady).length))).toBeGreaterThanOrEqual(5);
  expect(imagesOf(states.at(-1))).toEqual(['app:2']);

  await c.setImage(WEB, 'app:1');
  await rolledOut(c, 3, 6);
  const current = (await c.list('replicasets')).find(({ spec }) => spec.replicas > 0);
  expect(current.metadata.annotations).toMatchObject({ [REVISION]: '3', [`${REVISION}-history`]: '1' });
  expect((await c.get(WEB)).metadata.annotations[REVISION]).toBe('3');
  await c.patch(WEB, { spec: { revisionHistoryLimit: 0 } });
  await sizes(c).toEqual({ 'app:1': 6 });
});

test('Recreate waits until the old pods have gone', async () => {
  const c = await cluster();
  c.server.podScripts.add({ image: 'app:1', stopAfterMs: 50 });
  await c.create('deployments', workload('web', { replicas: 2, strategy: { type: 'Recreate' } }));
  await rolledOut(c, 1, 2);
  const seen = await c.states('pods');
  await c.setImage(WEB, 'app:2');
  await rolledOut(c, 2, 2);
  const running = (await seen()).map((pods) =>
    imagesOf(pods.filter(({ status }) => status.phase !== 'Succeeded')).join(),
  );
  expect([...new Set(running)]).toEqual(['app:1', '', 'app:2']);
});

test('a rollout that is stuck keeps its old pods, scales in proportion, and passes its deadline', async () => {
  const c = await cluster();
  c.server.podScripts.add({ image: '*:bad', outcome: 'ImagePullBackOff' });
  await c.create(
    'deployments',
    workload('web', { replicas: 10, strategy: { rollingUpdate: { maxSurge: 3, maxUnavailable: 2 } } }),
  );
  await rolledOut(c, 1, 10);
  await c.setImage(WEB, 'app:bad');
  await sizes(c).toEqual({ 'app:1': 8, 'app:bad': 5 });
  await c.patch(WEB, { spec: { replicas: 15, progressDeadlineSeconds: 1 } });
  await sizes(c).toEqual({ 'app:1': 11, 'app:bad': 7 });
  await c.condition(WEB, 'Progressing').toMatchObject({ status: 'False', reason: 'ProgressDeadlineExceeded' });
});

test('a paused Deployment scales and does not roll', async () => {
  const c = await cluster();
  await c.create('deployments', workload('web'));
  await rolledOut(c, 1, 1);
  await c.patch(WEB, { spec: { paused: true, replicas: 2 } });
  await c.setImage(WEB, 'app:2');
  await c.status(WEB).toMatchObject({ observedGeneration: 3, readyReplicas: 2 });
  await c.condition(WEB, 'Progressing').toMatchObject({ status: 'Unknown', reason: 'DeploymentPaused' });
  await sizes(c).toEqual({ 'app:1': 2 });
  await c.patch(WEB, { spec: { paused: false } });
  await sizes(c).toEqual({ 'app:1': 0, 'app:2': 2 });
});

test('pods that are refused show in the conditions, until they are let in', async () => {
  const c = await cluster({ expectedErrors: /serviceaccount .*absent/ });
  await c.create('deployments', workload('web', { minReadySeconds: 1 }, { serviceAccountName: 'absent' }));
  await c
    .condition(WEB, 'ReplicaFailure')
    .toMatchObject({ reason: 'FailedCreate', message: expect.stringContaining('"absent" not found') });
  await c.create('serviceaccounts', { metadata: { name: 'absent' } });
  await rolledOut(c, 1, 1);
  await c.condition(WEB, 'ReplicaFailure').toBeUndefined();
});

test.each([
  ['replicasets', { matchLabels: { app: 'web' } }],
  ['replicationcontrollers', { app: 'web' }],
])('%s adopt a pod that they select, and let go of one that they no longer do', async (resource, selector) => {
  const c = await cluster();
  await c.create('pods', pod('web'));
  await c.create(resource, workload('web', { selector }));
  await c.status(`${resource}/web`).toMatchObject({ replicas: 1, readyReplicas: 1, fullyLabeledReplicas: 1 });
  expect(await c.list('pods')).toMatchObject([{ metadata: { ownerReferences: [{ name: 'web', controller: true }] } }]);
  await c.patch('pods/web', { metadata: { labels: { app: 'other' } } });
  await until(async () => (await c.list('pods')).map(({ metadata }) => metadata.ownerReferences?.length)).toEqual([
    undefined,
    1,
  ]);
});

test('scaling down takes the pods that are least missed', async () => {
  const c = await cluster();
  await c.create('replicasets', workload('web', { replicas: 3 }));
  await c.status('replicasets/web').toMatchObject({ readyReplicas: 3 });
  const [dear, , sick] = await c.names('pods');
  await c.patch(`pods/${dear}`, { metadata: { annotations: { 'controller.kubernetes.io/pod-deletion-cost': '9' } } });
  await c.patch(`pods/${sick}`, { metadata: { annotations: { 'controller.kubernetes.io/pod-deletion-cost': '99' } } });
  c.server.podScripts.add({ name: sick, outcome: 'NeverReady' });
  await c.status('replicasets/web').toMatchObject({ readyReplicas: 2 });
  await c.patch('replicasets/web', { spec: { replicas: 1 } });
  await until(() => c.names('pods')).toEqual([dear]);
});

test('a budget counts the pods of a Deployment, and refuses the eviction that it cannot spare', async () => {
  const c = await cluster();
  await c.create('poddisruptionbudgets', {
    metadata: { name: 'web' },
    spec: { selector: { matchLabels: { app: 'web' } }, maxUnavailable: '25%' },
  });
  await c.create('deployments', workload('web', { replicas: 4 }));
  await c
    .status('poddisruptionbudgets/web')
    .toMatchObject({ expectedPods: 4, desiredHealthy: 3, currentHealthy: 4, disruptionsAllowed: 1 });
  const [first, second] = await c.names('pods');
  await c.patch('nodes/node-1', { spec: { unschedulable: true } });
  await c.patch('nodes/node-2', { spec: { unschedulable: true } });
  await c.patch('nodes/node-3', { spec: { unschedulable: true } });
  const evict = (name) =>
    c.create(`pods/${name}/eviction`, { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } });
  await evict(first);
  await c.idle();
  await expect(evict(second)).rejects.toThrow('needs 3 healthy pods and has 3 currently');
  await c.patch('nodes/node-1', { spec: { unschedulable: false } });
  await c
    .condition('poddisruptionbudgets/web', 'DisruptionAllowed')
    .toMatchObject({ status: 'True', reason: 'SufficientPods' });
});
