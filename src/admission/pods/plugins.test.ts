import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';
import { container, NAMESPACE, PODS, pod } from '../../resources/core/pods/fixtures.ts';

const api = testServer();
const tryPod = async (spec, metadata?) => (await api.post(`${PODS}?dryRun=All`, pod('a', spec, metadata))).body;

test('ServiceAccount mounts a token, and holds a pod to the secrets that its account lists', async () => {
  const { spec } = await tryPod({ automountServiceAccountToken: true });
  expect(spec.containers[0].volumeMounts).toMatchObject([{ name: spec.volumes[0].name, readOnly: true }]);
  expect((await tryPod({ serviceAccountName: 'strict' })).message).toContain('serviceaccount "strict" not found');

  const annotations = { 'kubernetes.io/enforce-mountable-secrets': 'true' };
  await api.must.post(`${NAMESPACE}/serviceaccounts`, {
    metadata: { name: 'strict', annotations },
    secrets: [{ name: 'mine' }],
  });
  const mounting = (secretName) => ({ volumes: [{ name: 'v', secret: { secretName } }] });
  expect((await tryPod({ serviceAccountName: 'strict', ...mounting('mine') })).kind).toBe('Pod');
  expect((await tryPod({ serviceAccountName: 'strict', ...mounting('other') })).message).toContain(
    'does not reference that secret',
  );
  const mirror = { annotations: { 'kubernetes.io/config.mirror': '' } };
  expect((await tryPod(mounting('mine'), mirror)).message).toContain('a mirror pod may not reference secrets');
});

test('Priority resolves a class, and allows one default', async () => {
  const create = (name) =>
    api.post('/apis/scheduling.k8s.io/v1/priorityclasses', { metadata: { name }, value: 7, globalDefault: true });
  await create('usual');
  expect((await create('second')).body.message).toContain('usual is already marked as default');
  expect((await tryPod({})).spec).toMatchObject({ priority: 7, priorityClassName: 'usual' });
  expect((await tryPod({ priority: 8 })).message).toContain('computed 7');
  expect((await tryPod({ priorityClassName: 'absent' })).code).toBe(403);
});

test('DefaultTolerationSeconds adds only what the pod does not say', async () => {
  const own = { key: 'node.kubernetes.io/not-ready', operator: 'Exists' };
  expect((await tryPod({ tolerations: [own] })).spec.tolerations).toMatchObject([
    own,
    { key: 'node.kubernetes.io/unreachable', tolerationSeconds: 300 },
  ]);
});

test('RuntimeClass adds overhead and scheduling', async () => {
  await api.must.post('/apis/node.k8s.io/v1/runtimeclasses', {
    metadata: { name: 'vm' },
    handler: 'vm',
    overhead: { podFixed: { cpu: '1' } },
    scheduling: { nodeSelector: { vm: 'yes' }, tolerations: [{ operator: 'Exists' }] },
  });
  expect((await tryPod({ runtimeClassName: 'vm' })).spec).toMatchObject({
    overhead: { cpu: '1' },
    nodeSelector: { vm: 'yes' },
    tolerations: [{ operator: 'Exists' }],
  });
  expect((await tryPod({ runtimeClassName: 'vm', nodeSelector: { vm: 'no' } })).message).toContain('conflict');
  expect((await tryPod({ overhead: { cpu: '1' } })).message).toContain('without corresponding RuntimeClass');
});

test('LimitRanger fills in defaults, and holds containers, pods and claims within their ranges', async () => {
  const limits = [
    { type: 'Container', max: { cpu: '2' }, maxLimitRequestRatio: { cpu: '4' } },
    { type: 'Pod', max: { cpu: '3' } },
    { type: 'PersistentVolumeClaim', min: { storage: '1Gi' } },
  ];
  await api.must.post(`${NAMESPACE}/limitranges`, { metadata: { name: 'a' }, spec: { limits } });
  expect((await tryPod({})).spec.containers[0].resources).toEqual({ limits: { cpu: '2' }, requests: { cpu: '2' } });
  expect((await tryPod({ containers: [container({ resources: { requests: { cpu: '100m' } } })] })).message).toContain(
    'provided ratio is 20.0',
  );
  expect((await tryPod({ containers: [container(), container({}, 'other')] })).message).toContain(
    'per Pod is 3, but limit is 4',
  );
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
  expect(
    (await api.post(`${NAMESPACE}/persistentvolumeclaims`, { metadata: { name: 'a' }, spec })).body.message,
  ).toContain('but request is 1Mi');
});
