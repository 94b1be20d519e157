import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder, startTestServer } from '../../../../test/support/server.ts';

const SERVICES = '/api/v1/namespaces/default/services';
const ADDRESSES = '/apis/networking.k8s.io/v1/ipaddresses';
const CIDRS = '/apis/networking.k8s.io/v1/servicecidrs';
const DUAL = '--service-cluster-ip-range=127.96.0.0/24,2001:db8::/112';

async function start(flags = [], dataDir = undefined) {
  const api = await startTestServer({ flags, dataDir });
  onTestFinished(() => api.stop());
  const create = (name, spec = {}, query = '') =>
    api.post(SERVICES + query, { metadata: { name }, spec: { ports: [{ port: 80 }], ...spec } });
  return {
    ...api,
    create,
    onPort: (name, nodePort, query = '') => create(name, { type: 'NodePort', ports: [{ port: 80, nodePort }] }, query),
    createMany: (prefix, count, spec = {}) =>
      Promise.all(Array.from({ length: count }, (_, i) => create(`${prefix}${i}`, spec))),
    holders: async () =>
      Object.fromEntries((await api.must.get(ADDRESSES)).items.map((a) => [a.metadata.name, a.spec.parentRef.name])),
  };
}

const created = (answers) => answers.filter(({ status }) => status === 201).map(({ body }) => body);
const refusals = (answers) => answers.filter(({ status }) => status !== 201).map(({ body }) => body.message);

test('concurrent creates fill a small range, each with its own address', async () => {
  const api = await start(['--service-cluster-ip-range=127.96.0.0/27']);
  const answers = await api.createMany('s', 40);
  expect(refusals(answers)).toEqual(
    Array(11).fill('Internal error occurred: failed to allocate a serviceIP: range is full'),
  );
  const services = created(answers);
  expect(await api.holders()).toEqual({
    '127.96.0.1': 'kubernetes',
    ...Object.fromEntries(services.map(({ metadata, spec }) => [spec.clusterIP, metadata.name])),
  });
  expect(new Set(services.map(({ spec }) => spec.clusterIP)).size).toBe(29);

  const freed = services.slice(0, 3);
  await Promise.all(freed.map(({ metadata }) => api.must.delete(`${SERVICES}/${metadata.name}`)));
  const addressesOf = (list) => list.map(({ spec }) => spec.clusterIP).sort();
  expect(addressesOf(created(await api.createMany('t', 5)))).toEqual(addressesOf(freed));
});

test('concurrent creates fill the node ports, and those refused hold no address', async () => {
  const api = await start(['--service-node-port-range=30000-30019']);
  const answers = await api.createMany('s', 25, { type: 'NodePort' });
  const ports = created(answers).map(({ spec }) => spec.ports[0].nodePort);
  expect(ports.sort()).toEqual(Array.from({ length: 20 }, (_, i) => 30000 + i));
  expect(refusals(answers)).toEqual(Array(5).fill(expect.stringContaining('allocate a nodePort: range is full')));
  expect(Object.keys(await api.holders())).toHaveLength(21);
});

test.each([
  [{ clusterIP: '127.96.0.7' }, 'provided IP is already allocated'],
  [{ type: 'NodePort', ports: [{ port: 80, nodePort: 30007 }] }, 'provided port is already allocated'],
])('one of those who ask for %j at once gets it', async (spec, why) => {
  const api = await start();
  expect(refusals(await api.createMany('s', 10, spec))).toEqual(Array(9).fill(expect.stringContaining(why)));
});

test('another spelling of an address is the same address', async () => {
  const api = await start();
  await api.create('a', { clusterIP: '127.96.0.07' });
  expect((await api.create('b', { clusterIP: '::ffff:127.96.0.7' })).text).toContain('already allocated');
  await api.must.delete(`${SERVICES}/a`);
  expect((await api.create('b', { clusterIP: '127.96.0.7' })).status).toBe(201);
});

test('the lowest addresses are given out last', async () => {
  const api = await start(['--service-cluster-ip-range=127.96.0.0/27']);
  for (let i = 0; i < 14; i++) {
    expect(Number((await api.create(`s${i}`)).body.spec.clusterIP.split('.')[3])).toBeGreaterThan(16);
  }
});

test('a dry run and an invalid Service hold nothing', async () => {
  const api = await start();
  expect((await api.onPort('a', 30001, '?dryRun=All')).body.spec.clusterIP).toBe('127.96.0.0');
  expect((await api.onPort('Not valid', 30001)).status).toBe(422);
  expect(await api.holders()).toEqual({ '127.96.0.1': 'kubernetes' });
  expect((await api.onPort('b', 30001)).status).toBe(201);
});

test('a change of type releases what the new type has no use for', async () => {
  const api = await start();
  const { spec } = (await api.create('a', { type: 'LoadBalancer', externalTrafficPolicy: 'Local' })).body;
  const held = [spec.ports[0].nodePort, spec.healthCheckNodePort];
  const areFree = () =>
    Promise.all(held.map(async (port) => (await api.onPort('b', port, '?dryRun=All')).status === 201));
  const become = (change) => api.must.patch(`${SERVICES}/a`, { spec: change });
  expect(await areFree()).toEqual([false, false]);
  await become({ type: 'NodePort' });
  expect(await areFree()).toEqual([false, true]);
  await become({ type: 'ExternalName', externalName: 'example.com' });
  expect(await areFree()).toEqual([true, true]);
  expect(await api.holders()).toEqual({ '127.96.0.1': 'kubernetes' });
  const { clusterIP } = (await become({ type: 'ClusterIP' })).spec;
  expect((await api.holders())[clusterIP]).toBe('a');
});

test('a node port that an ExternalName merely names is not its own', async () => {
  const api = await start();
  await api.onPort('holder', 30001);
  await api.create('a', { type: 'ExternalName', externalName: 'example.com', ports: [{ port: 80, nodePort: 30001 }] });
  expect((await api.patch(`${SERVICES}/a`, { spec: { type: 'NodePort' } })).text).toContain('already allocated');
  await api.must.delete(`${SERVICES}/a`);
  expect((await api.onPort('b', 30001)).status).toBe(422);
});

test('a Service holds its address until its last finalizer goes, and takes its Endpoints along', async () => {
  const api = await start();
  const ENDPOINTS = '/api/v1/namespaces/default/endpoints';
  await api.create('a', { clusterIP: '127.96.0.7' });
  await api.must.post(ENDPOINTS, { metadata: { name: 'a' } });
  await api.must.patch(`${SERVICES}/a`, { metadata: { finalizers: ['example.com/hold'] } });
  await api.must.delete(`${SERVICES}/a`);
  expect(await api.holders()).toHaveProperty(['127.96.0.7']);
  await api.must.patch(`${SERVICES}/a`, { metadata: { finalizers: null } });
  expect(await api.holders()).not.toHaveProperty(['127.96.0.7']);
  expect((await api.get(`${ENDPOINTS}/a`)).status).toBe(404);
});

test('an IPAddress that is deleted under its Service comes back', async () => {
  const api = await start();
  await api.create('a', { clusterIP: '127.96.0.7' });
  await api.must.delete(`${ADDRESSES}/127.96.0.7`);
  expect((await api.create('b', { clusterIP: '127.96.0.7' })).text).toContain('already allocated');
});

test('a ServiceCIDR adds addresses for as long as it is ready', async () => {
  const api = await start(['--service-cluster-ip-range=127.96.0.0/29']);
  await api.createMany('a', 5);
  expect((await api.create('b')).status).toBe(500);
  await api.must.post(CIDRS, { metadata: { name: 'more' }, spec: { cidrs: ['127.97.0.0/24'] } });
  expect((await api.create('b')).body.spec.clusterIP).toMatch(/^127\.97\./);
  await api.must.patch(`${CIDRS}/more/status`, { status: { conditions: [{ type: 'Ready', status: 'False' }] } });
  expect((await api.create('c')).status).toBe(500);
});

test('a Service gains and loses its second family', async () => {
  const api = await start([DUAL]);
  const { clusterIP } = (await api.create('a', { ipFamilies: ['IPv6'] })).body.spec;
  const change = (spec) => api.patch(`${SERVICES}/a`, { spec });
  const { spec } = (await change({ ipFamilyPolicy: 'RequireDualStack' })).body;
  expect(spec).toMatchObject({ ipFamilies: ['IPv6', 'IPv4'], clusterIPs: [clusterIP, expect.stringMatching(/^127/)] });
  expect(Object.values(await api.holders()).sort()).toEqual(['a', 'a', 'kubernetes']);
  expect((await change({ clusterIPs: [clusterIP] })).text).toContain("must be 'SingleStack' to release");
  expect((await change({ ipFamilyPolicy: 'SingleStack' })).body.spec.clusterIPs).toEqual([clusterIP]);
  expect(await api.holders()).toEqual({ '127.96.0.1': 'kubernetes', [clusterIP]: 'a' });
});

test('node ports stay held while their range shifts, shrinks and grows', async () => {
  const dataDir = scratchFolder();
  const statuses = async (range, ...ports) => {
    const api = await start([`--service-node-port-range=${range}`], dataDir);
    const answers = await Promise.all(ports.map((port) => api.onPort(`s${port}-${range}`, port)));
    await api.stop();
    return answers.map(({ status }) => status);
  };
  expect(await statuses('30000-30100', 30001, 30090)).toEqual([201, 201]);
  expect(await statuses('29995-30050', 30001, 29996)).toEqual([422, 201]);
  expect(await statuses('29000-31000', 30001, 30090, 29996, 29001)).toEqual([422, 422, 422, 201]);
});

test('a start makes the default ServiceCIDR and Service, and a later one can add a family', async () => {
  const dataDir = scratchFolder();
  await (await start(['--service-cluster-ip-range=127.96.0.0/24'], dataDir)).stop();
  const api = await start([DUAL], dataDir);
  expect(await api.must.get(`${CIDRS}/kubernetes`)).toMatchObject({
    spec: { cidrs: ['127.96.0.0/24', '2001:db8::/112'] },
    status: { conditions: [{ type: 'Ready', status: 'True' }] },
  });
  expect((await api.must.get(`${SERVICES}/kubernetes`)).spec).toMatchObject({
    clusterIPs: ['127.96.0.1'],
    ports: [{ port: 443, targetPort: api.port }],
  });
});
