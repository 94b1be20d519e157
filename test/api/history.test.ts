// Lists and watches that need more of the past than memory holds.
import { describe, expect, test } from 'vitest';
import { lacksEtcd, onEtcd, serverOn, startEtcd } from '../support/etcd.ts';
import { scratchFolder } from '../support/server.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const METADATA = { accept: 'application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io' };
const large = { k: 'v'.repeat(1_000_000) };
const names = ({ items }) => items.map(({ metadata }) => metadata.name);
const told = (events) => events.map(({ type, object }) => `${type} ${object.metadata.name}`);
const numbered = (count, prefix = '') => Array.from({ length: count }, (_, index) => `${prefix}m${index + 10}`);

const STORAGES = {
  memory: async () => ({}),
  folder: async () => ({ dataDir: scratchFolder() }),
  etcd: async () => onEtcd(await startEtcd()),
};

async function churn(api, times) {
  await api.must.post(MAPS, { metadata: { name: 'z' }, data: large });
  for (let n = 0; n < times; n++) await api.must.patch(`${MAPS}/z`, { data: { n: String(n) } });
}

describe.each(Object.keys(STORAGES))('in %s', (kind) => {
  const check = test.skipIf(kind === 'etcd' && lacksEtcd);

  check('later pages show the objects as they were, whatever has been written since', async () => {
    const api = await serverOn(await STORAGES[kind]());
    for (const name of 'abcde') await api.must.post(MAPS, { metadata: { name, labels: { is: name } } });
    const first = await api.must.get(`${MAPS}?limit=1`);
    await api.must.patch(`${MAPS}/b`, { metadata: { labels: { is: 'changed' } } });
    await api.must.delete(`${MAPS}/c`);
    await api.must.post(MAPS, { metadata: { name: 'bb' } });
    await churn(api, 12);

    const second = await api.must.get(`${MAPS}?limit=3&continue=${first.metadata.continue}`);
    expect(second.items.map(({ metadata }) => metadata.labels.is)).toEqual(['b', 'c', 'd']);
    expect(second.metadata).toMatchObject({ resourceVersion: first.metadata.resourceVersion, remainingItemCount: 1 });
    const exact = `resourceVersionMatch=Exact&resourceVersion=${first.metadata.resourceVersion}`;
    expect(names(await api.must.get(`${MAPS}?${exact}&labelSelector=is in (b,e)`.replaceAll(' ', '+')))).toEqual([
      'b',
      'e',
    ]);
  });

  check(
    'a watch gets every one of a burst of large changes, live or resumed, and then goes on',
    async () => {
      const api = await serverOn(await STORAGES[kind]());
      const since = `${MAPS}?resourceVersion=${(await api.must.get(MAPS)).metadata.resourceVersion}`;
      // Nothing is read from it until all is written, so it falls behind.
      const stalled = await api.watch(since);
      for (const name of numbered(40)) await api.must.post(MAPS, { metadata: { name }, data: large });
      const prompt = await api.watch(since, METADATA);
      expect(told(await prompt.take(40))).toEqual(numbered(40, 'ADDED '));
      await api.request('DELETE', MAPS, undefined, { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' });
      const deleted = told(await prompt.take(40));
      expect(deleted.toSorted()).toEqual(numbered(40, 'DELETED '));

      const all = [...numbered(40, 'ADDED '), ...deleted];
      const resumed = await api.watch(since, METADATA);
      expect([told(await resumed.take(80)), told(await stalled.take(80))]).toEqual([all, all]);
      await api.must.post(MAPS, { metadata: { name: 'later' } });
      for (const watch of [prompt, resumed, stalled]) expect(told(await watch.take(1))).toEqual(['ADDED later']);
    },
    120_000,
  );

  test.skipIf(kind === 'memory' || (kind === 'etcd' && lacksEtcd))(
    'a watch and a list go on at a server that has just started',
    async () => {
      const storage = await STORAGES[kind]();
      const before = await serverOn(storage);
      for (const name of 'ab') await before.must.post(MAPS, { metadata: { name, labels: { on: 'yes' } } });
      const { metadata } = await before.must.get(`${MAPS}?limit=1`);
      await before.must.patch(`${MAPS}/a`, { metadata: { labels: { on: 'no' } } });
      await before.must.delete(`${MAPS}/b`);
      await churn(before, 10);
      await before.stop();

      const after = await serverOn(storage);
      const watch = await after.watch(`${MAPS}?resourceVersion=${metadata.resourceVersion}&labelSelector=on=yes`);
      expect(told(await watch.take(2))).toEqual(['DELETED a', 'DELETED b']);
      expect(names(await after.must.get(`${MAPS}?continue=${metadata.continue}`))).toEqual(['b']);
    },
  );
});
