import { expect, test } from 'vitest';
import { scratchFolder, startTestServer, testServer } from '../../../test/support/server.ts';
import { pod } from '../../resources/core/pods/fixtures.ts';

const api = testServer();

/** A namespace with a quota whose status is filled in, as its controller would. */
async function limitedTo(hard, spec = {}, server = api) {
  const { name } = (await server.must.post('/api/v1/namespaces', { metadata: { generateName: 'n-' } })).metadata;
  const path = `/api/v1/namespaces/${name}`;
  await server.must.post(`${path}/serviceaccounts`, { metadata: { name: 'default' } });
  await server.must.post(`${path}/resourcequotas`, { metadata: { name: 'q' }, spec: { hard, ...spec } });
  const used = Object.fromEntries(Object.keys(hard).map((key) => [key, '0']));
  await server.must.patch(`${path}/resourcequotas/q/status`, { status: { hard, used } });
  return { path, used: async () => (await server.must.get(`${path}/resourcequotas/q`)).status.used };
}

test('concurrent creates get exactly what the quota allows, also while writes wait for the disk', async () => {
  const server = await startTestServer({ dataDir: scratchFolder() });
  try {
    const { path, used } = await limitedTo({ configmaps: '7' }, {}, server);
    const answers = await Promise.all(
      Array.from({ length: 40 }, (_, at) => server.post(`${path}/configmaps`, { metadata: { name: `c${at}` } })),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([...Array(7).fill(201), ...Array(33).fill(403)]);
    expect((await server.must.get(`${path}/configmaps`)).items).toHaveLength(7);
    expect(await used()).toEqual({ configmaps: '7' });
  } finally {
    await server.stop();
  }
});

test('a dry run and a failed create use nothing', async () => {
  const { path, used } = await limitedTo({ 'count/secrets': '5' });
  await api.must.post(`${path}/secrets`, { metadata: { name: 'a' } });
  await api.must.post(`${path}/secrets?dryRun=All`, { metadata: { name: 'b' } });
  expect((await api.post(`${path}/secrets`, { metadata: { name: 'a' } })).status).toBe(409);
  expect(await used()).toEqual({ 'count/secrets': '1' });
});

test('pods must state what is limited, and a resize is charged its growth', async () => {
  const { path, used } = await limitedTo({ 'requests.cpu': '1' });
  const sized = (cpu) => ({ containers: [{ name: 'c', image: 'i', resources: { requests: { cpu } } }] });
  expect((await api.post(`${path}/pods`, pod('a'))).body.message).toContain('must specify requests.cpu');
  await api.must.post(`${path}/pods`, pod('a', sized('600m')));
  await api.must.patch(`${path}/pods/a/resize`, { spec: sized('700m') }, 'strategic');
  expect(await used()).toEqual({ 'requests.cpu': '700m' });
  expect((await api.post(`${path}/pods`, pod('b', sized('400m')))).body.message).toBe(
    'pods "b" is forbidden: exceeded quota: q, requested: requests.cpu=400m, used: requests.cpu=700m, limited: requests.cpu=1',
  );
});

test('a pod that moves into a scope is charged there', async () => {
  const { path } = await limitedTo({ pods: '0' }, { scopes: ['Terminating'] });
  await api.must.post(`${path}/pods`, pod('a'));
  expect((await api.patch(`${path}/pods/a`, { spec: { activeDeadlineSeconds: 5 } })).status).toBe(403);
});

test('a Service cannot get past the quota by changing its type', async () => {
  const { path } = await limitedTo({ 'services.nodeports': '0' });
  await api.must.post(`${path}/services`, { metadata: { name: 'a' }, spec: { ports: [{ port: 80 }] } });
  expect((await api.patch(`${path}/services/a`, { spec: { type: 'NodePort' } })).status).toBe(403);
});
