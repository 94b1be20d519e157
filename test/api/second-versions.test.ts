import { describe, expect, test } from 'vitest';
import { conversionBy, defineHat, TEXT, versionOf } from '../support/hats.ts';
import { testServer } from '../support/server.ts';

const api = testServer();
const managersOf = ({ metadata }) => metadata.managedFields?.map(({ manager }) => manager).sort();

describe('a version that has gained a field', () => {
  async function gained() {
    const hats = await defineHat(api, [versionOf('v2', { a: TEXT, b: TEXT }), versionOf('v1', { a: TEXT })]);
    await hats.v1.apply('me', { a: '1' });
    return hats;
  }

  test('refuses the field from an applier that was on the old version', async () => {
    const { v2 } = await gained();
    const { status, body } = await v2.apply('me', { a: '1', b: '2' });
    expect([status, body.message]).toEqual([
      500,
      'failed to prune fields: failed to convert merged object to last applied version: .spec.b: field not declared in schema',
    ]);
    expect((await v2.get()).spec).toEqual({ a: '1' });
  });

  test('refuses it from another applier too', async () => {
    const { v2 } = await gained();
    expect((await v2.apply('other', { b: '2' })).body.message).toBe(
      'failed to convert new object: .spec.b: field not declared in schema',
    );
  });

  test('takes it once the applier has moved on', async () => {
    const { v2 } = await gained();
    await v2.apply('me', { a: '1' });
    expect((await v2.apply('me', { a: '1', b: '2' })).body.spec).toEqual({ a: '1', b: '2' });
  });

  test('keeps it when an update wrote it and the applier moves on', async () => {
    const { v2 } = await gained();
    expect(managersOf((await v2.patch({ spec: { b: '2' } })).body)).toBeUndefined();
    const { body } = await v2.apply('me', { a: '1' });
    expect(body.spec).toEqual({ a: '1', b: '2' });
    expect(managersOf(body)).toEqual(['before-first-apply', 'me']);
  });

  test('names the step at which an updater of the old version is in the way', async () => {
    const subresources = { status: {} };
    const { group, v1, v2 } = await defineHat(api, [
      versionOf('v2', { a: TEXT, b: TEXT }, { subresources }),
      versionOf('v1', { a: TEXT }, { subresources }),
    ]);
    await v2.apply('me', { a: '1' });
    await v1.patch({ status: { ready: true } }, '/status');
    expect((await v2.apply('me', { a: '1', b: '2' })).body.message).toBe(
      `failed to prune fields: failed add back owned items: failed to convert merged object at version ${group}/v1: .spec.b: field not declared in schema`,
    );
  });
});

test('an apply is refused while a manager is on a version that the definition has dropped', async () => {
  const { group, definition, v1, v2 } = await defineHat(api, [
    versionOf('v2', { a: TEXT }),
    versionOf('v1', { a: TEXT }),
  ]);
  await v1.apply('old', { a: '1' });
  await api.must.patch(definition, [{ op: 'replace', path: '/spec/versions/1/served', value: false }], 'json');
  expect((await v2.apply('new', { a: '2' })).status).toBe(409);
  await api.must.patch(definition, [{ op: 'remove', path: '/spec/versions/1' }], 'json');
  expect((await v2.apply('new', { a: '2' })).body.message).toBe(
    `request to convert CR to an invalid group/version: ${group}/v1`,
  );
  await v2.patch({ metadata: { managedFields: [{}] } });
  expect((await v2.apply('new&force=true', { a: '2' })).body.spec).toEqual({ a: '2' });
});

describe('with a conversion webhook', () => {
  const versions = [versionOf('v2', { new: TEXT, b: TEXT }), versionOf('v1', { old: TEXT })];
  const renaming = (keepsB) =>
    conversionBy(({ spec, metadata = {}, ...object }, to) => ({
      ...object,
      metadata,
      spec: spec && (to === 'v2' ? { new: spec.old } : { old: spec.new, b: keepsB ? spec.b : undefined }),
    }));

  test('a renamed field conflicts and is pruned across versions', async () => {
    const { v1, v2 } = await defineHat(api, versions, await renaming(false));
    await v1.apply('me', { old: '1' });
    expect((await v2.apply('other', { new: '2' })).causes).toEqual(['.spec.old: conflict with "me"']);
    expect((await v2.apply('me', {})).body.spec?.new).toBeUndefined();
  });

  test('what it passes to a version that lacks it is refused', async () => {
    const { v1, v2 } = await defineHat(api, versions, await renaming(true));
    await v1.apply('me', { old: '1' });
    expect((await v2.apply('me', { new: '1', b: '2' })).body.message).toContain('.spec.b: field not declared');
  });

  test.each([
    [{ name: 'other' }, 'returned invalid object: must have the same name: h != other'],
    [{ labels: { a: 1 } }, 'returned invalid metadata: metadata.labels[a] must be a string, but is int64'],
  ])('it may not answer with the metadata %j', async (changed, message) => {
    const conversion = await conversionBy((object) => ({ ...object, metadata: { ...object.metadata, ...changed } }));
    const { v1 } = await defineHat(api, versions, conversion);
    expect((await v1.apply('me', { old: '1' })).body.message).toContain(message);
  });
});

test('a dry run answers as the write does, through the version that is stored', async () => {
  const { v2 } = await defineHat(api, [
    versionOf('v1', { a: TEXT, mode: { ...TEXT, default: 'auto' } }),
    versionOf('v2', { a: TEXT, mode: TEXT, extra: TEXT }),
  ]);
  for (const a of ['1', '2'])
    for (const manager of ['me&dryRun=All', 'me'])
      expect((await v2.apply(manager, { a, extra: 'e' })).body.spec).toEqual({ a, mode: 'auto' });
});

test('the Table that answers a write shows what was stored', async () => {
  const additionalPrinterColumns = [{ name: 'Extra', type: 'string', jsonPath: '.spec.extra' }];
  const { v2 } = await defineHat(api, [
    versionOf('v1', {}),
    versionOf('v2', { extra: TEXT }, { additionalPrinterColumns }),
  ]);
  const accept = 'application/json;as=Table;g=meta.k8s.io;v=v1';
  const { rows } = await api.must.post(v2.path.slice(0, -2), v2.hat({ extra: 'e' }), { accept });
  expect(rows[0].cells).toEqual(['h', null]);
});

test("a write that leaves the spec alone does not add its own version's defaults", async () => {
  const subresources = { status: {} };
  const { v1, v2 } = await defineHat(api, [
    versionOf('v2', { a: TEXT, b: TEXT }, { subresources }),
    versionOf('v1', { a: TEXT, b: { ...TEXT, default: 'd' } }, { subresources }),
  ]);
  await v2.apply('me', { a: '1' });
  await v1.patch({ status: { ready: true } }, '/status');
  expect((await v1.apply('other', { a: '1' })).body).toMatchObject({ metadata: { generation: 1 } });
  expect((await v2.get()).spec).toEqual({ a: '1' });
});

describe('a built-in kind with two forms', () => {
  const apply = (apiVersion, resource, manager, content) =>
    api.patch(
      `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/default/${resource}?fieldManager=${manager}`,
      { apiVersion, ...content },
      'apply',
    );
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const autoscaler = (name, version, manager, spec, rest = {}) =>
    apply(`autoscaling/${version}`, `horizontalpodautoscalers/${name}`, manager, {
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: name.split('/')[0] },
      spec: { scaleTargetRef, maxReplicas: 5, ...spec },
      ...rest,
    });

  test.each([
    ['v2', 'v1'],
    ['v1', 'v2'],
  ])('an autoscaler is applied as %s and then as %s', async (first, second) => {
    await autoscaler(first, first, 'me', { minReplicas: 2 });
    const { body } = await autoscaler(first, second, 'me', {});
    expect(body.spec).toMatchObject({ minReplicas: 1, maxReplicas: 5 });
    expect(body.metadata.managedFields).toMatchObject([{ apiVersion: `autoscaling/${second}` }]);
  });

  test('a reading that was written through v1 gains no value in v2', async () => {
    await autoscaler('read', 'v2', 'me', {});
    await autoscaler('read/status', 'v1', 'me', {}, { status: { currentCPUUtilizationPercentage: 4 } });
    const { status } = await api.must.get('/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/read');
    expect(status.currentMetrics[0].resource.current).toEqual({ averageUtilization: 4 });
  });

  test("an autoscaler's annotations are read in any case", async () => {
    const metrics = '[{"TYPE":"Pods","PODS":{"metricname":"a","targetAverageValue":1}}]';
    const metadata = { name: 'case', annotations: { 'autoscaling.alpha.kubernetes.io/metrics': metrics } };
    await autoscaler('case', 'v1', 'me', {}, { metadata });
    const { spec } = await api.must.get('/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers/case');
    expect(spec.metrics).toMatchObject([{ type: 'Pods', pods: { metric: { name: 'a' } } }]);
  });

  test("an Event's managers in one API group are forgotten in the other", async () => {
    const event = { kind: 'Event', metadata: { name: 'e' } };
    await apply('events.k8s.io/v1', 'events/e', 'first', {
      ...event,
      ...{ eventTime: '2020-01-01T00:00:00.000001Z', type: 'Normal', reason: 'R', action: 'A', note: 'n' },
      ...{ reportingController: 'a.test/c', reportingInstance: 'i', regarding: { namespace: 'default' } },
    });
    const { body } = await apply('v1', 'events/e', 'second', { ...event, message: 'other' });
    expect([body.message, body.reason, managersOf(body)]).toEqual(['other', 'R', ['second']]);
  });
});

test('a Scale is validated before its resourceVersion is read', async () => {
  const path = '/api/v1/namespaces/default/replicationcontrollers';
  const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  await api.must.post(path, { metadata: { name: 'order' }, spec: { template } });
  const statusWith = async (replicas) =>
    (await api.put(`${path}/order/scale`, { metadata: { name: 'order', resourceVersion: 'x' }, spec: { replicas } }))
      .status;
  expect([await statusWith(-1), await statusWith(1)]).toEqual([422, 500]);
});

test('a patch of a Scale cannot name another uid', async () => {
  const path = '/api/v1/namespaces/default/replicationcontrollers';
  const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  await api.must.post(path, { metadata: { name: 'uid' }, spec: { template } });
  const { status, body } = await api.patch(`${path}/uid/scale`, { metadata: { uid: 'other' }, spec: { replicas: 3 } });
  expect([status, body.details.kind]).toEqual([409, 'replicationcontrollers/scale']);
});
