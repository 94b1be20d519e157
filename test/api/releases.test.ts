// keelson as Kubernetes 1.28, and data that passes between the releases.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseFlags } from '../../src/config/flags/pflag.ts';
import { RELEASE_FLAG } from '../../src/config/flags/release-flag.ts';
import { decodeProtobuf } from '../../src/machinery/codec/decode-protobuf.ts';
import { openEnvelope } from '../../src/machinery/codec/envelope.ts';
import { Catalog } from '../../src/releases/catalog.ts';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { lacksEtcd, onEtcd, startEtcd } from '../support/etcd.ts';
import { scratchFolder, startTestServer, testServer } from '../support/server.ts';

const FLOW = '/apis/flowcontrol.apiserver.k8s.io';
const SERVICES = '/api/v1/namespaces/default/services';
const PODS = '/api/v1/namespaces/default/pods';
const JOBS = '/apis/batch/v1/namespaces/default/jobs';
const ADDRESSES = '/apis/networking.k8s.io/v1/ipaddresses';

const named = (name, spec) => ({ metadata: { name }, spec });
const service = (name, clusterIP?, rest = {}) => named(name, { clusterIP, ports: [{ port: 80 }], ...rest });
const containers = [{ name: 'c', image: 'i' }];
const job = (name, rest = {}) => named(name, { template: { spec: { containers, restartPolicy: 'Never' } }, ...rest });
const level = (name, limited) =>
  named(name, { type: 'Limited', limited: { limitResponse: { type: 'Reject' }, ...limited } });

async function serverAs(release, storage = {}, ranges = '127.96.0.0/29', forcesDowngrade = false) {
  const flags = [`--service-cluster-ip-range=${ranges}`];
  const api = await startTestServer({
    flags,
    change: (options) => ({ ...options, release, storage, forcesDowngrade }),
  });
  onTestFinished(() => api.stop());
  return api;
}

/** Makes Services until the range is full. Resolves to the addresses of all, sorted. */
async function fill(api) {
  const body = { ...service(''), metadata: { generateName: 'any-' } };
  const answers = await Promise.all(Array.from({ length: 8 }, () => api.post(SERVICES, body)));
  expect(answers.map(({ text }) => text).join()).toContain('range is full');
  return (await api.must.get(SERVICES)).items.map(({ spec }) => spec.clusterIP).sort();
}
const WHOLE_RANGE = [1, 2, 3, 4, 5, 6].map((last) => `127.96.0.${last}`);

test('the flag takes the releases that there are', () => {
  const parse = (value) => parseFlags(RELEASE_FLAG, [`--emulated-version=${value}`])['emulated-version'];
  expect(['1.28', 'kube=1.28', 'v1.32', '1.34.0'].map(parse)).toEqual(['1.28', '1.28', '1.32', '1.34']);
  expect(() => parse('1.27')).toThrow('it must be one of 1.28, 1.29, ');
});

describe('as 1.28', () => {
  const api = testServer({ change: (options) => ({ ...options, release: '1.28' }) });

  test('the group versions are those that a kube-apiserver 1.28.13 logs', async () => {
    const { groups } = await api.must.get('/apis');
    expect(groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion)).sort()).toEqual(
      `admissionregistration.k8s.io/v1 apiextensions.k8s.io/v1 apiregistration.k8s.io/v1 apps/v1
      authentication.k8s.io/v1 authorization.k8s.io/v1 autoscaling/v1 autoscaling/v2 batch/v1 certificates.k8s.io/v1
      coordination.k8s.io/v1 discovery.k8s.io/v1 events.k8s.io/v1 flowcontrol.apiserver.k8s.io/v1beta2
      flowcontrol.apiserver.k8s.io/v1beta3 networking.k8s.io/v1 node.k8s.io/v1 policy/v1 rbac.authorization.k8s.io/v1
      scheduling.k8s.io/v1 storage.k8s.io/v1`.split(/\s+/),
    );
    for (const path of [ADDRESSES, `${FLOW}/v1/flowschemas`, '/apis/storage.k8s.io/v1/volumeattributesclasses'])
      expect((await api.get(path)).status).toBe(404);
    expect((await api.must.get('/version')).gitVersion).toBe('v1.28.13+keelson');
  });

  test('aggregated discovery is v2beta1 alone', async () => {
    const ask = (version) =>
      api.get('/apis', { accept: `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList` });
    expect((await ask('v2beta1')).body.apiVersion).toBe('apidiscovery.k8s.io/v2beta1');
    expect((await ask('v2')).status).toBe(406);
  });

  test("OpenAPI has the release's fields", async () => {
    const { definitions } = await api.must.get('/openapi/v2');
    expect(Object.keys(definitions['io.k8s.api.core.v1.LifecycleHandler'].properties)).not.toContain('sleep');
    for (const { serverRelativeURL } of Object.values(JSON.parse((await api.get('/openapi/v3')).text).paths))
      expect((await api.get(serverRelativeURL)).status).toBe(200);
  });

  test('a priority level is the same in both betas, of which the older warns', async () => {
    const path = (version) => `${FLOW}/${version}/prioritylevelconfigurations`;
    const created = await api.post(path('v1beta2'), level('l', { assuredConcurrencyShares: 7 }));
    expect(created.warnings).toEqual([expect.stringContaining('deprecated in v1.26+, unavailable in v1.29+')]);
    const read = await api.get(`${path('v1beta3')}/l`);
    expect([read.body.spec.limited.nominalConcurrencyShares, read.warnings]).toEqual([7, []]);
    const zero = await api.must.patch(`${path('v1beta3')}/l`, { spec: { limited: { nominalConcurrencyShares: 0 } } });
    expect(zero.spec.limited.nominalConcurrencyShares).toBe(30);
    const { causes } = await api.post(path('v1beta2'), level('m', { assuredConcurrencyShares: -1 }));
    expect(causes).toEqual(['spec.limited.assuredConcurrencyShares: Invalid value: -1: must be positive']);
  });

  test('a pod has no later fields, no sidecars and no generation', async () => {
    const annotations = { 'container.apparmor.security.beta.kubernetes.io/c': 'unconfined' };
    const spec = { containers, initContainers: [{ name: 's', image: 'i', restartPolicy: 'Always' }], resources: {} };
    const { body, warnings } = await api.post(PODS, { metadata: { name: 'p', annotations }, spec });
    expect(warnings).toEqual(['unknown field "spec.resources"']);
    expect(body.metadata).not.toHaveProperty('generation');
    expect(body.spec.initContainers[0]).not.toHaveProperty('restartPolicy');
    expect(body.spec.containers[0]).not.toHaveProperty('securityContext');
    expect((await api.get(`${PODS}/p/resize`)).status).toBe(404);
  });

  test("a Job's status can be written as that release's controller does", async () => {
    await api.must.post(JOBS, job('j'));
    const status = { conditions: [{ type: 'Complete', status: 'True' }] };
    expect((await api.patch(`${JOBS}/j/status`, { status })).status).toBe(200);
  });

  test('a token cannot be bound to a node', async () => {
    await api.must.post('/api/v1/nodes', named('n', {}));
    const spec = { boundObjectRef: { apiVersion: 'v1', kind: 'Node', name: 'n' } };
    expect((await api.post('/api/v1/namespaces/default/serviceaccounts/default/token', { spec })).status).toBe(400);
  });

  test('the Pod Security Standards end at its own', async () => {
    await api.must.post('/api/v1/namespaces', {
      metadata: { name: 'held', labels: { 'pod-security.kubernetes.io/enforce': 'baseline' } },
    });
    await api.must.post('/api/v1/namespaces/held/serviceaccounts', { metadata: { name: 'default' } });
    const securityContext = { sysctls: [{ name: 'net.ipv4.tcp_keepalive_time', value: '1' }] };
    expect((await api.post('/api/v1/namespaces/held/pods', named('p', { containers, securityContext }))).status).toBe(
      403,
    );
  });

  test('a custom resource has no later CEL, and is checked whole on update', async () => {
    const definition = (size) => definitionOf('Widget', { schema: { properties: { size } } });
    const ruled = (rule) => definition({ type: 'integer', 'x-kubernetes-validations': [{ rule }] });
    expect((await api.post(DEFINITIONS, ruled('sets.contains([1], [self])'))).status).toBe(422);
    await api.must.post(DEFINITIONS, ruled('self > 0'));
    const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' }, size: 5 };
    await vi.waitFor(() => api.must.post('/apis/example.com/v1/widgets', widget));
    await api.must.patch(`${DEFINITIONS}/widgets.example.com`, definition({ type: 'integer', maximum: 1 }));
    await vi.waitFor(async () => {
      const { status } = await api.patch('/apis/example.com/v1/widgets/w', { metadata: { labels: { a: 'b' } } });
      expect(status).toBe(422);
    });
  });

  test('a node that asks for what the release lacks is refused', async () => {
    const change = (options) => ({ ...options, release: '1.28', authorization: { modes: ['Node', 'RBAC'] } });
    const server = await startTestServer({ change });
    onTestFinished(() => server.stop());
    const node = await server.asUser('system:node:n', ['system:nodes']);
    expect((await node.get('/apis/resource.k8s.io/v1/resourceslices/s')).status).toBe(403);
  });
});

describe('the bitmaps of cluster IPs', () => {
  test('give each address once, and again after it is let go', async () => {
    const api = await serverAs('1.28');
    await api.must.post(SERVICES, service('a', '127.96.0.3'));
    expect(await fill(api)).toEqual(WHOLE_RANGE);
    await api.must.delete(`${SERVICES}/a`);
    expect((await api.must.post(SERVICES, service('b'))).spec.clusterIP).toBe('127.96.0.3');
  });

  test('use only the start of an IPv6 range', async () => {
    const api = await serverAs('1.28', {}, '127.96.0.0/24,fd00::/108');
    expect((await api.post(SERVICES, service('a', 'fd00::ffff'))).status).toBe(201);
    expect((await api.post(SERVICES, service('b', 'fd00::1:0'))).text).toContain('not in the valid range');
  });

  test('cannot hold a huge range', async () => {
    await expect(serverAs('1.28', {}, '127.0.0.0/8')).rejects.toThrow('the mask must be at least 12');
  });

  test.skipIf(lacksEtcd)("are in etcd as kube-apiserver's", async () => {
    const etcd = await startEtcd();
    const api = await serverAs('1.28', onEtcd(etcd), '127.96.0.0/24,fd00::/112');
    const both = { clusterIPs: ['127.96.0.10', 'fd00::2'], ipFamilyPolicy: 'RequireDualStack' };
    await api.must.post(SERVICES, service('a', '127.96.0.10', both));
    const stored = async (name) => {
      const { message } = openEnvelope((await etcd.get(`/registry/ranges/${name}`)).value);
      const { range, data } = decodeProtobuf(new Catalog('1.28').kind('v1', 'RangeAllocation'), message);
      return [range, Buffer.from(data, 'base64').toString('hex')];
    };
    expect(await stored('serviceips')).toEqual(['127.96.0.0/24', '0201']);
    expect(await stored('secondaryserviceips')).toEqual(['fd00::/112', '02']);
    expect(openEnvelope((await etcd.get('/registry/flowschemas/exempt')).value).apiVersion).toMatch(/v1beta3$/);
  });
});

describe.for([
  { where: 'a data folder', isSkipped: false, make: async () => ({ dataDir: scratchFolder() }) },
  { where: 'etcd', isSkipped: lacksEtcd, make: async () => onEtcd(await startEtcd()) },
])('$where', ({ isSkipped, make }) => {
  test.skipIf(isSkipped)('written as 1.28 opens as 1.34', async () => {
    const storage = await make();
    let api = await serverAs('1.28', storage);
    await api.must.post(SERVICES, service('a', '127.96.0.3'));
    await api.must.post(`${FLOW}/v1beta2/prioritylevelconfigurations`, level('l', { assuredConcurrencyShares: 7 }));
    await api.must.post(JOBS, job('j'));
    await api.stop();

    for (let start = 0; start < 2; start++) {
      api = await serverAs('1.34', storage);
      expect((await api.must.get(`${ADDRESSES}/127.96.0.3`)).spec.parentRef.name).toBe('a');
      expect(await fill(api)).toEqual(WHOLE_RANGE);
      const { spec } = await api.must.get(`${FLOW}/v1/prioritylevelconfigurations/l`);
      expect(spec.limited.nominalConcurrencyShares).toBe(7);
      expect((await api.must.get(`${JOBS}/j`)).spec.podReplacementPolicy).toBe('TerminatingOrFailed');
      await api.stop();
    }
  });

  test.skipIf(isSkipped)('that passes to and fro never gives an address twice', async () => {
    const storage = await make();
    const holders = [];
    for (const [index, release] of ['1.28', '1.34', '1.28', '1.34', '1.28'].entries()) {
      const api = await serverAs(release, storage);
      for (const address of holders)
        expect((await api.post(SERVICES, service('rival', address))).text).toContain('already allocated');
      holders.push((await api.must.post(SERVICES, service(`s${index}`))).spec.clusterIP);
      await api.stop();
    }
    expect(holders.sort()).toEqual(WHOLE_RANGE.slice(1));
  });

  test.skipIf(isSkipped)('has the IPAddress name whoever got the address under 1.28', async () => {
    const storage = await make();
    let api = await serverAs('1.34', storage);
    await api.must.post(SERVICES, service('first', '127.96.0.3'));
    await api.stop();
    api = await serverAs('1.28', storage);
    await api.must.delete(`${SERVICES}/first`);
    await api.must.post(SERVICES, service('second', '127.96.0.3'));
    await api.stop();
    api = await serverAs('1.34', storage);
    expect((await api.must.get(`${ADDRESSES}/127.96.0.3`)).spec.parentRef.name).toBe('second');
  });

  test.skipIf(isSkipped)(
    'goes back past a stored field only by force, and keeps it until the object is written',
    async () => {
      const storage = await make();
      const later = { completionMode: 'Indexed', completions: 2, successPolicy: { rules: [{ succeededCount: 1 }] } };
      let api = await serverAs('1.34', storage);
      for (const name of ['kept', 'written']) await api.must.post(JOBS, job(name, later));
      await api.stop();
      await expect(serverAs('1.28', storage)).rejects.toThrow(
        'give --force-downgrade: jobs/default/kept would lose "spec.successPolicy"; jobs/default/written would',
      );
      api = await serverAs('1.28', storage, undefined, true);
      expect((await api.get(JOBS)).text).not.toContain('"successPolicy"');
      await api.must.patch(`${JOBS}/written`, { metadata: { labels: { a: 'b' } } });
      await api.stop();
      api = await serverAs('1.34', storage);
      expect((await api.must.get(JOBS)).items.map(({ spec }) => spec.successPolicy)).toEqual([
        later.successPolicy,
        undefined,
      ]);
    },
  );

  test.skipIf(isSkipped)('does not go back to where a policy would not be enforced', async () => {
    const storage = await make();
    const api = await serverAs('1.30', storage);
    const binding = named('b', { policyName: 'p', validationActions: ['Deny'] });
    await api.must.post('/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings', binding);
    await api.stop();
    await expect(serverAs('1.29', storage)).rejects.toThrow(
      'validatingadmissionpolicybindings/b would not be enforced',
    );
  });
});

test('a folder says which release wrote it, and is refused if that cannot be read', async () => {
  const dataDir = scratchFolder();
  await (await serverAs('1.28', { dataDir })).stop();
  expect(readFileSync(join(dataDir, 'RELEASE'), 'utf8')).toMatch(/^1\.28 after \d+\n$/);
  writeFileSync(join(dataDir, 'RELEASE'), '?');
  await expect(serverAs('1.28', { dataDir })).rejects.toThrow('its file RELEASE');
});
