import { expect, test } from 'vitest';
import { cluster, isReady, until, workload } from '../support/cluster.ts';

const DB = 'statefulsets/db';
const AGENT = 'daemonsets/agent';
const images = (c) =>
  until(async () =>
    (await c.list('pods')).map((pod) => `${pod.spec.containers[0].image}${isReady(pod) ? '' : ' unready'}`),
  );
const volumeClaimTemplates = [
  { metadata: { name: 'data' }, spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } },
];

test('a StatefulSet makes its pods in order with their claims, and removes them in reverse', async () => {
  const c = await cluster();
  const seen = await c.states('pods');
  await c.create('statefulsets', workload('db', { replicas: 3, serviceName: 'db', volumeClaimTemplates }));
  await c.status(DB).toMatchObject({ readyReplicas: 3, availableReplicas: 3, currentReplicas: 3, updatedReplicas: 3 });
  const { status } = await c.get(DB);
  expect(await c.get('pods/db-2')).toMatchObject({
    metadata: {
      labels: {
        'statefulset.kubernetes.io/pod-name': 'db-2',
        'apps.kubernetes.io/pod-index': '2',
        'controller-revision-hash': status.updateRevision,
      },
    },
    spec: { hostname: 'db-2', subdomain: 'db', volumes: [{ persistentVolumeClaim: { claimName: 'data-db-2' } }, {}] },
  });
  await c.patch(DB, { spec: { replicas: 1 } });
  await until(() => c.names('pods')).toEqual(['db-0']);
  const states = await seen();
  expect([...new Set(states.map((pods) => pods.map(({ metadata }) => metadata.name).join()))]).toEqual([
    'db-0',
    'db-0,db-1',
    'db-0,db-1,db-2',
  ]);
  expect(states.filter((pods) => !pods.slice(0, -1).every(isReady))).toEqual([]);
  expect(await c.names('persistentvolumeclaims')).toEqual(['data-db-0', 'data-db-1', 'data-db-2']);
});

test('its claims follow the retention policy', async () => {
  const c = await cluster();
  const persistentVolumeClaimRetentionPolicy = { whenScaled: 'Delete', whenDeleted: 'Delete' };
  await c.create(
    'statefulsets',
    workload('db', { replicas: 2, ordinals: { start: 5 }, volumeClaimTemplates, persistentVolumeClaimRetentionPolicy }),
  );
  await c.status(DB).toMatchObject({ readyReplicas: 2 });
  await c.patch(DB, { spec: { replicas: 1 } });
  await until(() => c.names('persistentvolumeclaims')).toEqual(['data-db-5']);
  await c.remove(DB);
  await until(() => c.names('persistentvolumes')).toEqual([]);
});

test('it rolls from the top down to its partition, stops at a pod that is not ready, and goes back by a revision', async () => {
  const c = await cluster();
  await c.create(
    'statefulsets',
    workload('db', {
      replicas: 3,
      podManagementPolicy: 'Parallel',
      updateStrategy: { rollingUpdate: { partition: 1 } },
    }),
  );
  await images(c).toEqual(['app:1', 'app:1', 'app:1']);
  const script = c.server.podScripts.add({ image: 'app:2', outcome: 'NeverReady' });
  await c.setImage(DB, 'app:2');
  await c.idle();
  await images(c).toEqual(['app:1', 'app:1', 'app:2 unready']);
  script.remove();
  await images(c).toEqual(['app:1', 'app:2', 'app:2']);
  await c.remove('pods/db-0');
  await c.idle();
  await images(c).toEqual(['app:1', 'app:2', 'app:2']);
  await c.patch(DB, { spec: { updateStrategy: { rollingUpdate: { partition: 0 } } } });
  await until(async () => (await c.get(DB)).status).toSatisfy(
    (status) => status.updatedReplicas === 3 && status.currentRevision === status.updateRevision,
  );

  const first = (await c.list('controllerrevisions')).find(({ revision }) => revision === 1);
  await c.patch(DB, first.data, 'strategic');
  await images(c).toEqual(['app:1', 'app:1', 'app:1']);
  expect((await c.get(`controllerrevisions/${first.metadata.name}`)).revision).toBe(3);
});

test('a DaemonSet follows the labels and taints of nodes, and runs on one that is cordoned', async () => {
  const c = await cluster();
  const nodes = () => until(async () => (await c.list('pods')).map(({ spec }) => spec.nodeName).sort());
  await c.patch('nodes/node-1', { spec: { unschedulable: true } });
  await c.create('daemonsets', workload('agent', {}, { nodeSelector: { 'kubernetes.io/os': 'linux' } }));
  await c
    .status(AGENT)
    .toMatchObject({ desiredNumberScheduled: 3, numberReady: 3, updatedNumberScheduled: 3, numberAvailable: 3 });
  await c.patch('nodes/node-2', { metadata: { labels: { 'kubernetes.io/os': 'windows' } } });
  await nodes().toEqual(['node-1', 'node-3']);
  await c.patch('nodes/node-3', { spec: { taints: [{ key: 'own', effect: 'NoSchedule' }] } });
  await c.status(AGENT).toMatchObject({ desiredNumberScheduled: 1, numberMisscheduled: 1 });
  await c.create('nodes', { metadata: { name: 'extra', labels: { 'keelson.test/simulated': 'true' } } });
  await nodes().toEqual(['extra', 'node-1', 'node-3']);
});

test.each([
  [{ maxUnavailable: 1 }, 2, 3],
  [{ maxUnavailable: 0, maxSurge: 1 }, 3, 4],
])('with %j it keeps %i pods ready and has at most %i', async (rollingUpdate, least, most) => {
  const c = await cluster();
  await c.create('daemonsets', workload('agent', { revisionHistoryLimit: 0, updateStrategy: { rollingUpdate } }));
  await images(c).toEqual(['app:1', 'app:1', 'app:1']);
  const seen = await c.states('pods');
  await c.setImage(AGENT, 'app:2');
  await images(c).toEqual(['app:2', 'app:2', 'app:2']);
  const states = (await seen()).map((pods) => pods.filter(({ metadata }) => !metadata.deletionTimestamp));
  expect([
    Math.min(...states.map((pods) => pods.filter(isReady).length)),
    Math.max(...states.map((pods) => pods.length)),
  ]).toEqual([least, most]);
  await until(() => c.list('controllerrevisions')).toMatchObject([{ revision: 2 }]);
});
