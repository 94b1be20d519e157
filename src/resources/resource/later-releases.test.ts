import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { grant } from '../../../test/support/grants.ts';
import { asRelease, cellsOf, containing, releaseServer } from '../../../test/support/release-server.ts';
import { startTestServer } from '../../../test/support/server.ts';

const servers = {
  '1.34': releaseServer('1.34', { DRADeviceTaints: true, DRAPartitionableDevices: true, DRAConsumableCapacity: true }),
  '1.35': releaseServer('1.35', { DRADeviceTaints: true, DRAPartitionableDevices: true }),
  '1.36': releaseServer('1.36'),
  '1.37': releaseServer('1.37'),
  undeclared: releaseServer('1.37', {
    DeclarativeValidationBeta: false,
    DRAFractionalCapacityRange: true,
    DRADeviceTaints: false,
    DRADeviceTaintRules: false,
    DRAResourceClaimGranularStatusAuthorization: false,
  }),
};
const api = servers['1.37'];
const GROUP = 'resource.k8s.io';
const API = `/apis/${GROUP}/v1`;
const [SLICES, CLASSES, CLAIMS] = ['resourceslices', 'deviceclasses', 'namespaces/default/resourceclaims'].map(
  (each) => `${API}/${each}`,
);

const metadata = { generateName: 'a-' };
const times = (count, make) => Array.from({ length: count }, (_, at) => make(`n${at}`));
const slice = (spec) => [
  SLICES,
  { metadata, spec: { driver: 'a.test', pool: { name: 'a', resourceSliceCount: 1 }, allNodes: true, ...spec } },
];
const device = (rest) => slice({ devices: [{ name: 'a', ...rest }] });
const ranged = (usual, validRange) =>
  device({
    allowMultipleAllocations: true,
    capacity: { a: { value: '10', requestPolicy: { default: usual, validRange } } },
  });
const request = (rest = {}) => ({ name: 'r', exactly: { deviceClassName: 'gpu', ...rest } });
const claim = (devices = {}) => [CLAIMS, { metadata, spec: { devices: { requests: [request()], ...devices } } }];
const matching = (matchAttribute) => claim({ constraints: [{ matchAttribute }] });
const taint = (key, effect = 'NoSchedule') => ({ key, effect });
const counters = { a: { value: '1' } };

test.each([
  [device({ taints: [taint('a', 'None')] }), { '1.34': ['Unsupported value'], '1.35': [] }],
  [device({ taints: times(5, taint) }), { '1.34': ['at most 4'], '1.35': [] }],
  [device({ taints: times(17, () => ({})) }), { '1.35': ['at most 16'] }],
  [slice({ devices: times(65, (name) => ({ name, taints: [taint('a')] })) }), { '1.34': [], '1.35': ['at most 64'] }],
  [device({ consumesCounters: [{ counterSet: 'a', counters }] }), { '1.34': ['must reference'], '1.35': [] }],
  [device({ consumesCounters: times(3, (counterSet) => ({ counterSet, counters })) }), { '1.35': ['at most 2'] }],
  [
    slice({ sharedCounters: [{ name: 'a', counters }], devices: [{ name: 'a' }] }),
    { '1.34': [], '1.35': ['only one of'] },
  ],
  [slice({ sharedCounters: times(9, (name) => ({ name, counters })) }), { '1.34': [], '1.35': ['at most 8'] }],
  [
    slice({ sharedCounters: [{ name: 'a', counters: { A: { value: '1' } } }] }),
    { '1.35': ['counters[A]: Invalid'], '1.36': ['counters: Invalid'] },
  ],
  [
    device({ attributes: { a: { ints: [1] } } }),
    { '1.34': ['Required value'], '1.36': ['Invalid value: "": exactly one'], '1.37': ['must specify one of: `int`'] },
  ],
  [
    device({ attributes: { a: { int: 1, bool: true } } }),
    {
      '1.35': ['{"IntValue":1,"BoolValue":true,"StringValue":null,"VersionValue":null}'],
      '1.36': ['"VersionValues":null}'],
    },
  ],
  [ranged('1', { min: '2' }), { '1.36': ['validRange.min'], '1.37': ['validRange.default'] }],
  [ranged('1', { min: '1', step: '-1' }), { '1.36': [], '1.37': ['must be greater than zero'] }],
  [ranged('1', { min: '-1', step: '1' }), { '1.36': [], '1.37': ['greater than or equal to 0'] }],
  [ranged('300m', { min: '100m', step: '150m' }), { '1.37': [], undeclared: ['not a multiple'] }],
  [ranged('400m', { min: '100m', step: '150m' }), { undeclared: [] }],
  [ranged('1', { min: '1u' }), { '1.37': [], undeclared: ['cannot be represented as a milli value'] }],
  [
    device({
      allowMultipleAllocations: true,
      capacity: { a: { value: '1', requestPolicy: { default: '1', validValues: ['500m', '1'] } } },
    }),
    { '1.37': ['Duplicate value: "1"'], undeclared: [] },
  ],
  [
    claim({ requests: [request(), request()] }),
    {
      '1.34': ['requests[1].name: Duplicate value: "r"'],
      '1.35': ['requests[1]: Duplicate value: "r"'],
      '1.37': ['requests[1]: Duplicate value: {"name":"r","exactly"'],
    },
  ],
  [
    matching('a'),
    { '1.34': ['must include a domain'], '1.35': ['separated by a slash'], '1.37': ['separated by a slash'] },
  ],
  [matching('A.test/a'), { '1.36': [], '1.37': ['prefix: a lowercase'], undeclared: [] }],
  [claim({ constraints: [{ distinctAttribute: 'a.test/a' }] }), { '1.35': ['matchAttribute: Required'], '1.36': [] }],
  [
    claim({ config: [{ opaque: { driver: '_', parameters: {} } }] }),
    { '1.36': ['a lowercase RFC'], '1.37': ['an RFC 1123 subdomain must consist of alphanumeric'] },
  ],
  [
    claim({ requests: [request({ tolerations: [{ operator: 'x' }] })] }),
    { '1.37': ['Unsupported value'], undeclared: [] },
  ],
  [
    [CLASSES, { metadata, spec: { extendedResourceName: 'a' } }],
    { '1.35': [], '1.36': ['valid extended resource name'], '1.37': ['domain-prefixed path'] },
  ],
])('each release judges object %#', async ([path, object], expected) => {
  for (const [release, causes] of Object.entries(expected)) {
    const answer = await servers[release].post(`${path}?dryRun=All`, object);
    expect([release, answer.status, answer.causes]).toEqual([
      release,
      causes.length > 0 ? 422 : 201,
      containing(...causes),
    ]);
  }
});

test('a slice loses its alpha fields, warns of capitals, and is found by its pool', async () => {
  const devices = [
    {
      name: 'a',
      nodeAllocatableResources: { cpu: {} },
      consumesCounters: [{ counterSet: 'a', counters, compatibilityGroups: ['a'] }],
    },
  ];
  const { body, warnings } = await api.post(
    ...slice({ driver: 'A.test', devices, skipNodeOperations: ['*'], partitionTypeAttribute: 'a/b' }),
  );
  expect(Object.keys(body.spec)).toEqual(['driver', 'pool', 'allNodes', 'devices']);
  expect(body.spec.devices).toEqual([{ name: 'a', consumesCounters: [{ counterSet: 'a', counters }] }]);
  expect(warnings).toEqual(['spec.driver: driver names should be lowercase; "A.test" contains uppercase characters']);
  expect((await api.must.get(`${SLICES}?fieldSelector=spec.pool.name=a`)).items).toHaveLength(1);
  expect((await servers['1.36'].get(`${SLICES}?fieldSelector=spec.pool.name=a`)).status).toBe(400);
});

test('a taint rule dates its effect, and only v1 needs a version for an update', async () => {
  const [beta, v1] = [`${API}beta2`, API].map((each) => `${each}/devicetaintrules`);
  const timeAdded = '2020-01-01T00:00:00Z';
  const rule = { metadata: { name: 'a' }, spec: { taint: { ...taint('a'), timeAdded } } };
  const bad = { ...rule, spec: { deviceSelector: { driver: '', device: 'A' }, taint: { key: 'a' } } };
  expect((await servers['1.36'].post(beta, bad)).causes).toEqual(
    containing('driver: Required', 'device: Invalid', 'effect: Required'),
  );
  await api.must.post(v1, rule);
  expect((await api.put(`${v1}/a`, rule)).status).toBe(422);
  expect((await api.must.put(`${beta}/a`, rule)).spec.taint.timeAdded).toBe(timeAdded);
  const changed = await api.must.patch(`${v1}/a`, { spec: { taint: { effect: 'NoExecute' } } });
  expect([changed.metadata.generation, changed.spec.taint.timeAdded > timeAdded]).toEqual([2, true]);
  expect((await cellsOf(api, `${v1}/a`)).slice(0, 4)).toEqual(['a', 'a', '', 'NoExecute']);
  expect((await api.must.delete(`${v1}/a?dryRun=All`)).kind).toBe('Status');
  expect((await api.must.delete(`${beta}/a`)).kind).toBe('DeviceTaintRule');
});

describe("a claim's status", () => {
  const DEVICE = { driver: 'a.test', pool: 'a', device: 'a' };
  const allocation = {
    devices: { results: [{ request: 'r', ...DEVICE }] },
    nodeSelector: { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['one'] }] }] },
  };
  const rule = (verb, part, resourceNames?) => ({
    verbs: [verb],
    apiGroups: [GROUP],
    resources: [`resourceclaims/${part}`],
    resourceNames,
  });
  const statusPath = async (server) => `${CLAIMS}/${(await server.must.post(...claim())).metadata.name}/status`;

  test.each([
    ['1.35', 200],
    ['1.36', 422],
    ['1.37', 422],
    ['undeclared', 200],
  ])('in %s answers a bare allocation with %i', async (release, status) => {
    const server = servers[release];
    await grant(server, 'plain', rule('patch', 'status'));
    expect(
      (await (await server.asUser('plain')).patch(await statusPath(server), { status: { allocation } })).status,
    ).toBe(status);
  });

  test('is allocated by one who may bind with that verb', async () => {
    const [path, user] = [await statusPath(api), await api.asUser('binder')];
    await grant(api, 'binder', rule('*', 'status'), rule('update', 'binding'));
    expect((await user.patch(path, { status: { allocation } })).causes).toEqual([
      'status.allocation: Forbidden: changing status.allocation or status.reservedFor requires resource="resourceclaims/binding", verb="patch" permission: resourceclaims.resource.k8s.io is forbidden: User "binder" cannot patch resource "resourceclaims/binding" in API group "resource.k8s.io" at the cluster scope',
    ]);
    await user.must.put(path, { ...(await user.must.get(path)), status: { allocation } });
    const { causes } = await api.patch(path, { status: { allocation: { nodeSelector: null } } });
    expect(causes).toEqual(['status.allocation: Invalid value: null: field cannot be modified once set']);
  });

  test('takes reports from the driver, on the allocated node unless it may act on any', async () => {
    const path = await statusPath(api);
    await api.must.patch(path, { status: { allocation } });
    const name = 'system:serviceaccount:default:driver';
    const report = async (node, devices) => {
      const headers = {
        'content-type': 'application/merge-patch+json',
        'impersonate-user': name,
        'impersonate-extra-authentication.kubernetes.io%2fnode-name': node,
      };
      return (await api.request('PATCH', path, { status: { devices } }, headers)).status;
    };
    await grant(api, name, rule('patch', 'status'), rule('arbitrary-node:patch', 'driver', ['b.test']));
    expect(await report('one', [DEVICE])).toBe(422);
    await grant(api, name, rule('associated-node:patch', 'driver', ['a.test']));
    expect([await report('two', [DEVICE]), await report('one', [DEVICE]), await report('two', null)]).toEqual([
      422, 200, 422,
    ]);
    await grant(api, name, rule('arbitrary-node:patch', 'driver', ['a.test']));
    expect(await report('two', null)).toBe(200);
  });

  test.each([
    ['1.34', true],
    ['1.35', false],
  ])('in %s owns a label that it cannot set: %s', async (release, owns) => {
    const server = servers[release];
    const { metadata } = await server.must.patch(await statusPath(server), {
      metadata: { labels: { a: 'b' } },
      status: { allocation },
    });
    expect(JSON.stringify(metadata.managedFields).includes('f:labels')).toBe(owns);
  });
});

test("a quota on a class's extended resource counts claims and pods, and a pod's own claim only once", async () => {
  const api = await startTestServer(asRelease('1.37', {}, { housekeeping: true }));
  onTestFinished(() => api.stop());
  const IN = '/api/v1/namespaces/limited';
  const [NAME, IMPLICIT] = ['a.test/gpu', 'deviceclass.resource.kubernetes.io/gpu'];
  await api.must.post('/api/v1/namespaces', { metadata: { name: 'limited' } });
  await api.post(`${IN}/serviceaccounts`, { metadata: { name: 'default' } });
  await api.must.post(`${IN}/resourcequotas`, {
    metadata: { name: 'q' },
    spec: { hard: { [`requests.${NAME}`]: '3', [`requests.${IMPLICIT}`]: '9' } },
  });
  const uses = (named, implicit) =>
    vi.waitFor(
      async () =>
        expect((await api.must.get(`${IN}/resourcequotas/q`)).status.used).toEqual({
          [`requests.${NAME}`]: named,
          [`requests.${IMPLICIT}`]: implicit,
        }),
      10_000,
    );
  const ask = (name, count, rest = {}) =>
    api.post(`${API}/namespaces/limited/resourceclaims`, {
      metadata: { name, ...rest },
      spec: { devices: { requests: [request({ count })] } },
    });
  await uses('0', '0');
  await ask('early', 1);
  await api.must.post(CLASSES, { metadata: { name: 'gpu' }, spec: { extendedResourceName: NAME } });
  await uses('1', '1');
  expect((await ask('many', 3)).body.message).toContain(`exceeded quota: q, requested: requests.${NAME}=3`);

  const containers = [{ name: 'a', image: 'a', resources: { limits: { [NAME]: '2', [IMPLICIT]: '4' } } }];
  const { uid } = (await api.must.post(`${IN}/pods`, { metadata: { name: 'p' }, spec: { containers } })).metadata;
  await uses('3', '5');
  const ofPod = {
    annotations: { 'resource.kubernetes.io/extended-resource-claim': 'true' },
    ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: 'p', uid, controller: true }],
  };
  expect([(await ask('own-1', 2, ofPod)).status, (await ask('own-2', 2, ofPod)).status]).toEqual([201, 403]);
  await uses('3', '5');
});
