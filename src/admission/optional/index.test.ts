import { expect, test } from 'vitest';
import { grant } from '../../../test/support/grants.ts';
import { testServer } from '../../../test/support/server.ts';
import { NAMESPACE, PODS, pod } from '../../resources/core/pods/fixtures.ts';

const text = `
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
- name: EventRateLimit
  configuration:
    apiVersion: eventratelimit.admission.k8s.io/v1alpha1
    kind: Configuration
    limits: [{type: Namespace, qps: 1, burst: 2}]
- name: PodNodeSelector
  configuration:
    podNodeSelectorPluginConfig: {clusterDefaultNodeSelector: pool=shared, default: "pool=shared,disk=ssd"}
`;
const enable = [
  'AlwaysPullImages',
  'EventRateLimit',
  'ExtendedResourceToleration',
  'LimitPodHardAntiAffinityTopology',
  'NamespaceAutoProvision',
  'OwnerReferencesPermissionEnforcement',
  'PodNodeSelector',
  'PodTolerationRestriction',
];
const api = testServer({
  change: (options) => ({ ...options, admission: { enable, disable: [], configuration: { text } } }),
});
const tryPod = async (spec, path = PODS) => (await api.post(`${path}?dryRun=All`, pod('a', spec))).body;

test('AlwaysPullImages overrides the policy', async () => {
  const { spec } = await tryPod({ containers: [{ name: 'c', image: 'i:1', imagePullPolicy: 'Never' }] });
  expect(spec.containers[0].imagePullPolicy).toBe('Always');
});

test('ExtendedResourceToleration tolerates the taint of what is asked for', async () => {
  const { spec } = await tryPod({
    containers: [{ name: 'c', image: 'i', resources: { limits: { 'a.example/gpu': '1' } } }],
  });
  expect(spec.tolerations).toContainEqual({ key: 'a.example/gpu', operator: 'Exists', effect: 'NoSchedule' });
});

test('LimitPodHardAntiAffinityTopology allows only the hostname', async () => {
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: 'zone' }] } };
  expect((await tryPod({ affinity })).message).toContain('has TopologyKey zone');
});

test('NamespaceAutoProvision makes the namespace', async () => {
  await api.must.post('/api/v1/namespaces/new/configmaps', { metadata: { name: 'a' } });
  expect((await api.get('/api/v1/namespaces/new')).status).toBe(200);
});

test('PodNodeSelector adds the default, and refuses conflicts and what is not listed', async () => {
  expect((await tryPod({ nodeSelector: { disk: 'ssd' } })).spec.nodeSelector).toEqual({ disk: 'ssd', pool: 'shared' });
  expect((await tryPod({ nodeSelector: { pool: 'other' } })).message).toContain('conflicts with its namespace node');
  expect((await tryPod({ nodeSelector: { disk: 'hdd' } })).message).toContain('namespace whitelist');
});

test("PodTolerationRestriction adds a namespace's defaults and holds pods to its list", async () => {
  const team = { key: 'team', operator: 'Equal', value: 'a', effect: 'NoSchedule' };
  const annotations = {
    'scheduler.alpha.kubernetes.io/defaultTolerations': JSON.stringify([team]),
    'scheduler.alpha.kubernetes.io/tolerationsWhitelist': JSON.stringify([
      team,
      { operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 },
    ]),
  };
  await api.must.post('/api/v1/namespaces', { metadata: { name: 'team', annotations } });
  await api.must.post('/api/v1/namespaces/team/serviceaccounts', { metadata: { name: 'default' } });
  const pods = '/api/v1/namespaces/team/pods';
  expect((await tryPod({}, pods)).spec.tolerations).toContainEqual(team);
  for (const toleration of [
    { ...team, value: 'b' },
    { operator: 'Exists' },
    { operator: 'Exists', effect: 'NoExecute' },
  ])
    expect((await tryPod({ tolerations: [toleration] }, pods)).message).toContain('namespace whitelist');
});

test('EventRateLimit refuses a flood in one namespace only', async () => {
  const report = async (namespace) =>
    (
      await api.post(`/api/v1/namespaces/${namespace}/events`, {
        metadata: { generateName: 'e-' },
        involvedObject: { namespace },
      })
    ).status;
  expect(await Promise.all(Array(50).fill('default').map(report))).toContain(429);
  expect(await report('kube-system')).toBe(201);
});

test('an owner reference takes the rights that it would exercise', async () => {
  const maps = `${NAMESPACE}/configmaps`;
  const user = await api.asUser('ann');
  await grant(api, 'ann', { verbs: ['create', 'patch'], apiGroups: [''], resources: ['configmaps'] });
  const owned = (name, blockOwnerDeletion) => ({
    metadata: {
      name,
      ownerReferences: [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'd', uid: name, blockOwnerDeletion }],
    },
  });
  await user.must.post(maps, owned('a', false));
  expect((await user.patch(`${maps}/a`, { metadata: { ownerReferences: null } })).body.message).toContain(
    "can't delete",
  );
  expect((await user.post(maps, owned('b', true))).body.message).toContain("can't set finalizers on");
  await grant(api, 'ann', { verbs: ['update'], apiGroups: ['apps'], resources: ['deployments/finalizers'] });
  expect((await user.post(maps, owned('b', true))).status).toBe(201);
});
