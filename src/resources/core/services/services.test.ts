import { expect, test } from 'vitest';
import { testServer } from '../../../../test/support/server.ts';

const api = testServer();
const SERVICES = '/api/v1/namespaces/default/services';
const service = (name, spec) => ({ metadata: { name }, spec: { ports: [{ port: 80 }], ...spec } });
const tryCreate = (spec) => api.post(`${SERVICES}?dryRun=All`, service('a', spec));

test('defaults follow the type', async () => {
  expect((await tryCreate({ type: 'LoadBalancer', sessionAffinity: 'ClientIP' })).body.spec).toMatchObject({
    ports: [{ protocol: 'TCP', targetPort: 80, nodePort: expect.any(Number) }],
    sessionAffinityConfig: { clientIP: { timeoutSeconds: 10800 } },
    externalTrafficPolicy: 'Cluster',
    allocateLoadBalancerNodePorts: true,
    ipFamilies: ['IPv4'],
  });
  expect((await tryCreate({ clusterIP: 'None' })).body.spec).toMatchObject({
    ipFamilies: ['IPv4', 'IPv6'],
    ipFamilyPolicy: 'RequireDualStack',
  });
});

test.each([
  [{ ports: [] }, 'spec.ports: Required'],
  [{ ports: [{ port: 1 }, { name: 'b', port: 2 }] }, 'spec.ports[0].name: Required'],
  [{ ports: [{ port: 80, nodePort: 30001 }] }, 'spec.ports[0].nodePort: Forbidden'],
  [{ type: 'NodePort', clusterIP: 'None' }, "may not be set to 'None' for NodePort"],
  [{ type: 'ExternalName' }, 'spec.externalName: Required'],
  [{ clusterIPs: ['127.96.0.9'] }, 'must be empty when `clusterIP` is not specified'],
  [{ clusterIP: '127.97.0.1' }, 'not in the valid range'],
  [{ ipFamilies: ['IPv6'] }, 'not configured on this cluster'],
  [{ ipFamilyPolicy: 'RequireDualStack' }, 'not configured for dual-stack'],
  [{ externalIPs: ['127.0.0.1'] }, 'may not be in the loopback range'],
  [{ loadBalancerSourceRanges: ['127.0.0.0/8'] }, 'spec.LoadBalancerSourceRanges: Forbidden'],
  [{ externalTrafficPolicy: 'Local' }, 'only be set for externally-accessible'],
])('refuses %j', async (spec, cause) => {
  expect((await tryCreate(spec)).causes).toEqual([expect.stringContaining(cause)]);
});

test('sending the same Service again keeps what was allocated, which cannot change', async () => {
  const body = service('kept', { type: 'LoadBalancer', externalTrafficPolicy: 'Local' });
  const { spec } = await api.must.post(SERVICES, body);
  expect((await api.must.put(`${SERVICES}/kept`, body)).spec).toEqual(spec);
  const change = { clusterIP: '127.96.0.2', healthCheckNodePort: 30000, loadBalancerClass: 'other' };
  const { causes } = await api.patch(`${SERVICES}/kept`, { spec: change });
  expect(causes.map((cause) => cause.split(':')[0])).toEqual([
    'spec.clusterIPs[0]',
    'spec.loadBalancerClass',
    'spec.healthCheckNodePort',
  ]);
});

test('a load balancer that stops asking for node ports loses those that it does not name', async () => {
  await api.must.post(SERVICES, service('direct', { type: 'LoadBalancer' }));
  const body = service('direct', { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false });
  expect((await api.must.put(`${SERVICES}/direct`, body)).spec.ports[0]).not.toHaveProperty('nodePort');
});

test('only a load balancer has an ingress in its status, and shows it', async () => {
  await api.must.post(SERVICES, service('lb', { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false }));
  const status = { loadBalancer: { ingress: [{ ip: '127.0.0.9' }] } };
  expect((await api.must.patch(`${SERVICES}/lb/status`, { status })).status.loadBalancer.ingress[0].ipMode).toBe('VIP');
  const table = await api.must.get(`${SERVICES}/lb`, { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' });
  expect(table.rows[0].cells.slice(3, 5)).toEqual(['127.0.0.9', '80/TCP']);
  expect((await api.must.patch(`${SERVICES}/lb`, { spec: { type: 'ClusterIP' } })).status).toEqual({
    loadBalancer: {},
  });
  expect((await api.patch(`${SERVICES}/lb/status`, { status })).status).toBe(422);
});
