// A restore from a snapshot gives the revisions after it to other writes, unless it is told to skip them.
import { describe, expect, test, vi } from 'vitest';
import { KEELSON } from '../support/command.ts';
import { lacksEtcdTools, onEtcd, serverOn, startEtcd, startProxy } from '../support/etcd.ts';
import { serverProcess } from '../support/server-process.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const GONE = [{ type: 'ERROR', object: { code: 410 } }];
const named = (name, rest = {}) => ({ metadata: { name }, ...rest });
const contents = async (api) => (await api.must.get(MAPS)).items.map(({ metadata, data }) => [metadata.name, data?.is]);
const resume = async (api, version) => (await api.watch(`${MAPS}?resourceVersion=${version}`)).take(1);

/** As another server would. Resolves to the revision. */
async function store(etcd, name) {
  const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'default' } };
  return (await etcd.put(`/registry/configmaps/default/${name}`, JSON.stringify(object))).revision;
}

/** Takes a snapshot, and makes changes that a restore will undo. Resolves to the version after them. */
async function changeAfterSnapshot(etcd, api) {
  for (const name of ['changed', 'deleted']) await api.must.post(MAPS, named(name, { data: { is: 'old' } }));
  await etcd.save();
  for (let count = 0; count < 30; count++) await api.must.patch(`${MAPS}/changed`, { data: { is: `new ${count}` } });
  await api.must.post(MAPS, named('undone'));
  await api.must.delete(`${MAPS}/deleted`);
  return Number((await api.must.get(MAPS)).metadata.resourceVersion);
}
const RESTORED = [
  ['changed', 'old'],
  ['deleted', 'old'],
];

describe.skipIf(lacksEtcdTools)('after a restore of etcd', { timeout: 60_000 }, () => {
  test.each([
    ['as it is', []],
    ['that skips revisions', ['--bump-revision=1000000', '--mark-compacted']],
  ])('%s, a server forgets what was lost, and gives out no version twice', async (_, flags) => {
    const etcd = await startEtcd();
    const api = await serverOn(onEtcd(etcd));
    const version = await changeAfterSnapshot(etcd, api);
    const watch = await api.watch(`${MAPS}?resourceVersion=${version}`);
    await etcd.restore(...flags);
    expect([await contents(api), await watch.take()]).toMatchObject([RESTORED, GONE]);
    const { metadata } = await api.must.post(MAPS, named('undone'));
    expect(Number(metadata.resourceVersion)).toBeGreaterThan(version);
    for (const each of [api, await serverOn(onEtcd(etcd))]) expect(await resume(each, version)).toMatchObject(GONE);
  });

  test.each([
    ['on its own connection', false, 15],
    ['at the very revision that it has', false, 0],
    ["behind etcd's proxy", true, 15],
  ])(
    'that a server misses, %s, it takes no event of the new history for one of the old',
    async (_, isProxied, ahead) => {
      const etcd = await startEtcd();
      const { urls } = isProxied ? await startProxy(etcd) : etcd;
      const server = await serverProcess(KEELSON, [`--etcd-servers=${urls}`]);
      const api = server.client();
      const version = await changeAfterSnapshot(etcd, api);
      const watch = await api.watch(`${MAPS}?resourceVersion=${version}`);
      server.pause();
      await etcd.restore();
      await store(etcd, 'missed');
      while ((await store(etcd, 'later')) < version + ahead);
      // Until then, a proxy has not found etcd again.
      const client = etcd.connect(urls);
      await vi.waitFor(() => etcd.revision(client), 20_000).finally(() => client.close());
      server.resume();
      expect(await contents(api)).toEqual([...RESTORED, ['later', undefined], ['missed', undefined]]);
      expect([await watch.take(), await resume(api, version)]).toMatchObject([GONE, GONE]);
      expect((await api.post(MAPS, named('missed'))).status).toBe(409);
    },
  );

  test('an Event gets a new lease in place of one that was lost', async () => {
    const etcd = await startEtcd();
    const api = await serverOn(onEtcd(etcd));
    const record = (name) =>
      api.post('/api/v1/namespaces/default/events', named(name, { involvedObject: { namespace: 'default' } }));
    await etcd.save();
    await record('lost');
    await etcd.restore();
    expect((await record('new')).status).toBe(201);
  });

  test('that no server saw, one that starts resumes no watch from before', async () => {
    const etcd = await startEtcd();
    const before = await serverOn(onEtcd(etcd));
    const version = await changeAfterSnapshot(etcd, before);
    await before.stop();
    await etcd.restore();
    const early = await serverOn(onEtcd(etcd));
    expect(await resume(early, version)).toMatchObject(GONE);
    while ((await store(etcd, 'later')) < version + 5);
    expect(await resume(await serverOn(onEtcd(etcd)), version)).toMatchObject(GONE);
  });

  test('that nothing else has shown, a conflict that memory cannot explain does', async () => {
    const etcd = await startEtcd();
    const api = await serverOn(onEtcd(etcd));
    await api.must.post(MAPS, named('a'));
    const collection = api.server.core.registry.store.collection('configmaps');
    collection.apply({ key: 'default/a', current: undefined });
    expect((await api.post(`${MAPS}?timeout=20s`, named('a'))).status).toBe(409);
  });
});
