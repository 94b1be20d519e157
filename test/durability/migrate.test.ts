import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run } from '../support/command.ts';
import { lacksEtcd, onEtcd, serverOn, startEtcd } from '../support/etcd.ts';
import { encryptionConfig, keyFor } from '../support/kms-plugin.ts';
import { scratchFolder } from '../support/server.ts';

const IN_DEFAULT = '/api/v1/namespaces/default';
const LISTS = ['secrets', 'configmaps', 'events', 'services'].map((resource) => `${IN_DEFAULT}/${resource}`);

async function contents(api) {
  const lists = await Promise.all(
    [...LISTS, '/apis/rbac.authorization.k8s.io/v1/clusterroles'].map((path) => api.must.get(path)),
  );
  return lists
    .flatMap(({ items }) => items.filter(({ metadata }) => metadata.name !== 'kubernetes'))
    .map((item) => ({ ...item, metadata: { ...item.metadata, resourceVersion: undefined } }));
}

async function filledFolder() {
  const root = scratchFolder();
  const [dataDir, path] = [join(root, 'data'), join(root, 'encryption.json')];
  writeFileSync(path, encryptionConfig([['secrets'], keyFor('aesgcm')]));
  const encryption = { configuration: { path } };
  const api = await serverOn({ dataDir, encryption });
  await api.must.post(LISTS[0], { metadata: { name: 's' }, stringData: { a: 'b' } });
  for (const name of ['a', 'b', 'c'])
    await api.must.post(LISTS[1], { metadata: { name }, data: { a: 'é'.repeat(400_000) } });
  await api.must.post(LISTS[2], { metadata: { name: 'e' }, involvedObject: { namespace: 'default' } });
  await api.must.post(LISTS[3], {
    metadata: { name: 'n' },
    spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 30007 }] },
  });
  const before = await contents(api);
  await api.stop();
  const etcd = await startEtcd();
  const migrate = (to, folder, isKeyGiven = true) =>
    run(
      'migrate',
      `--to=${to}`,
      `--data-dir=${folder}`,
      `--etcd-servers=${etcd.urls}`,
      // The check for a downgrade would miss the key before anything is copied.
      isKeyGiven ? `--encryption-provider-config=${path}` : '--force-downgrade',
    );
  return { root, dataDir, encryption, before, etcd, migrate };
}

describe.skipIf(lacksEtcd)('keelson migrate (skipped without an etcd on the PATH)', () => {
  test('to etcd and back keeps every object, its encryption and its expiry', async () => {
    const { root, dataDir, encryption, before, etcd, migrate } = await filledFolder();
    expect(migrate('etcd', dataDir)).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/Copying: (\d+) of \1 objects/),
    });
    expect(String((await etcd.get('/registry/secrets/default/s')).value)).toMatch(/^k8s:enc:aesgcm/);
    const there = await serverOn({ ...onEtcd(etcd), encryption });
    expect(await contents(there)).toEqual(before);
    await there.stop();

    expect(migrate('data-dir', join(root, 'back')).status).toBe(0);
    const back = await serverOn({ dataDir: join(root, 'back'), encryption });
    expect(await contents(back)).toEqual(before);
    const taken = await back.post(LISTS[3], {
      metadata: { name: 'm' },
      spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 30007 }] },
    });
    expect(taken.text).toContain('already allocated');
    expect(await (await back.watch(`${IN_DEFAULT}/pods?resourceVersion=1`)).take()).toMatchObject([
      { object: { code: 410 } },
    ]);
    await back.stop();

    const again = await startEtcd();
    run(
      'migrate',
      '--to=etcd',
      `--data-dir=${root}/back`,
      `--etcd-servers=${again.urls}`,
      `--encryption-provider-config=${encryption.configuration.path}`,
    );
    expect((await again.get('/registry/events/default/e')).lease).not.toBe(0n);
  });

  test.each([
    ['is behind the folder', 0, false],
    ['is ahead of the folder', 400, false],
    ['can never reach the folder', 0, true],
  ])('no watch resumes across a move, where etcd %s', async (_, earlierWrites, hasMovedBefore) => {
    const root = scratchFolder();
    const etcd = await startEtcd();
    const move = (to, name, prefix) =>
      expect(
        run(
          'migrate',
          `--to=${to}`,
          `--data-dir=${root}/${name}`,
          `--etcd-servers=${etcd.urls}`,
          `--etcd-prefix=${prefix}`,
        ).status,
      ).toBe(0);
    /** Resolves to a version in the server's history. */
    async function use(storage, refused) {
      const api = await serverOn(storage);
      for (const version of refused) {
        const watch = await api.watch(`${LISTS[1]}?resourceVersion=${version}`);
        expect(await watch.take(1)).toMatchObject([{ type: 'ERROR', object: { code: 410 } }]);
      }
      const { metadata } = await api.must.get(LISTS[1]);
      await api.must.post(LISTS[1], { metadata: { generateName: 'a' } });
      const watch = await api.watch(`${LISTS[1]}?resourceVersion=${metadata.resourceVersion}`);
      expect(await watch.take(1)).toMatchObject([{ type: 'ADDED' }]);
      await api.stop();
      return metadata.resourceVersion;
    }

    await Promise.all(Array.from({ length: earlierWrites }, () => etcd.put('/elsewhere', '')));
    let version = await use(hasMovedBefore ? onEtcd(etcd, { prefix: 'first' }) : { dataDir: `${root}/a` }, []);
    if (hasMovedBefore) {
      move('data-dir', 'a', 'first');
      version = await use({ dataDir: `${root}/a` }, [version]);
    }
    move('etcd', 'a', 'registry');
    version = await use(onEtcd(etcd), [version]);
    move('data-dir', 'b', 'registry');
    await use({ dataDir: `${root}/b` }, [version, Number(version) + 100_000]);
  });

  test('a target that holds data is refused', async () => {
    const { dataDir, etcd, migrate } = await filledFolder();
    await etcd.put('/registry/pods/a/b', 'theirs');
    expect(migrate('etcd', dataDir)).toMatchObject({
      status: 1,
      stderr: 'keelson: etcd already holds data under /registry/\n',
    });
    expect(migrate('data-dir', dataDir)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('already holds data'),
    });
    expect(migrate('etcd', `${dataDir}-none`).stderr).toContain('is not a data folder');
    expect(String((await etcd.get('/registry/pods/a/b')).value)).toBe('theirs');
  });

  test('a run that stops halfway leaves nothing to start on, and can be repeated', async () => {
    const { root, dataDir, encryption, before, etcd, migrate } = await filledFolder();
    expect(migrate('etcd', dataDir, false)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('can be run again'),
    });
    await expect(serverOn(onEtcd(etcd))).rejects.toThrow('interrupted migration');
    expect(migrate('etcd', dataDir).status).toBe(0);

    const back = join(root, 'back');
    expect([migrate('data-dir', back, false).status, existsSync(join(back, 'store'))]).toEqual([1, false]);
    expect(migrate('data-dir', back).status).toBe(0);
    for (const folder of [dataDir, back])
      expect(await contents(await serverOn({ dataDir: folder, encryption }))).toEqual(before);
  });
});
