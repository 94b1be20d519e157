// Histories of workloads: keelson's own controllers and scheduler, beside the real ones. Both servers are keelson with
// the same simulated nodes, since a kube-apiserver has none.
import { writeFileSync } from 'node:fs';
import { keelson, releaseOf } from '../../../bench/subject.ts';
import { kubeconfigOf } from '../../../src/local/local-cluster.ts';
import { isReference } from '../../support/servers.ts';
import { maybe, pick, rarely, record, some } from '../draw.ts';

const NODES_ALONE = ['--controllers=kubelet,provisioner', '--housekeeping=false'];
/** Longer than a second, so that no two ReplicaSets have the same creation time, and their order is not up to chance. */
const QUIET_MS = 1100;

export const setting = () => ({
  choiceFor: (choice, reference) => ({
    command: [...keelson().command, 'envtest-apiserver'],
    onEtcd: false,
    flags: [
      `--emulated-version=${releaseOf(reference)}`,
      '--nodes=3',
      '--test-api',
      ...(isReference(choice) ? NODES_ALONE : []),
    ],
  }),
  prepare(server) {
    if (!server.choice.flags.includes(NODES_ALONE[0])) return;
    const { files } = server.pki;
    const kubeconfig = `${server.folder}/kubeconfig`;
    const admin = { certificate: files['admin.crt'], key: files['admin.key'] };
    writeFileSync(kubeconfig, kubeconfigOf(Number(new URL(server.url).port), files['ca.crt'], admin));
    const flags = [
      `--kubeconfig=${kubeconfig}`,
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=1000',
      '--kube-api-burst=1000',
    ];
    // After a conflict, a claim waits for the binder's next round.
    server.runBeside(['kube-controller-manager', ...flags, '--pvclaimbinder-sync-period=1s']);
    server.runBeside(['kube-scheduler', ...flags]);
  },
});

const SCRIPTS = {
  unready: { outcome: 'NeverReady' },
  absent: { outcome: 'ImagePullBackOff' },
  failing: { exitCode: 3 },
  endless: { outcome: 'Ready' },
};

const LABELS = { app: 'w' };
const PLACEMENTS = {
  apart: {
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: LABELS } },
        ],
      },
    },
  },
  oneZone: { nodeSelector: { 'topology.kubernetes.io/zone': 'zone-b' } },
  nowhere: { nodeSelector: { absent: 'true' } },
};

const image = pick('one', 'two', 'three', 'one', 'two', 'unready', 'absent');
const replicas = pick(2, 0, 1, 3, 4, 5);
const revisionHistoryLimit = rarely(0, 1);
const limit = pick(1, 0, 2, '25%', '50%');
const rollingUpdate = record({ maxSurge: limit, maxUnavailable: limit }).filter(
  ({ maxSurge, maxUnavailable }) => maxSurge || maxUnavailable,
);
const claim = {
  metadata: { name: 'data' },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
};
const retention = pick('Retain', 'Delete');

const SPECS = {
  Deployment: record({
    replicas,
    revisionHistoryLimit,
    strategy: maybe(
      rollingUpdate.chain((each) => pick({ rollingUpdate: each }, { rollingUpdate: each }, { type: 'Recreate' })),
    ),
  }),
  StatefulSet: record({
    replicas,
    revisionHistoryLimit,
    serviceName: pick('w'),
    podManagementPolicy: pick('OrderedReady', 'Parallel'),
    updateStrategy: maybe(
      pick({ rollingUpdate: { partition: 1 } }, { rollingUpdate: { partition: 2 } }, { type: 'OnDelete' }),
    ),
    ordinals: rarely({ start: 3 }),
    volumeClaimTemplates: maybe(pick([claim])),
    persistentVolumeClaimRetentionPolicy: maybe(record({ whenDeleted: retention, whenScaled: retention })),
  }),
  DaemonSet: record({
    revisionHistoryLimit,
    updateStrategy: maybe(
      pick(
        { rollingUpdate: { maxUnavailable: 2 } },
        { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
        { type: 'OnDelete' },
      ),
    ),
  }),
  Job: record({
    completions: pick(1, 2, 4),
    parallelism: pick(1, 2, 3),
    // The real controller waits ten seconds before it replaces a pod that has failed.
    backoffLimit: pick(0),
    completionMode: pick('NonIndexed', 'Indexed'),
    suspend: rarely(true),
  }),
  ReplicaSet: record({ replicas }),
};

const step = record({
  step: pick('scale', 'roll', 'roll', 'scale', 'fail a pod', 'delete a pod', 'pause', 'delete'),
  replicas,
  image,
  policy: pick('Background', 'Foreground', 'Orphan'),
});

export const casesPerHistory = 5;
export const share = 0.25;
export const histories = pick(
  'Deployment',
  'Deployment',
  'StatefulSet',
  'StatefulSet',
  'DaemonSet',
  'Job',
  'ReplicaSet',
).chain((kind) =>
  record({
    kind: pick(kind),
    spec: SPECS[kind],
    image: kind === 'Job' ? pick('one', 'endless', 'failing', 'absent') : image,
    placement: maybe(pick(...Object.keys(PLACEMENTS)), 4),
    budget: maybe(pick({ minAvailable: 1 }, { maxUnavailable: 1 }, { minAvailable: '50%' })),
    steps: some(step, 1, 6),
    // Of pods that fail side by side, chance decides which are deleted before they do.
  })
    .filter(({ image, spec }) => image !== 'failing' || (spec.parallelism === 1 && !spec.suspend))
    // And which of them find room.
    .filter(
      ({ placement, spec }) =>
        placement !== 'apart' || !(spec.podManagementPolicy === 'Parallel' || spec.completionMode === 'Indexed'),
    ),
);

const READ = {
  Deployment: ['apps/v1 Deployment', 'apps/v1 ReplicaSet'],
  StatefulSet: ['apps/v1 StatefulSet', 'apps/v1 ControllerRevision', 'v1 PersistentVolumeClaim'],
  DaemonSet: ['apps/v1 DaemonSet', 'apps/v1 ControllerRevision'],
  Job: ['batch/v1 Job'],
  ReplicaSet: ['apps/v1 ReplicaSet'],
};
const AROUND = ['policy/v1 PodDisruptionBudget', 'discovery.k8s.io/v1 EndpointSlice'];

/** What says which server, node or moment it was. */
const INCIDENTAL =
  /^(?:uid|resourceVersion|managedFields|containerID|zone|\w+Time|\w+Timestamp|\w+At|.*controller-uid|.*last-change-trigger-time)$/;
const textOf = (value) => JSON.stringify(value);
const sorted = (items) => items.toSorted((a, b) => (textOf(a) < textOf(b) ? -1 : 1));

/** Each hash becomes the image that it stands for, and each list that has no order is sorted. */
function comparable(objects, hashes) {
  for (const {
    metadata: { labels = {} },
    spec,
    data,
  } of objects) {
    const hash =
      labels['pod-template-hash'] ??
      labels['controller.kubernetes.io/hash'] ??
      labels['controller-revision-hash']?.replace('w-', '');
    const { containers } = (data?.spec ?? spec)?.template?.spec ?? spec ?? {};
    if (hash && containers) hashes.set(hash, `<${containers[0].image}>`);
  }
  let text = JSON.stringify(objects, (key, value) => (INCIDENTAL.test(key) ? undefined : value));
  for (const [hash, label] of hashes) text = text.replaceAll(hash, label);
  text = text
    .replace(/-[bcdfghj-np-tv-xz24-9]{5}(?=\\?")/g, '-<suffix>')
    .replace(/"node-\d"/g, '"<node>"')
    .replace(/"127\.[\d.]+"/g, '"<ip>"')
    .replace(/"pvc-[\da-f-]+"/g, '"<volume>"')
    // keelson does not preempt, and so does not say why that would not help.
    .replace(/\. (?:no new claims to deallocate, )?preemption: [^"]*/g, '.');
  const plain = JSON.parse(text, (key, value) =>
    value && ['conditions', 'endpoints'].includes(key) && Array.isArray(value) ? sorted(value) : value,
  );
  for (const { metadata } of plain) metadata.annotations ??= {};
  // How often these were written depends on how quick the controllers were.
  for (const { metadata, status } of plain.filter(
    (each) => each.addressType || (each.spec?.template && each.metadata.labels?.['pod-template-hash']),
  )) {
    delete metadata.generation;
    delete status?.observedGeneration;
  }
  return plain.toSorted((a, b) =>
    textOf([a.metadata.name, a.status, a]) < textOf([b.metadata.name, b.status, b]) ? -1 : 1,
  );
}

/** Whether a controller plainly has not yet seen something. */
const isBehind = ({ metadata, spec, status }) =>
  (spec?.accessModes && status.phase === 'Pending') ||
  status?.conditions?.some(({ message }) => message?.includes('unbound immediate')) ||
  (metadata.deletionTimestamp && !metadata.finalizers?.includes('kubernetes.io/pvc-protection')) ||
  (spec?.containers
    ? !status.conditions
    : spec?.template &&
      (spec.completions ? !status.startTime && !status.conditions : status.observedGeneration !== metadata.generation));

export async function play(t, { kind, spec, image, placement, budget, steps }) {
  const [apiVersion] = READ[kind][0].split(' ');
  const isJob = kind === 'Job';
  const template = (name) => ({
    metadata: { labels: LABELS },
    spec: {
      containers: [{ name: 'app', image: name }],
      ...PLACEMENTS[placement],
      ...(isJob && { restartPolicy: 'Never' }),
    },
  });
  const workload = t.object(apiVersion, kind, 'w', {
    spec: { ...spec, ...(!isJob && { selector: { matchLabels: LABELS } }), template: template(image) },
  });
  async function read(types) {
    const lists = await Promise.all(
      types.map((type) => t.quiet.list({ apiVersion: type.split(' ')[0], kind: type.split(' ')[1] })),
    );
    return lists.map(({ json }) => json.items);
  }
  const hashes = new Map();
  async function settle(what) {
    const types = [...READ[kind], 'v1 Pod', ...AROUND];
    const versions = (lists) => textOf(lists.flat().map(({ metadata }) => metadata.resourceVersion));
    let last = await read(types);
    await t.until(async () => {
      await t.sleep(QUIET_MS);
      const before = last;
      last = await read(types);
      return versions(before) === versions(last) && !last.flat().some(isBehind);
    }, 'the controllers to come to rest');
    comparable(last.flat(), hashes);
    t.observeVerdict(
      what,
      {},
      true,
      Object.fromEntries(types.map((type, index) => [type.split(' ')[1], comparable(last[index], hashes)])),
    );
  }

  await t.untilStatus(200, () => t.quiet.get(t.object('v1', 'ServiceAccount', 'default')));
  for (const [name, script] of Object.entries(SCRIPTS))
    await t.must.send('POST', '/apis/keelson.test/v1/podscripts', {
      apiVersion: 'keelson.test/v1',
      kind: 'PodScript',
      metadata: { name: t.name(name) },
      spec: { namespace: t.ns, image: name, ...script },
    });
  await t.create(t.object('v1', 'Service', 'w', { spec: { selector: LABELS, ports: [{ port: 80 }] } }));
  // A budget cannot count the pods of what has no scale.
  if (budget && (budget.minAvailable === 1 || 'replicas' in spec))
    await t.create(
      t.object('policy/v1', 'PodDisruptionBudget', 'w', { spec: { selector: { matchLabels: LABELS }, ...budget } }),
    );
  await t.create(workload);
  await settle('created');

  const change = (changed) => t.must.patch(workload, 'merge', { spec: changed });
  let [exists, isPaused] = [true, Boolean(spec.suspend)];
  function togglePause(field) {
    isPaused = !isPaused;
    return change({ [field]: isPaused });
  }
  for (const { step, replicas, image, policy } of steps) {
    const [pods] = await read(['v1 Pod']);
    const rank = ({ metadata, spec, status }) =>
      textOf([!spec.nodeName, spec.containers[0].image, metadata.generateName, spec.hostname, status.phase]);
    const victim = pods
      .filter(({ status }) => ['Pending', 'Running'].includes(status.phase))
      .sort((a, b) => (rank(a) < rank(b) ? -1 : 1))[0];
    const pod = t.object('v1', 'Pod', victim?.metadata.name);
    if (!exists) {
      await t.create(workload);
      [exists, isPaused] = [true, Boolean(spec.suspend)];
    } else if (step === 'scale' && kind !== 'DaemonSet') await change(isJob ? { parallelism: replicas } : { replicas });
    else if (step === 'roll' && !isJob) await change({ template: template(image) });
    else if (step === 'pause' && kind === 'Deployment') await togglePause('paused');
    else if (step === 'pause' && isJob && isPaused) await togglePause('suspend');
    else if (step === 'fail a pod' && victim)
      await t.must.setStatus(pod, { phase: 'Failed', podIP: null, podIPs: null });
    else if (step === 'delete a pod' && victim) await t.must.delete(pod);
    else if (step === 'delete') {
      await t.must.delete(workload, { body: { propagationPolicy: policy } });
      exists = false;
    } else continue;
    await settle(step);
  }
  await t.quiet.delete(workload, { body: { propagationPolicy: 'Background' } });
  await t.quiet.delete(t.collection({ apiVersion: 'v1', kind: 'Pod' }));
}
