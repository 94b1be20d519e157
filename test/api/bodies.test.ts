// How a body is read, where the order or the version of its parts matters.
import { describe, expect, test } from 'vitest';
import { inEnvelope } from '../../src/machinery/codec/envelope.ts';
import { PROTOBUF } from '../support/protobuf.ts';
import { testServer } from '../support/server.ts';

const api = testServer();
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/default/leases?dryRun=All';
const tryLease = (spec) => api.post(LEASES, `{"metadata":{"name":"a"},"spec":{${spec}}}`);

describe('JSON', () => {
  test.each([
    ['"holderIdentity":1,"leaseTransitions":"1"', 'spec.holderIdentity of type string'],
    ['"holderIdentity":1,"renewTime":"1"', 'cannot parse "1" as "2006"'],
    ['"leaseTransitions":"1","leaseTransitions":1', 'spec.leaseTransitions of type int32'],
  ])('%s is refused', async (spec, reason) => expect((await tryLease(spec)).body.message).toContain(reason));

  test('unknown and repeated fields are named once each, in their order', async () => {
    const { body, warnings } = await tryLease('"a":1,"a":2,"holderIdentity":"x","holderIdentity":"y","b":1');
    expect(body.spec).toEqual({ holderIdentity: 'y' });
    expect(warnings).toEqual([
      'unknown field "spec.a"',
      'duplicate field "spec.holderIdentity"',
      'unknown field "spec.b"',
    ]);
  });
});

test('a protobuf message that comes in two parts is merged', async () => {
  const field = (number, ...parts) => {
    const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
    return Buffer.concat([Buffer.from([(number << 3) | 2, bytes.length]), bytes]);
  };
  const parts = [
    field(1, field(1, 'a'), field(2, 'x-'), field(14, 'a.test/b')),
    field(1, field(2), field(14, 'a.test/c')),
  ];
  const body = inEnvelope('coordination.k8s.io/v1', 'Lease', field(2, ...parts));
  const { metadata } = (await api.request('POST', LEASES, body, { 'content-type': PROTOBUF })).body;
  expect([metadata.name, metadata.generateName, metadata.finalizers]).toEqual([
    'a',
    undefined,
    ['a.test/b', 'a.test/c'],
  ]);
});

describe('a body of another version', () => {
  const at = (version, name = '') => `/apis/autoscaling/${version}/namespaces/default/horizontalpodautoscalers/${name}`;
  const spec = { maxReplicas: 5, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } };
  const create = (name) => api.must.post(at('v2').slice(0, -1), { metadata: { name }, spec });

  test('is read as that version before it is refused', async () => {
    const { status, warnings } = await api.put(at('v2', 'put'), {
      ...(await create('put')),
      apiVersion: 'autoscaling/v1',
    });
    expect([status, warnings[0]]).toEqual([400, 'unknown field "spec.metrics"']);
  });

  test('is converted if a patch made it', async () => {
    await create('patched');
    const patch = { apiVersion: 'autoscaling/v1', spec: { targetCPUUtilizationPercentage: 3 } };
    const { metrics } = (await api.must.patch(at('v2', 'patched'), patch)).spec;
    expect(metrics[0].resource.target.averageUtilization).toBe(3);
  });

  test('is refused if a patch took its version away', async () => {
    await create('none');
    const { status, body } = await api.patch(at('v2', 'none'), { apiVersion: null });
    expect([status, body.message]).toEqual([400, expect.stringContaining('was undeterminable')]);
  });

  test('leaves what is stored alone, in an apply that changes nothing', async () => {
    await create('applied');
    const [path, status] = [`${at('v1', 'applied')}/status`, { currentCPUUtilizationPercentage: 3 }];
    await api.must.patch(path, { status });
    const applied = {
      apiVersion: 'autoscaling/v1',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'applied' },
      status,
    };
    await api.must.patch(`${path}?fieldManager=me`, applied, 'apply');
    const { currentMetrics } = (await api.must.get(at('v2', 'applied'))).status;
    expect(currentMetrics[0].resource.current).toEqual({ averageUtilization: 3 });
  });
});

test.each([
  ['a', 'does not match the name on the URL (.)'],
  ['.', 'Name parameter invalid'],
])('an update of "." with the name "%s" is refused', async (name, reason) => {
  const { body } = await api.put('/api/v1/namespaces/default/configmaps/.', { metadata: { name } });
  expect(body.message).toContain(reason);
});

test('the metadata of a new disruption budget is checked only if its spec is valid', async () => {
  const fields = async (spec) => {
    const { body } = await api.post('/apis/policy/v1/namespaces/default/poddisruptionbudgets', { metadata: {}, spec });
    return body.details.causes.map(({ field }) => field);
  };
  expect([await fields({ minAvailable: -1 }), await fields({})]).toEqual([['spec.minAvailable'], ['metadata.name']]);
});

test('a repeated key is read into what the earlier one left', async () => {
  const body = `{"metadata":{"name":"a","labels":{"a":"1"},"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"p"}]},
    "metadata":{"name":null,"labels":{"b":"2"},"ownerReferences":[{"uid":"u"}]},"data":{"a":1},"data":{"b":1,"b":3}}`;
  const { metadata, data } = await api.must.post('/apis/apps/v1/namespaces/default/controllerrevisions', body);
  expect(metadata).toMatchObject({ name: 'a', labels: { a: '1', b: '2' }, ownerReferences: [{ name: 'p', uid: 'u' }] });
  expect(data).toEqual({ b: 3 });
});

test('the kind is found in any mix of cases', async () => {
  const { body } = await api.post('/api/v1/namespaces/default/configmaps', { kind: 'ConfigMap', Kind: 'Secret' });
  expect(body.message).toContain('Secret in version "v1" cannot be handled as a ConfigMap');
});
