// The kit as the objects of keelson.test/v1.
import { expect, test } from 'vitest';
import { cluster, pathOf, pod } from '../support/cluster.ts';
import { clientOf, map } from '../support/kit.ts';
import { testServer } from '../support/server.ts';

const object = (kind, name, spec?) => ({
  apiVersion: 'keelson.test/v1',
  kind,
  metadata: name ? { name } : { generateName: 'r-' },
  spec,
});
const plain = testServer();

test('a Fault strikes from when it is answered until it is deleted, and counts its hits', async () => {
  const c = await cluster({ nodes: 0 });
  const post = async (name) => (await c.api.post(pathOf('configmaps'), map(name))).status;
  await c.create('faults', object('Fault', 'once', { verb: 'create', resource: 'configmaps', times: 1, status: 409 }));
  expect([await post('a'), await post('a')]).toEqual([409, 201]);
  expect((await c.get('faults/once')).status).toEqual({ hits: 1 });
  await c.patch('faults/once', { spec: { times: null, status: 503 } });
  expect([await post('b'), await post('b')]).toEqual([503, 503]);
  await c.remove('faults/once');
  expect(await post('b')).toBe(201);

  await c.create('faults', object('Fault', 'all', { status: 500 }));
  expect([await c.names('faults'), await post('c')]).toEqual([['all'], 500]);
  c.server.faults.clear();
  expect([await c.names('faults'), await post('c')]).toEqual([[], 201]);
});

test('a Restore is done when it is answered, and leaves the objects of the kit', async () => {
  const c = await cluster();
  await c.create('configmaps', map('before'));
  await c.create('snapshots', object('Snapshot', 'clean'));
  await c.remove('configmaps/before');
  await c.create('pods', pod('after'));
  await c.create('podscripts', object('PodScript', 'bad', { image: 'app:1', outcome: 'ImagePullBackOff' }));
  await c.api.must.post(pathOf('restores?dryRun=All'), object('Restore', '', { snapshot: 'clean' }));
  expect(await c.names('pods')).toEqual(['after']);
  await c.create('restores', object('Restore', '', { snapshot: 'clean' }));
  expect([await c.names('pods'), await c.names('configmaps'), await c.names('snapshots')]).toEqual([
    [],
    ['before', 'kube-root-ca.crt'],
    ['clean'],
  ]);

  await c.create('pods', pod('web'));
  await c
    .status('pods/web')
    .toMatchObject({ containerStatuses: [{ state: { waiting: { reason: 'ImagePullBackOff' } } }] });
  await c.remove('podscripts/bad');
  await c.status('pods/web').toMatchObject({ phase: 'Running' });
});

test('a RequestReview gives the record and the least rules, and can clear it', async () => {
  const c = await cluster({ nodes: 0 });
  await clientOf(await c.server.kubeconfigFor({ user: 'ana' })).get(pathOf('secrets'));
  const review = async (spec) => (await c.create('requestreviews', object('RequestReview', '', spec))).status;
  expect(await review({ user: 'ana', clear: true })).toMatchObject({
    requests: [{ verb: 'list', resource: 'secrets', status: 403 }],
    timeline: expect.stringContaining('secrets is forbidden'),
    rules: { cluster: [], namespaces: { default: [{ resources: ['secrets'], verbs: ['list'] }] } },
  });
  expect((await review({})).requests).toEqual([]);
});

test.each([
  ['Fault', { resorce: 'secrets', status: 500 }, 422, 'cannot have "resorce"'],
  ['Fault', { resource: 'Secret', status: 500 }, 422, 'Did you mean "secrets"'],
  ['Fault', { status: 'bad' }, 422, 'must be of type integer'],
  ['PodScript', { outcome: 'Ready' }, 422, 'this server has no nodes'],
  ['Restore', { snapshot: 'absent' }, 422, 'there is no Snapshot "absent"'],
  ['RequestReview', { verb: 'POST' }, 400, 'needs verbs among'],
])('the %s %j is refused', async (kind, spec, code, message) => {
  const c = await cluster({ nodes: 0 });
  expect((await c.api.post(pathOf(`${kind.toLowerCase()}s`), object(kind, 'a', spec))).body).toMatchObject({
    code,
    message: expect.stringContaining(message),
  });
});

test('the group is under RBAC and in discovery, has no stored definitions, and is not on other servers', async () => {
  const c = await cluster({ nodes: 0 });
  const ana = clientOf(await c.server.kubeconfigFor({ user: 'ana' }));
  expect((await ana.post(pathOf('snapshots'), object('Snapshot', 'a'))).status).toBe(403);
  expect((await ana.must.get('/apis/keelson.test/v1')).resources.map(({ name }) => name)).toContain('podscripts');
  expect((await ana.get('/openapi/v3/apis/keelson.test/v1')).text).toContain('test.keelson.v1.Fault');
  expect((await c.api.must.get('/apis/apiextensions.k8s.io/v1/customresourcedefinitions')).items).toEqual([]);
  expect((await plain.get(pathOf('faults'))).status).toBe(404);
});
