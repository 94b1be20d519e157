// Random graphs of pods, claims and volumes, and what the Node authorizer lets each node do.
import { fill, maybe, pick, record, some, steps } from '../draw.ts';

const name = pick('a', 'b', 'c');
const ref = record({ name });
const node = pick('$NS-1', '$NS-2');
const keyRef = record({ name, key: pick('k') });
const secretRef = record({ name, namespace: pick('$NS') });
const only = (field, arbitrary) => record({ [field]: arbitrary });

const volume = pick('secret', 'configMap', 'claim', 'projected', 'csi', 'ephemeral').chain(
  (kind) =>
    ({
      secret: only('secret', record({ secretName: name })),
      configMap: only('configMap', ref),
      claim: only('persistentVolumeClaim', record({ claimName: name })),
      projected: only(
        'projected',
        only(
          'sources',
          some(
            pick('secret', 'configMap').chain((key) => only(key, ref)),
            1,
            2,
          ),
        ),
      ),
      csi: only('csi', record({ driver: pick('d.test'), nodePublishSecretRef: ref })),
      ephemeral: pick({
        ephemeral: {
          volumeClaimTemplate: { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1' } } } },
        },
      }),
    })[kind],
);

const pod = record({
  nodeName: pick('$NS-1', '$NS-1', '$NS-2', undefined),
  pullSecret: maybe(ref, 4),
  volumes: some(volume, 0, 3),
  secretKey: maybe(keyRef, 4),
  configMap: maybe(ref, 4),
  inInit: pick(false, true),
});

const persistentVolume = record({
  claim: name,
  csi: record({
    nodeStageSecretRef: maybe(secretRef),
    nodeExpandSecretRef: maybe(secretRef),
    controllerPublishSecretRef: maybe(secretRef),
  }),
});

const question = record({
  node,
  verb: pick('get', 'get', 'get', 'list', 'watch', 'update', 'patch', 'create', 'delete'),
  resource: pick(
    ...['secrets', 'secrets', 'configmaps', 'persistentvolumeclaims', 'persistentvolumeclaims/status'],
    ...['persistentvolumes', 'pods', 'pods/status', 'serviceaccounts', 'serviceaccounts/token', 'nodes'],
  ),
  name: pick('a', 'b', 'c', 'p0', 'p1', 'p0-v0', 'default', '$NS-v0', '$NS-1', ''),
  onNode: maybe(node, 6),
});

export const casesPerHistory = 50;
export const histories = record({
  pods: some(pod, 1, 5),
  volumes: some(persistentVolume, 0, 2),
  questions: steps(casesPerHistory, [1, question]),
});

function review(t, { node, verb, resource: path, name, onNode }) {
  const [resource, subresource] = path.split('/');
  const namespace = ['persistentvolumes', 'nodes'].includes(resource) ? '' : t.ns;
  const fieldSelector = onNode && { rawSelector: `spec.nodeName=${onNode}` };
  const resourceAttributes = { namespace, verb, resource, subresource, name, fieldSelector };
  return t.accessReview({ user: `system:node:${node}`, groups: ['system:nodes'], resourceAttributes });
}

export async function play(t, history) {
  const { pods, volumes, questions } = fill(t, history);
  for (const [index, { nodeName, pullSecret, volumes, secretKey, configMap, inInit }] of pods.entries()) {
    const container = t.container('user', {
      env: secretKey && [{ name: 'A', valueFrom: { secretKeyRef: secretKey } }],
      envFrom: configMap && [{ configMapRef: configMap }],
    });
    await t.create(
      t.pod(`p${index}`, {
        nodeName,
        imagePullSecrets: pullSecret && [pullSecret],
        volumes: volumes.map((volume, at) => ({ name: `v${at}`, ...volume })),
        [inInit ? 'initContainers' : 'containers']: [container],
      }),
    );
  }
  const last = { claim: 'last', csi: {} };
  for (const [index, { claim, csi }] of [...volumes, last].entries()) {
    const source = { hostPath: undefined, csi: { driver: 'd.test', volumeHandle: 'h', ...csi } };
    await t.create(t.volume(t.name(`v${index}`), { ...source, claimRef: { namespace: t.ns, name: claim } }));
  }
  // kube-apiserver builds its graph behind the writes. Once it knows the last pod and volume, it knows all.
  const lastVolumes = [{ name: 'v', persistentVolumeClaim: { claimName: 'last' } }];
  await t.create(t.pod('last', { nodeName: t.name('last'), volumes: lastVolumes }));
  const probe = {
    node: t.name('last'),
    verb: 'get',
    resource: 'persistentvolumes',
    name: t.name(`v${volumes.length}`),
  };
  await t.until(async () => (await t.create(review(t, probe))).status.allowed);

  for (const each of questions) await t.post(review(t, each), { pick: ({ status }) => status });
}
