const as = (kind) => `application/json;as=${kind};g=meta.k8s.io;v=v1`;
const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const LONG_AGO = '2020-01-01T00:00:00Z';

// For each kind: an object, and the status to give it.
const TABLES = {
  Pod: (t) => [
    t.pod('p', { nodeName: t.name('node'), containers: [t.container('a'), t.container('b')] }),
    {
      phase: 'Running',
      containerStatuses: [
        { name: 'a', ready: true, restartCount: 0, state: { running: {} } },
        { name: 'b', restartCount: 3, state: { waiting: { reason: 'CrashLoopBackOff' } } },
      ],
    },
  ],
  Service: (t) => [
    t.service('s', {
      type: 'NodePort',
      selector: { app: 'demo' },
      ports: [
        { name: 'a', port: 80 },
        { name: 'b', port: 53, protocol: 'UDP' },
      ],
    }),
  ],
  ConfigMap: (t) => [{ ...t.configMap('c'), binaryData: { b: 'AA==' } }],
  Secret: (t) => [t.secret('s', { type: 'parity.test/kind', stringData: { a: '1', b: '2' } })],
  Namespace: (t) => [t.object('v1', 'Namespace', t.name('n'))],
  Node: (t) => [
    t.node(t.name('n'), { unschedulable: true }, { labels: { 'node-role.kubernetes.io/worker': '' } }),
    {
      conditions: [{ type: 'Ready', status: 'True' }],
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      nodeInfo: { kubeletVersion: 'v1.34.0', osImage: 'Linux' },
    },
  ],
  ServiceAccount: (t) => [t.object('v1', 'ServiceAccount', 's', { secrets: [{ name: 'a' }] })],
  Event: (t) => [
    t.object('v1', 'Event', 'e', {
      involvedObject: { kind: 'Pod', name: 'p', namespace: t.ns },
      type: 'Warning',
      reason: 'Failed',
      message: ' no luck ',
      count: 2,
      source: { component: 'kubelet', host: 'n' },
      firstTimestamp: LONG_AGO,
      lastTimestamp: LONG_AGO,
    }),
  ],
  PersistentVolume: (t) => [
    t.volume(t.name('v'), {
      accessModes: ['ReadWriteMany', 'ReadWriteOnce'],
      claimRef: { namespace: t.ns, name: 'c' },
    }),
  ],
  PersistentVolumeClaim: (t) => [
    t.claim('c', { volumeName: 'v', storageClassName: 'fast' }),
    { phase: 'Bound', accessModes: ['ReadWriteOnce'], capacity: { storage: '2Gi' } },
  ],
  Deployment: (t) => [t.deployment('d'), { replicas: 2, readyReplicas: 1, updatedReplicas: 2, availableReplicas: 1 }],
  ReplicaSet: (t) => [t.replicaSet('r'), { replicas: 2, readyReplicas: 1 }],
  StatefulSet: (t) => [t.statefulSet('s'), { replicas: 1, readyReplicas: 1 }],
  DaemonSet: (t) => [
    t.daemonSet('d', { template: { spec: { nodeSelector: { disk: 'ssd' } } } }),
    { desiredNumberScheduled: 3, currentNumberScheduled: 2, numberReady: 1 },
  ],
  Job: (t) => [t.job('j', { completions: 3 }), { succeeded: 1 }],
  CronJob: (t) => [
    t.object('batch/v1', 'CronJob', 'c', {
      spec: { schedule: '*/5 * * * *', timeZone: 'Etc/UTC', jobTemplate: { spec: t.job().spec } },
    }),
  ],
  Ingress: (t) => [
    t.ingress('i', {
      ingressClassName: 'edge',
      tls: [{ hosts: ['a.test'] }],
      rules: ['a', 'b', 'c', 'd'].map((host) => ({ host: `${host}.test` })),
    }),
  ],
  HorizontalPodAutoscaler: (t) => [
    t.autoscaler('h'),
    {
      currentReplicas: 2,
      desiredReplicas: 2,
      currentMetrics: [{ type: 'Resource', resource: { name: 'cpu', current: { averageUtilization: 40 } } }],
    },
  ],
  PodDisruptionBudget: (t) => [t.budget('b', { maxUnavailable: '25%' })],
  RoleBinding: (t) => [
    t.rbac('RoleBinding', 'b', {
      roleRef: { kind: 'Role', name: 'r' },
      subjects: [
        { kind: 'User', name: 'u' },
        { kind: 'Group', name: 'g' },
        { kind: 'ServiceAccount', name: 's', namespace: 'n' },
      ],
    }),
  ],
  StorageClass: (t) => [
    t.object('storage.k8s.io/v1', 'StorageClass', t.name('s'), {
      provisioner: 'parity.test/disk',
      allowVolumeExpansion: true,
    }),
  ],
  Lease: (t) => [t.lease('l', { holderIdentity: 'me' })],
};

const tables = Object.entries(TABLES).map(([kind, build]) => [
  `Table: ${kind}`,
  async (t) => {
    const [object, status] = build(t);
    await t.create(object);
    if (status) await t.must.setStatus(object, status);
    await t.get(object, { at: '?includeObject=None', accept: as('Table') });
  },
]);

async function roundTrip(t, object) {
  await t.create(object);
  const { bytes } = await t.get(object, { accept: PROTOBUF });
  await t.send('PUT', t.path(object), bytes, { type: PROTOBUF });
  const edited = Buffer.from(bytes.toString('latin1').replace('before', 'edited'), 'latin1');
  await t.send('PUT', t.path(object), edited, { type: PROTOBUF });
}
const MARKED = { annotations: { mark: 'before' } };

export default {
  ...Object.fromEntries(tables),
  async 'includeObject chooses what a Table row carries'(t) {
    await t.create(t.configMap('a'));
    for (const at of ['', '?includeObject=Object', '?includeObject=Everything'])
      await t.list(t.configMap(), { at, accept: as('Table') });
  },
  async 'PartialObjectMetadata and its list'(t) {
    const map = await t.create(t.configMap('a', { a: '1' }, MARKED));
    await t.get(map, { accept: as('PartialObjectMetadata') });
    await t.list(map, { accept: as('PartialObjectMetadataList') });
    await t.get(map, { accept: as('PartialObjectMetadataList') });
  },
  'a Pod in protobuf, there and back': (t) =>
    roundTrip(
      t,
      t.pod(
        'p',
        {
          containers: [
            t.container('app', {
              resources: { limits: { cpu: '500m' } },
              readinessProbe: { httpGet: { port: 'web' } },
            }),
          ],
        },
        MARKED,
      ),
    ),
  'a Deployment in protobuf, there and back': (t) => roundTrip(t, t.deployment('d', {}, MARKED)),
  'a Secret in protobuf, there and back': (t) =>
    roundTrip(t, t.secret('s', { metadata: MARKED, data: { z: '/wAB', a: '' } })),
  async 'lists and errors in protobuf'(t) {
    for (const name of ['a', 'b', 'c']) await t.create(t.configMap(name));
    await t.list(t.configMap(), { at: '?limit=2', accept: PROTOBUF });
    await t.get(t.configMap('absent'), { accept: PROTOBUF });
  },
  async 'YAML responses'(t) {
    const map = await t.create(
      t.configMap('a', { lines: 'one\ntwo\n', number: '1', truth: 'yes', empty: '', colon: 'a: b' }),
    );
    await t.get(map, {
      accept: 'application/yaml',
      pick: (_, { bytes }) =>
        bytes
          .toString()
          .replace(/resourceVersion: "\d+"/, 'resourceVersion: <rv>')
          .split('\n'),
    });
  },
  async 'only large responses are compressed'(t) {
    const options = { headers: { 'accept-encoding': 'gzip' }, keep: ['content-encoding', 'vary'] };
    await t.get(await t.create(t.configMap('small')), options);
    const { bytes } = await t.get(await t.create(t.configMap('large', { a: 'x'.repeat(200_000) })), options);
    t.observe('length once unpacked', JSON.parse(t.gunzip(bytes)).data.a.length);
  },
};
