import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer();
const ALL = '/api/v1/namespaces';

test('a namespace is active, terminates, takes nothing new, and goes once it is finalized', async () => {
  const created = await api.must.post(ALL, { metadata: { generateName: 'shop-' } });
  const { name } = created.metadata;
  expect(created).toMatchObject({
    metadata: { labels: { 'kubernetes.io/metadata.name': name } },
    spec: { finalizers: ['kubernetes'] },
    status: { phase: 'Active' },
  });

  const terminating = await api.must.delete(`${ALL}/${name}`);
  expect(terminating.status.phase).toBe('Terminating');
  const refused = await api.post(`${ALL}/${name}/configmaps`, { metadata: { name: 'late' } });
  expect([refused.status, refused.body.details.causes[0].reason]).toEqual([403, 'NamespaceTerminating']);

  await api.must.put(`${ALL}/${name}`, { ...terminating, spec: {} });
  const held = await api.must.get(`${ALL}/${name}`);
  await api.must.put(`${ALL}/${name}/finalize`, { ...held, spec: {} });
  expect((await api.get(`${ALL}/${name}`)).status).toBe(404);
});

test('no create that races a deletion lands after it', async () => {
  await api.must.post(ALL, { metadata: { name: 'race' } });
  const create = (i) => api.post(`${ALL}/race/configmaps`, { metadata: { name: `c${i}` } });
  const [first, deleted, ...rest] = await Promise.all([
    create(0),
    api.delete(`${ALL}/race`),
    ...[1, 2, 3, 4].map(create),
  ]);
  const late = [first, ...rest].filter(
    ({ status, body }) =>
      status === 201 && Number(body.metadata.resourceVersion) > Number(deleted.body.metadata.resourceVersion),
  );
  expect([deleted.status, late]).toEqual([200, []]);
});

test.each([
  ['a name with dots', () => api.post(ALL, { metadata: { name: 'a.b' } }), 422, 'must not contain dots'],
  [
    'a finalizer with no domain',
    () => api.post(ALL, { metadata: { name: 'a' }, spec: { finalizers: ['mine'] } }),
    422,
    'spec.finalizers',
  ],
  [
    'a phase that is not true',
    () => api.patch(`${ALL}/default/status`, { status: { phase: 'Terminating' } }),
    422,
    "may only be 'Active'",
  ],
  ['deleting a system namespace', () => api.delete(`${ALL}/kube-system`), 403, 'may not be deleted'],
  [
    'an object in no namespace',
    () => api.post(`${ALL}/absent/configmaps`, { metadata: { name: 'a' } }),
    404,
    'namespaces "absent" not found',
  ],
])('refuses %s', async (_, send, status, message) => {
  expect((await send()).body).toMatchObject({ code: status, message: expect.stringContaining(message) });
});
