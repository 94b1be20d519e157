import { describe, expect, test } from 'vitest';
import { testServer } from '../support/server.ts';

const api = testServer();
const MAPS = '/api/v1/namespaces/default/configmaps';
const create = (name, metadata = {}, data = { a: '1' }) =>
  api.must.post(MAPS, { metadata: { name, ...metadata }, data });

describe('create', () => {
  test('the server owns the system fields, and a name is taken once', async () => {
    const { metadata } = await create('once', { uid: 'mine', deletionTimestamp: '2020-01-01T00:00:00Z' });
    expect(metadata).toMatchObject({
      uid: expect.stringMatching(/^[\da-f-]{36}$/),
      managedFields: [{ manager: 'test', operation: 'Update' }],
    });
    expect(metadata.deletionTimestamp).toBeUndefined();
    expect((await api.post(MAPS, { metadata: { name: 'once' } })).body.reason).toBe('AlreadyExists');
  });

  test('of many at once, one wins', async () => {
    const answers = await Promise.all(
      Array.from({ length: 10 }, () => api.post(MAPS, { metadata: { name: 'contested' } })),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([201, ...Array(9).fill(409)]);
  });

  test('a generated name fits in 63 characters', async () => {
    expect((await create(undefined, { generateName: 'x'.repeat(70) })).metadata.name).toMatch(/^x{58}[a-z0-9]{5}$/);
  });

  test.each([
    ['Strict', 400, []],
    ['Warn', 201, ['duplicate field "data"', 'unknown field "colour"']],
    ['Ignore', 201, []],
  ])('fieldValidation=%s', async (mode, status, warnings) => {
    const answer = await api.post(
      `${MAPS}?dryRun=All&fieldValidation=${mode}`,
      '{"metadata":{"name":"a"},"data":{},"data":{},"colour":1}',
    );
    expect([answer.status, answer.warnings]).toEqual([status, warnings]);
  });
});

describe('update and patch', () => {
  test('a stale version or another uid conflicts, and a write that changes nothing keeps the version', async () => {
    const created = await create('versions');
    const path = `${MAPS}/versions`;
    expect((await api.must.put(path, created)).metadata.resourceVersion).toBe(created.metadata.resourceVersion);
    await api.must.put(path, { ...created, data: { a: '2' } });
    expect((await api.put(path, created)).status).toBe(409);
    expect((await api.put(path, { metadata: { name: 'versions', uid: 'other' } })).status).toBe(409);
    expect((await api.put(path, { metadata: { name: 'other' } })).status).toBe(400);
  });

  test('patches at the same time do not undo each other', async () => {
    await create('shared', {}, {});
    const keys = Array.from({ length: 30 }, (_, i) => `k${i}`);
    await Promise.all(
      keys.map((key, i) => api.must.patch(`${MAPS}/shared`, { data: { [key]: '' } }, i % 2 ? 'merge' : 'strategic')),
    );
    expect(Object.keys((await api.must.get(`${MAPS}/shared`)).data)).toEqual(keys.toSorted());
  });

  test('a dry run and a failed patch change nothing', async () => {
    const created = await create('still');
    const path = `${MAPS}/still`;
    expect((await api.must.patch(`${path}?dryRun=All`, { data: { a: '2' } })).data).toEqual({ a: '2' });
    await api.must.delete(`${path}?dryRun=All`);
    expect(
      (
        await api.patch(
          path,
          [
            { op: 'remove', path: '/data/a' },
            { op: 'test', path: '/kind', value: '' },
          ],
          'json',
        )
      ).status,
    ).toBe(422);
    expect((await api.patch(path, { data: 1 })).status).toBe(422);
    expect(await api.must.get(path)).toEqual(created);
  });

  test('apply creates, conflicts, is forced, and removes what its manager dropped', async () => {
    const apply = (query, data) =>
      api.patch(
        `${MAPS}/applied?fieldManager=${query}`,
        `{apiVersion: v1, kind: ConfigMap, metadata: {name: applied}, data: ${data}}`,
        'apply',
      );
    expect((await apply('alice', '{a: one, b: two}')).status).toBe(201);
    expect((await apply('bob', '{a: other}')).causes).toEqual(['.data.a: conflict with "alice"']);
    await apply('bob&force=true', '{a: other}');
    expect((await apply('alice', '{c: three}')).body.data).toEqual({ a: 'other', c: 'three' });
  });

  test('a client can clear managedFields', async () => {
    await create('cleared');
    expect(
      (await api.must.patch(`${MAPS}/cleared`, { metadata: { managedFields: [] } })).metadata.managedFields,
    ).toBeUndefined();
  });
});

describe('delete', () => {
  test('preconditions are checked', async () => {
    const { metadata } = await create('guarded');
    expect((await api.delete(`${MAPS}/guarded`, { preconditions: { resourceVersion: '1' } })).status).toBe(409);
    expect((await api.delete(`${MAPS}/guarded`, { preconditions: { uid: metadata.uid } })).body).toMatchObject({
      status: 'Success',
      details: { uid: metadata.uid },
    });
  });

  test('a finalizer holds an object until it is taken away, and none can be added', async () => {
    await create('held', { finalizers: ['example.com/hold'] });
    const path = `${MAPS}/held`;
    expect((await api.must.delete(path)).metadata).toMatchObject({
      deletionTimestamp: expect.any(String),
      deletionGracePeriodSeconds: 0,
    });
    expect((await api.patch(path, { metadata: { finalizers: ['example.com/late'] } })).status).toBe(422);
    await api.must.patch(path, { metadata: { finalizers: null } });
    expect((await api.get(path)).status).toBe(404);
  });

  test.each([
    ['Foreground', ['foregroundDeletion']],
    ['Orphan', ['orphan']],
    ['Background', undefined],
  ])('the policy %s leaves the finalizers %j', async (propagationPolicy, finalizers) => {
    const name = propagationPolicy.toLowerCase();
    await create(name);
    expect((await api.must.delete(`${MAPS}/${name}`, { propagationPolicy })).metadata.finalizers).toEqual(finalizers);
  });

  test('a collection is deleted by its selector', async () => {
    await Promise.all(Array.from({ length: 200 }, (_, i) => create(`many-${i}`, { labels: { many: String(i > 0) } })));
    expect((await api.must.delete(`${MAPS}?labelSelector=many=true`)).items).toHaveLength(199);
    expect((await api.must.get(`${MAPS}?labelSelector=many`)).items).toHaveLength(1);
  });
});

test("a Deployment's causes come in kube-apiserver's order", async () => {
  const path = '/apis/apps/v1/namespaces/default/deployments';
  const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'i' }] } };
  await api.must.post(path, {
    metadata: { name: 'ordered' },
    spec: { selector: { matchLabels: { a: 'b' } }, template },
  });
  const spec = { selector: { matchLabels: { a: 'c' } }, replicas: -1, minReadySeconds: -1 };
  const { body } = await api.patch(`${path}/ordered`, { spec });
  const fields = ['replicas', 'template.metadata.labels', 'minReadySeconds', 'selector'];
  expect(body.details.causes.map(({ field }) => field)).toEqual(fields.map((field) => `spec.${field}`));
});
