import { describe, expect, onTestFinished, test } from 'vitest';
import { EtcdCodec } from '../../src/registry/etcd-codec.ts';
import { Catalog, RELEASES } from '../../src/releases/catalog.ts';
import { allDefinitions } from '../../src/server/definitions.ts';
import { pki, scratchFolder, startTestServer, testServer } from '../support/server.ts';

const mapOf = (object) => new Map(Object.entries(object));
const choosing = (apis, gates = {}, release = '1.34') => ({
  change: (options) => ({
    ...options,
    release,
    apis: mapOf(apis),
    gates: mapOf(gates),
    authorization: { modes: ['Node', 'RBAC'] },
  }),
});
const BETAS = { 'api/beta': true };
const DEVICES = '/apis/resource.k8s.io';
const BUNDLES = '/apis/certificates.k8s.io/v1beta1/clustertrustbundles';

async function serverWith(...choices) {
  const api = await startTestServer(choosing(...choices));
  onTestFinished(() => api.stop());
  return api;
}
const betasOf = async (api) =>
  (await api.must.get('/apis')).groups
    .flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion))
    .filter((each) => each.includes('beta'));
const claim = (name, request) => ({ metadata: { name }, spec: { devices: { requests: [{ name: 'r', ...request }] } } });

test('a beta is served only on request, and the narrowest switch decides', async () => {
  expect(await betasOf(await serverWith({}))).toEqual([]);
  const api = await serverWith({
    ...BETAS,
    'resource.k8s.io/v1beta1': false,
    'resource.k8s.io/v1beta1/deviceclasses': true,
  });
  expect((await api.must.get(`${DEVICES}/v1beta1`)).resources.map(({ name }) => name)).toEqual(['deviceclasses']);
  expect((await api.must.get(DEVICES)).versions.map(({ version }) => version)).toEqual(['v1', 'v1beta2', 'v1beta1']);
  // Its gate is closed.
  expect((await api.get(BUNDLES)).status).toBe(404);
});

test.each(RELEASES)('every beta of %s can be listed, and is in OpenAPI', async (release) => {
  const { betaVersions, features } = new Catalog(release).release;
  const gates = ['ClusterTrustBundle', 'GenericWorkload', 'PodCertificateRequest', 'StorageVersionMigrator'];
  const open = gates.filter((gate) => gate in features).map((gate) => [gate, true]);
  const api = await serverWith(BETAS, Object.fromEntries(open), release);
  expect(betaVersions.length).toBeGreaterThan(1);
  for (const { group, version, resources } of betaVersions) {
    const { paths } = await api.must.get(`/openapi/v3/apis/${group}/${version}`);
    for (const { name, kind, storage } of resources) {
      const path = `/apis/${group}/${version}/${name}`;
      expect(paths).toHaveProperty([path]);
      if (storage) expect((await api.must.get(path)).kind).toBe(`${kind}List`);
    }
  }
});

test.each([
  [{ 'api/alpha': true }, {}, '1.34', 'api/alpha is not served, since keelson has no alpha APIs'],
  [{ 'batch/v1/typo': true }, {}, '1.34', 'batch/v1/typo is not served by Kubernetes 1.34'],
  [{}, { MutatingAdmissionPolicy: true }, '1.34', 'needs --runtime-config=admissionregistration.k8s.io/v1beta1=true'],
  [BETAS, { MutatingAdmissionPolicy: true }, '1.33', 'in 1.33, MutatingAdmissionPolicy needs an alpha API'],
  [BETAS, { DynamicResourceAllocation: true }, '1.31', 'in 1.31, DynamicResourceAllocation needs an alpha API'],
])('%j with the gates %j is refused in %s', async (apis, gates, release, why) => {
  await expect(startTestServer(choosing(apis, gates, release))).rejects.toThrow(why);
});

test('a version warns from the release that deprecates it', async () => {
  const warningIn = async (release) =>
    (await (await serverWith({}, {}, release)).get('/apis/flowcontrol.apiserver.k8s.io/v1beta3/flowschemas')).headers
      .warning;
  expect(await warningIn('1.28')).toBeUndefined();
  expect(await warningIn('1.29')).toContain('FlowSchema is deprecated in v1.29+, unavailable in v1.32+');
});

test('default roles come and go with their gates', () => {
  const text = (release, gates) => JSON.stringify(new Catalog(release, mapOf(gates)).bootstrap('clusterroles'));
  expect(text('1.33', {})).not.toContain('resourceclaims');
  expect(text('1.33', { DynamicResourceAllocation: true })).toContain('resource-claim-controller');
  expect(text('1.34', { DynamicResourceAllocation: false })).not.toContain('resourceclaims');
});

test('with their gates, 1.29 enforces a beta policy and 1.32 keeps beta IPAddresses', async () => {
  const old = await serverWith(BETAS, { ValidatingAdmissionPolicy: true }, '1.29');
  const [base, metadata] = ['/apis/admissionregistration.k8s.io/v1beta1', { name: 'p' }];
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['secrets'], operations: ['CREATE'] }];
  await old.must.post(`${base}/validatingadmissionpolicies`, {
    metadata,
    spec: { matchConstraints: { resourceRules }, validations: [{ expression: 'false' }] },
  });
  await old.must.post(`${base}/validatingadmissionpolicybindings`, {
    metadata,
    spec: { policyName: 'p', validationActions: ['Deny'] },
  });
  expect((await old.post('/api/v1/namespaces/default/secrets', { metadata })).status).toBe(422);

  const api = await serverWith(BETAS, { MultiCIDRServiceAllocator: true }, '1.32');
  const { spec } = await api.must.post('/api/v1/namespaces/default/services', {
    metadata,
    spec: { ports: [{ port: 80 }] },
  });
  expect(await api.must.get(`/apis/networking.k8s.io/v1beta1/ipaddresses/${spec.clusterIP}`)).toMatchObject({
    apiVersion: 'networking.k8s.io/v1beta1',
    spec: { parentRef: { name: 'p' } },
  });
});

test('a claim of 1.32 is v1beta1 in etcd, and opens as v1 in 1.34', async () => {
  const dataDir = scratchFolder();
  const old = await startTestServer({ dataDir, ...choosing(BETAS, {}, '1.32') });
  await old.must.post(`${DEVICES}/v1beta1/namespaces/default/resourceclaims`, claim('c', { deviceClassName: 'gpu' }));
  await old.stop();
  const api = await startTestServer({ dataDir });
  onTestFinished(() => api.stop());
  const stored = await api.must.get(`${DEVICES}/v1/namespaces/default/resourceclaims/c`);
  const exactly = { deviceClassName: 'gpu', allocationMode: 'ExactCount', count: 1 };
  expect(stored.spec.devices.requests).toEqual([{ name: 'r', exactly }]);

  const codec = (release, media) => new EtcdCodec(new Catalog(release), allDefinitions(), media);
  const json = JSON.parse(codec('1.32', 'json').encode('resourceclaims', stored));
  expect([json.apiVersion, json.spec.devices.requests]).toEqual([
    'resource.k8s.io/v1beta1',
    [{ name: 'r', ...exactly }],
  ]);
  const bytes = codec('1.32').encode('resourceclaims', stored);
  expect(JSON.parse(codec('1.34').decode('resourceclaims', bytes, 1)).spec).toEqual(stored.spec);
});

test('1.32 names the fields of v1beta1 in a refusal, and publishes no version that it lacks', async () => {
  const api = await serverWith(BETAS, {}, '1.32');
  const { text } = await api.post(`${DEVICES}/v1beta1/namespaces/default/resourceclaims`, claim('c', {}));
  expect(text).toContain('is invalid: spec.devices.requests[0].deviceClassName: Required value"');
  const spec = {
    driver: 'a.test',
    pool: { name: 'a', resourceSliceCount: 1 },
    allNodes: true,
    devices: [{ name: 'a' }, { name: 'b', basic: {} }],
  };
  const { causes } = await api.post(`${DEVICES}/v1beta1/resourceslices`, { metadata: { name: 'a' }, spec });
  expect(causes).toEqual(['spec.devices[0].basic: Required value']);
  const { schemas } = (await api.must.get('/openapi/v3/apis/apps/v1')).components;
  const kinds = schemas['io.k8s.apimachinery.pkg.apis.meta.v1.DeleteOptions']['x-kubernetes-group-version-kind'];
  const versions = kinds.filter(({ group }) => group === 'resource.k8s.io').map(({ version }) => version);
  expect(versions).toEqual(['v1alpha3', 'v1beta1']);
});

test('a VolumeAttributesClass gets no finalizer where no controller would take it away', async () => {
  const api = await serverWith(BETAS, { VolumeAttributesClass: true }, '1.31');
  const body = { metadata: { name: 'c' }, driverName: 'd', parameters: { a: 'b' } };
  const { metadata } = await api.must.post('/apis/storage.k8s.io/v1beta1/volumeattributesclasses', body);
  expect(metadata.finalizers).toBeUndefined();
});

describe('with every beta of 1.34', () => {
  const api = testServer(choosing(BETAS, { ClusterTrustBundle: true, CoordinatedLeaderElection: true }));
  const authority = pki.files['ca.crt'];

  test('a claim in v1beta1 counts against a quota', async () => {
    const path = '/api/v1/namespaces/default/resourcequotas';
    const amount = (count) => ({ 'gpu.deviceclass.resource.k8s.io/devices': count });
    const quota = await api.must.post(path, { metadata: { name: 'q' }, spec: { hard: amount('2') } });
    await api.must.put(`${path}/q/status`, { ...quota, status: { hard: amount('2'), used: amount('0') } });
    const ask = (count) =>
      api.post(`${DEVICES}/v1beta1/namespaces/default/resourceclaims`, claim('c', { deviceClassName: 'gpu', count }));
    expect([(await ask(3)).status, (await ask(2)).status]).toEqual([403, 201]);
  });

  test.each([
    ['a', { trustBundle: '' }, 'at least one trust anchor'],
    ['a', { trustBundle: authority + authority }, 'duplicate trust anchor (indices [0 1])'],
    ['a', { trustBundle: pki.files['admin.crt'] }, 'entry 0 does not have the CA bit set'],
    ['a:b', { trustBundle: authority }, 'without signer name must not have'],
    ['a', { trustBundle: authority, signerName: 'a.test/b' }, 'must be named with prefix a.test:b:'],
  ])('a bad ClusterTrustBundle is refused: %#', async (name, spec, why) => {
    expect((await api.post(BUNDLES, { metadata: { name }, spec })).text).toContain(why);
  });

  test("a signer's bundle needs the right to attest, and nodes may read it", async () => {
    const [rbac, apiGroups] = ['/apis/rbac.authorization.k8s.io/v1', ['certificates.k8s.io']];
    const metadata = { name: 'attester' };
    const rules = [
      { apiGroups, resources: ['clustertrustbundles'], verbs: ['create'] },
      { apiGroups, resources: ['signers'], resourceNames: ['a.test/*'], verbs: ['attest'] },
    ];
    await api.must.post(`${rbac}/clusterroles`, { metadata, rules });
    await api.must.post(`${rbac}/clusterrolebindings`, {
      metadata,
      roleRef: { kind: 'ClusterRole', name: 'attester' },
      subjects: [{ kind: 'User', name: 'alice' }],
    });
    const alice = await api.asUser('alice');
    const publish = (domain) =>
      alice.post(BUNDLES, {
        metadata: { name: `${domain}:s:1` },
        spec: { signerName: `${domain}/s`, trustBundle: authority },
      });
    expect([(await publish('a.test')).status, (await publish('b.test')).status]).toEqual([201, 403]);
    const node = await api.asUser('system:node:n', ['system:nodes']);
    expect((await node.must.get(`${BUNDLES}?fieldSelector=spec.signerName=a.test/s`)).items).toHaveLength(1);
    expect((await node.delete(`${BUNDLES}/a.test:s:1`)).status).toBe(403);
  });

  test('a LeaseCandidate is checked, and elected', async () => {
    const stand = (binaryVersion) =>
      api.post('/apis/coordination.k8s.io/v1beta1/namespaces/default/leasecandidates', {
        metadata: { name: 'Host_1' },
        spec: {
          leaseName: 'led',
          strategy: 'OldestEmulationVersion',
          emulationVersion: '1.33.0',
          binaryVersion,
          renewTime: new Date(Date.now() + 60_000).toISOString().replace('Z', '000Z'),
        },
      });
    expect((await stand('1.33.0-rc.1')).text).toContain('must be greater than or equal to `emulationVersion`');
    expect((await stand('1.34.0')).status).toBe(201);
    await expect
      .poll(async () => (await api.get('/apis/coordination.k8s.io/v1/namespaces/default/leases/led')).text, {
        timeout: 20_000,
      })
      .toContain('"holderIdentity":"Host_1"');
  });
});

test.each([
  ['1.30', 'clusterTrustBundlePEM'],
  ['1.31', 'clusterTrustBundle'],
])("%s calls a bundle's projection %s in a refusal", async (release, field) => {
  const api = await serverWith({}, { ClusterTrustBundle: true, ClusterTrustBundleProjection: true }, release);
  const volumes = [{ name: 'v', projected: { sources: [{ clusterTrustBundle: { name: 'a' } }] } }];
  const template = { spec: { containers: [{ name: 'a', image: 'a' }], volumes } };
  const { causes } = await api.post('/api/v1/namespaces/default/podtemplates', { metadata: { name: 'a' }, template });
  expect(causes).toEqual([`template.spec.volumes[0].projected.sources[0].${field}.path: Required value`]);
});
