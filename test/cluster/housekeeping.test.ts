import { expect, test, vi } from 'vitest';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { pki, startTestServer } from '../support/server.ts';

const eventually = (check) => vi.waitFor(check, { timeout: 10_000, interval: 10 });
const named = (name, rest = {}, metadata = {}) => ({ metadata: { name, ...metadata }, ...rest });
const HELD = { finalizers: ['example.com/hold'] };
const MAPS = '/api/v1/namespaces/default/configmaps';
const PODS = '/api/v1/namespaces/default/pods';
const CONTAINERS = [{ name: 'c', image: 'i', resources: { requests: { cpu: '250m' } } }];

const ownedBy = (...owners) => ({
  ownerReferences: owners.map(({ apiVersion, kind, metadata: { name, uid } }) => ({
    apiVersion,
    kind,
    name,
    uid,
    blockOwnerDeletion: true,
  })),
});

const it = test.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the fixtures from this pattern
  async api({}, use) {
    const api = await startTestServer({ change: (options) => ({ ...options, housekeeping: true }) });
    const isGone = (path) => eventually(async () => expect((await api.get(path)).status).toBe(404));
    const becomes = (path, shape) => eventually(async () => expect(await api.must.get(path)).toMatchObject(shape));
    await use({ ...api, isGone, becomes });
    await api.stop();
    expect(api.logs.filter((line) => line.startsWith('E'))).toEqual([]);
  },
});

it('a dependent goes with its last owner, and its own dependents after it', async ({ api }) => {
  const [a, b] = [await api.must.post(MAPS, named('a')), await api.must.post(MAPS, named('b'))];
  const child = await api.must.post(MAPS, named('child', {}, ownedBy(a, b)));
  await api.must.post(MAPS, named('grandchild', {}, ownedBy(child)));
  await api.must.delete(`${MAPS}/a`);
  await api.becomes(`${MAPS}/child`, { metadata: ownedBy(b) });
  await api.must.delete(`${MAPS}/b`);
  await api.isGone(`${MAPS}/grandchild`);
});

it('Foreground waits for what blocks, also in a circle, and Orphan lets go', async ({ api }) => {
  const owner = await api.must.post(MAPS, named('owner'));
  const child = await api.must.post(MAPS, named('child', {}, { ...ownedBy(owner), ...HELD }));
  await api.must.delete(`${MAPS}/owner`, { propagationPolicy: 'Foreground' });
  await api.becomes(`${MAPS}/child`, { metadata: { deletionTimestamp: expect.any(String) } });
  expect((await api.get(`${MAPS}/owner`)).status).toBe(200);
  await api.must.patch(`${MAPS}/${child.metadata.name}`, { metadata: { finalizers: null } });
  await api.isGone(`${MAPS}/owner`);

  const hen = await api.must.post(MAPS, named('hen'));
  await api.must.patch(`${MAPS}/hen`, { metadata: ownedBy(await api.must.post(MAPS, named('egg', {}, ownedBy(hen)))) });
  await api.must.delete(`${MAPS}/hen`, { propagationPolicy: 'Foreground' });
  await Promise.all([api.isGone(`${MAPS}/hen`), api.isGone(`${MAPS}/egg`)]);

  await api.must.post(MAPS, named('orphan', {}, ownedBy(await api.must.post(MAPS, named('parent')))));
  await api.must.delete(`${MAPS}/parent`, { propagationPolicy: 'Orphan' });
  await api.isGone(`${MAPS}/parent`);
  expect((await api.must.get(`${MAPS}/orphan`)).metadata.ownerReferences).toBeUndefined();
});

it('an owner of a kind that is not served counts as gone only once it is', async ({ api }) => {
  const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w', uid: 'never' } };
  await api.must.post(MAPS, named('early', {}, ownedBy(widget)));
  await api.must.post(MAPS, named('stray', {}, ownedBy({ ...widget, apiVersion: 'v1', kind: 'Secret' })));
  await api.isGone(`${MAPS}/stray`);
  expect((await api.get(`${MAPS}/early`)).status).toBe(200);
  await api.must.post(DEFINITIONS, definitionOf('Widget', { scope: 'Namespaced' }));
  await api.isGone(`${MAPS}/early`);
  const WIDGETS = '/apis/example.com/v1/namespaces/default/widgets';
  await api.must.post(WIDGETS, { ...widget, ...named('w', {}, ownedBy(await api.must.post(MAPS, named('owner')))) });
  await api.must.delete(`${MAPS}/owner`);
  await api.isGone(`${WIDGETS}/w`);
});

it('a new namespace can run pods at once, and a deleted one says what it waits for', async ({ api }) => {
  const SHOP = '/api/v1/namespaces/shop';
  await api.must.post('/api/v1/namespaces', named('shop'));
  await api.must.post(`${SHOP}/pods`, named('p', { spec: { containers: CONTAINERS } }));
  await api.must.delete(`${SHOP}/configmaps/kube-root-ca.crt`);
  await api.becomes(`${SHOP}/configmaps/kube-root-ca.crt`, { data: { 'ca.crt': pki.files['ca.crt'] } });
  await api.must.post(`${SHOP}/secrets`, named('s', {}, HELD));
  await api.must.delete(SHOP);
  await eventually(async () =>
    expect((await api.get(SHOP)).text).toContain('example.com/hold in 1 resource instances'),
  );
  await api.must.patch(`${SHOP}/secrets/s`, { metadata: { finalizers: null } });
  await api.isGone(SHOP);
});

it('aggregated roles have their rules from the start, and follow those that they select', async ({ api }) => {
  const ROLES = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
  expect((await api.get(`${ROLES}/admin`)).text).toContain('pods/log');
  const rules = [{ apiGroups: ['example.com'], resources: ['widgets'], verbs: ['get'] }];
  await api.must.post(
    ROLES,
    named('w', { rules }, { labels: { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' } }),
  );
  await api.becomes(`${ROLES}/admin`, { rules: expect.arrayContaining(rules) });
  await api.must.delete(`${ROLES}/w`);
  await eventually(async () => expect((await api.get(`${ROLES}/admin`)).text).not.toContain('widgets'));
});

it('a quota is counted, enforced and given back', async ({ api }) => {
  const QUOTA = '/api/v1/namespaces/default/resourcequotas';
  const pod = (name) => api.post(PODS, named(name, { spec: { containers: CONTAINERS } }));
  await pod('a');
  await api.must.post(QUOTA, named('q', { spec: { hard: { 'requests.cpu': '500m', 'count/deployments.apps': '1' } } }));
  await api.becomes(`${QUOTA}/q`, { status: { used: { 'requests.cpu': '250m', 'count/deployments.apps': '0' } } });
  expect([(await pod('b')).status, (await pod('c')).status]).toEqual([201, 403]);
  await api.must.delete(`${PODS}/a`);
  await api.becomes(`${QUOTA}/q`, { status: { used: { 'requests.cpu': '250m' } } });
});

it('a deleted claim stays while a scheduled pod uses it', async ({ api }) => {
  const CLAIMS = '/api/v1/namespaces/default/persistentvolumeclaims';
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const volumes = [{ name: 'v', persistentVolumeClaim: { claimName: 'used' } }];
  await api.must.post(PODS, named('p', { spec: { nodeName: 'n', containers: CONTAINERS, volumes } }));
  for (const name of ['used', 'idle']) await api.must.post(CLAIMS, named(name, { spec }));
  await api.must.delete(CLAIMS);
  await api.isGone(`${CLAIMS}/idle`);
  expect((await api.get(`${CLAIMS}/used`)).status).toBe(200);
  await api.must.delete(`${PODS}/p`, { gracePeriodSeconds: 0 });
  await api.isGone(`${CLAIMS}/used`);
});
