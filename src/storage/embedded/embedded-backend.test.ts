import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../../../test/support/server.ts';
import { silentLogger } from '../../observability/log.ts';
import { LocalStore } from '../local-store.ts';
import { EmbeddedBackend } from './embedded-backend.ts';
import { openFolder } from './folder.ts';

const openStore = async (folder) => LocalStore.open({ backend: await EmbeddedBackend.open(folder), log: silentLogger });

function write(store, key, text, expiresAt = 0) {
  const collection = store.collection('services/specs');
  return store.commit([
    {
      collection,
      key,
      expected: collection.get(key),
      action: text ? { render: () => Buffer.from(text), expiresAt } : 'delete',
    },
  ]);
}

function contents(store) {
  const collection = store.collection('services/specs');
  const entries = [];
  collection.scan(
    { from: '' },
    store.revision,
    ({ key, revision, bytes, expiresAt }) => entries.push([key, revision, String(bytes), expiresAt]) > 0,
  );
  const history = collection.window
    .since(0)
    .map(({ key, revision, previous, current }) => [key, revision, previous?.revision, current?.revision]);
  return { revision: store.revision, floor: collection.window.floor, entries, history };
}

async function filled(folder) {
  const store = await openStore(folder);
  await write(store, 'ns/a', 'one');
  await write(store, 'ns/é\n', 'odd', 4e12);
  await write(store, 'ns/a', 'two');
  await write(store, 'ns/gone', 'three');
  await write(store, 'ns/gone', undefined);
  return store;
}

describe('a restart', () => {
  test.each([0, 4, 6])('objects, deadlines, the revision and the history after %i are kept', async (compacted) => {
    const folder = scratchFolder();
    const store = await filled(folder);
    store.compact(compacted);
    const before = contents(store);
    await store.close();

    const reopened = await openStore(folder);
    expect(contents(reopened)).toEqual(before);
    expect(before).toMatchObject({
      revision: 6,
      floor: compacted,
      entries: [
        ['ns/a', 4, 'two', 0],
        ['ns/é\n', 3, 'odd', 4e12],
      ],
    });
    expect((await write(reopened, 'ns/b', 'four'))[0].revision).toBe(7);
    await reopened.close();
  });
});

describe('the embedded backend', () => {
  async function closedFolder() {
    const folder = scratchFolder();
    await (await filled(folder)).close();
    return folder;
  }

  async function tamper(folder, change) {
    const database = await openFolder(folder);
    await change(database, await database.iterator().all());
    await database.close();
  }

  test('compaction leaves only the current records', async () => {
    const folder = scratchFolder();
    const store = await filled(folder);
    store.compact(store.revision);
    await store.close();
    await tamper(folder, (_, records) => expect(records.map(([key]) => String(key)[0])).toEqual(['c', 'c', 'f', 'h']));
  });

  test('a folder is locked while it is open', async () => {
    const folder = scratchFolder();
    const store = await openStore(folder);
    await expect(openStore(folder)).rejects.toThrow('is in use by another keelson');
    await store.close();
  });

  test('a refused second opening, by any path, leaves the lock that other processes see', async () => {
    const [folder, link] = [scratchFolder(), join(scratchFolder(), 'link')];
    symlinkSync(folder, link);
    const store = await openStore(folder);
    const other = scratchFolder();
    for (const name of ['store', 'FORMAT']) symlinkSync(join(folder, name), join(other, name));
    for (const path of [folder, link, other])
      await expect(openStore(path)).rejects.toThrow('is in use by another keelson');
    const script = `new (require('classic-level').ClassicLevel)(process.argv[1]).open().then(() => 'opened', (error) => error.cause.code).then(console.log)`;
    expect(String(execFileSync(process.execPath, ['-e', script, join(folder, 'store')]))).toBe('LEVEL_LOCKED\n');
    await store.close();
    await (await openStore(link)).close();
  });

  test.each([
    ['a newer format', (folder) => writeFileSync(join(folder, 'FORMAT'), 'keelson store 2\n'), 'from a newer keelson'],
    ['a lost FORMAT', (folder) => rmSync(join(folder, 'FORMAT')), 'its file FORMAT is missing'],
    ['a lost CURRENT', (folder) => rmSync(join(folder, 'store', 'CURRENT')), 'is damaged'],
    [
      'a lost record',
      (folder) => tamper(folder, (database, [[key]]) => database.del(key)),
      'should hold 5 records, and holds 4',
    ],
    [
      'a changed byte',
      (folder) => tamper(folder, (database, [[key, value]]) => database.put(key, value.fill(0, 11, 12))),
      'checksum',
    ],
  ])('%s is refused, and nothing is deleted', async (_, damage, why) => {
    const folder = await closedFolder();
    await damage(folder);
    await expect(openStore(folder)).rejects.toThrow(why);
    expect(readdirSync(join(folder, 'store')).some((file) => /\.(log|ldb)$/.test(file))).toBe(true);
  });
});
