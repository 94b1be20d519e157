import { expect, onTestFinished, test, vi } from 'vitest';
import { identityOf } from '../../src/controllers/identity-lease.ts';
import { scratchFolder, startTestServer } from '../support/server.ts';

const ENDPOINTS = '/api/v1/namespaces/default/endpoints/kubernetes';
const SYSTEM_MAPS = '/api/v1/namespaces/kube-system/configmaps';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';

async function start({ serving = {}, ...rest } = {}) {
  const change = (options) => ({
    ...options,
    serving: { ...options.serving, advertiseAddress: '192.0.2.1', ...serving },
  });
  const api = await startTestServer({ ...rest, change });
  onTestFinished(() => api.stop());
  return api;
}

test('a ready server has made its own objects, and its checks say so', async () => {
  const api = await start({ flags: ['--kubernetes-service-node-port=30443'] });
  const ports = [{ name: 'https', port: api.port, protocol: 'TCP' }];
  expect((await api.must.get(ENDPOINTS)).subsets).toEqual([{ addresses: [{ ip: '192.0.2.1' }], ports }]);
  expect(await api.must.get('/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes')).toMatchObject({
    endpoints: [{ addresses: ['192.0.2.1'], conditions: { ready: true } }],
    ports,
  });
  expect((await api.must.get('/api/v1/namespaces/default/services/kubernetes')).spec.ports[0].nodePort).toBe(30443);
  expect(
    (await api.must.get(`${SYSTEM_MAPS}/kube-apiserver-legacy-service-account-token-tracking`)).data.since,
  ).toMatch(/^\d{4}-/);
  expect((await api.get('/readyz?verbose')).text).toContain('[+]poststarthook/rbac/bootstrap-roles ok');
  expect(api.logs.filter((line) => !line.startsWith('I'))).toEqual([]);
});

test.each([[{ flags: ['--endpoint-reconciler-type=none'] }], [{ serving: { advertiseAddress: '127.0.0.1' } }]])(
  'there are no Endpoints with %j',
  async (choices) => expect((await (await start(choices)).get(ENDPOINTS)).status).toBe(404),
);

test("a server's Lease has the name that kube-apiserver's has on the same host", () => {
  expect(identityOf('vm')).toBe('apiserver-wlv32tlttr4jl3gtroqexyxapa');
});

test('a start clears away its old address and expired identities, and keeps what others trust', async () => {
  const dataDir = scratchFolder();
  const first = await start({ dataDir });
  const labels = { 'apiserver.kubernetes.io/identity': 'kube-apiserver' };
  const spec = { leaseDurationSeconds: 60, renewTime: '2020-01-01T00:00:00.000000Z' };
  await first.must.post(LEASES, { metadata: { name: 'gone', labels }, spec });
  await first.must.post(LEASES, { metadata: { name: 'not-a-server' }, spec });
  const TRUST = `${SYSTEM_MAPS}/extension-apiserver-authentication`;
  await first.must.patch(TRUST, { data: { 'requestheader-allowed-names': '["theirs"]' } });
  await first.stop();

  const api = await start({ dataDir, serving: { advertiseAddress: '192.0.2.2' } });
  expect((await api.must.get(ENDPOINTS)).subsets[0].addresses).toEqual([{ ip: '192.0.2.2' }]);
  expect((await api.must.get(LEASES)).items.map(({ metadata }) => metadata.name)).toEqual([
    expect.stringMatching(/^apiserver-/),
    'not-a-server',
  ]);
  expect((await api.must.get(TRUST)).data['requestheader-allowed-names']).toBe('["theirs","front-proxy-client"]');
});

test('during the delay of a shutdown, only readiness fails', async () => {
  const api = await start({ serving: { shutdownDelayMs: 3000, watchGraceMs: 100 } });
  const watch = await api.watch('/api/v1/namespaces/default/configmaps');
  const stopped = api.server.stop();
  expect((await api.get('/readyz')).text).toContain('[-]shutdown failed');
  expect((await api.get('/livez')).status).toBe(200);
  await vi.waitFor(async () => expect((await api.must.get(ENDPOINTS)).subsets).toBeUndefined());
  await api.must.post('/api/v1/namespaces/default/configmaps', { metadata: { name: 'late' } });
  expect(await watch.take()).toHaveLength(1);
  await stopped;
});

test('a node port and an address that no Service has are let go, but not at once', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'], now: Date.now() });
  onTestFinished(() => vi.useRealTimers());
  const api = await start();
  const SERVICES = '/api/v1/namespaces/default/services';
  const service = (name, spec) => ({ metadata: { name }, spec: { ports: [{ port: 80 }], ...spec } });
  const [onPort, onAddress] = [
    { type: 'NodePort', ports: [{ port: 80, nodePort: 30007 }] },
    { clusterIP: '127.96.0.7' },
  ];
  await api.must.post(SERVICES, service('crashed', { ...onPort, ...onAddress }));
  // As if a kube-apiserver had died between the allocations and the Service.
  const { client, views } = api.server.core.env;
  await client.transact((transaction) => transaction.delete(views.of('v1', 'services'), 'crashed', 'default'));

  const takeOver = async (name, spec) => (await api.post(SERVICES, service(name, spec))).status;
  expect([await takeOver('a', onPort), await takeOver('b', onAddress)]).toEqual([422, 422]);
  await vi.advanceTimersByTimeAsync(180_000);
  expect(await takeOver('a', onPort)).toBe(422);
  await vi.advanceTimersByTimeAsync(180_000);
  await vi.waitFor(async () => expect(await takeOver('a', onPort)).toBe(201));
  expect(await takeOver('b', onAddress)).toBe(201);
});
