import { expect, test } from 'vitest';
import { cluster, conditionOf, pod, until, workload } from '../support/cluster.ts';

const ZONE = 'topology.kubernetes.io/zone';
const HOST = 'kubernetes.io/hostname';
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const cpu = (amount) => ({ resources: { requests: { cpu: amount } } });
const near = (kind, app, topologyKey = HOST) => ({
  affinity: { [kind]: { [REQUIRED]: [{ topologyKey, labelSelector: { matchLabels: { app } } }] } },
});
const placeOf = (each) => each.spec.nodeName ?? conditionOf(each, 'PodScheduled')?.message;
const place = (c, name) => until(async () => placeOf(await c.get(`pods/${name}`)));
const places = (c) => until(async () => (await c.list('pods')).map(placeOf).sort());
const nowhere = (why) => `0/3 nodes are available: ${why}.`;

test('a pod goes where its selector and affinity say, or is told what is wrong with each node', async () => {
  const c = await cluster();
  const inZone = (operator, ...values) => ({ matchExpressions: [{ key: ZONE, operator, values }] });
  await c.create('pods', pod('selected', { nodeSelector: { [ZONE]: 'zone-b' } }));
  await c.create(
    'pods',
    pod('required', {
      affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [inZone('NotIn', 'zone-a', 'zone-b')] } } },
    }),
  );
  await c.create(
    'pods',
    pod('preferred', {
      affinity: {
        nodeAffinity: {
          preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference: inZone('In', 'zone-c') }],
        },
      },
    }),
  );
  await places(c).toEqual(['node-2', 'node-3', 'node-3']);

  await c.patch('nodes/node-1', { spec: { unschedulable: true } });
  await c.patch('nodes/node-2', { spec: { taints: [{ key: 'team', value: 'a', effect: 'NoSchedule' }] } });
  await c.create('pods', pod('picky', { nodeSelector: { [ZONE]: 'zone-b' } }));
  const message = nowhere(
    "1 node(s) didn't match Pod's node affinity/selector, 1 node(s) had untolerated taint {team: a}, 1 node(s) were unschedulable",
  );
  await place(c, 'picky').toBe(message);
  await c.events('picky').toEqual([`FailedScheduling: ${message}`]);
  await c.patch(
    'pods/picky',
    [{ op: 'add', path: '/spec/tolerations/-', value: { key: 'team', operator: 'Exists' } }],
    'json',
  );
  await place(c, 'picky').toBe('node-2');
});

test('pods fill the nodes and no more, and the most important takes the room that comes free', async () => {
  const c = await cluster();
  await c.create('replicasets', workload('big', { replicas: 7 }, {}, cpu('16')));
  await places(c).toEqual([nowhere('3 Insufficient cpu'), 'node-1', 'node-1', 'node-2', 'node-2', 'node-3', 'node-3']);
  await c.create('pods', pod('urgent', { priorityClassName: 'system-cluster-critical' }, cpu('16')));
  await place(c, 'urgent').toBe(nowhere('3 Insufficient cpu'));
  await c.patch('nodes/node-2/status', { status: { allocatable: { cpu: '48' } } });
  await place(c, 'urgent').toBe('node-2');

  await c.create('pods', pod('gpu', {}, { resources: { limits: { 'example.com/gpu': '1' } } }));
  await place(c, 'gpu').toBe(nowhere('3 Insufficient example.com/gpu'));
  await c.create('nodes', {
    metadata: { name: 'gpu', labels: { 'keelson.test/simulated': 'true' } },
    status: { capacity: { 'example.com/gpu': '1' } },
  });
  await c.status('pods/gpu').toMatchObject({ phase: 'Running' });
});

test.each([
  [near('podAntiAffinity', 'web'), {}, "3 node(s) didn't match pod anti-affinity rules"],
  [
    {},
    { ports: [{ containerPort: 80, hostPort: 80 }] },
    "3 node(s) didn't have free ports for the requested pod ports",
  ],
])('pods that exclude each other get a node each: %#', async (spec, container, why) => {
  const c = await cluster();
  await c.create('replicasets', workload('web', { replicas: 4 }, spec, container));
  await places(c).toEqual([nowhere(why), 'node-1', 'node-2', 'node-3']);
});

test("a pod waits for the one that it wants to be near, and heeds another's anti-affinity", async () => {
  const c = await cluster();
  await c.create('pods', pod('cache', near('podAffinity', 'db', ZONE)));
  await place(c, 'cache').toBe(nowhere("3 node(s) didn't match pod affinity rules"));
  await c.create(
    'pods',
    pod('db', { nodeSelector: { [HOST]: 'node-3' }, ...near('podAntiAffinity', 'noisy', 'kubernetes.io/os') }),
  );
  await place(c, 'cache').toBe('node-3');
  await c.create('pods', pod('noisy'));
  await place(c, 'noisy').toBe(nowhere("3 node(s) didn't satisfy existing pods anti-affinity rules"));
  await c.remove('pods/db');
  await place(c, 'noisy').toMatch(/^node-/);
});

test('a spread constraint holds pods back when a zone is full', async () => {
  const c = await cluster();
  await c.patch('nodes/node-3', { spec: { unschedulable: true } });
  const topologySpreadConstraints = [
    {
      maxSkew: 1,
      topologyKey: ZONE,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app: 'web' } },
    },
  ];
  await c.create('replicasets', workload('web', { replicas: 3 }, { topologySpreadConstraints }));
  await places(c).toEqual([
    nowhere("1 node(s) were unschedulable, 2 node(s) didn't match pod topology spread constraints"),
    'node-1',
    'node-2',
  ]);
});

test('a gate holds a pod, and one of another scheduler is left to that', async () => {
  const c = await cluster();
  await c.create('pods', pod('gated', { schedulingGates: [{ name: 'example.com/wait' }] }));
  await c.create('pods', pod('theirs', { schedulerName: 'other' }));
  await c.idle();
  await places(c).toEqual([expect.stringContaining('scheduling gates'), undefined]);
  await c.patch('pods/gated', { spec: { schedulingGates: null } });
  await place(c, 'gated').toMatch(/^node-/);
});

test('among many nodes it finds the one that will do, and spreads the rest', async () => {
  const c = await cluster({ nodes: 60 });
  await c.patch('nodes/node-47/status', { status: { allocatable: { cpu: '100' } } });
  await c.create('replicasets', workload('web', { replicas: 60 }));
  await c.create('pods', pod('huge', {}, cpu('64')));
  await place(c, 'huge').toBe('node-47');
  await c.status('replicasets/web').toMatchObject({ readyReplicas: 60 });
  expect(new Set((await c.list('pods')).map(placeOf)).size).toBeGreaterThan(50);
});

test('a ReadWriteOncePod claim is for one pod at a time', async () => {
  const c = await cluster();
  const spec = { accessModes: ['ReadWriteOncePod'], resources: { requests: { storage: '1Gi' } } };
  await c.create('persistentvolumeclaims', { metadata: { name: 'data' }, spec });
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  await c.create('pods', pod('first', { volumes }));
  await place(c, 'first').toMatch(/^node-/);
  await c.create('pods', pod('second', { volumes }));
  await place(c, 'second').toContain('ReadWriteOncePod access mode already in-use');
  await c.remove('pods/first');
  await place(c, 'second').toMatch(/^node-/);
});
