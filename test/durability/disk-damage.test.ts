// Folders whose files were torn by a crash, or damaged later. One that opens must hold every acknowledged write.
import { randomBytes } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { StartError } from '../../src/machinery/errors/start-error.ts';
import { silentLogger, textLogger } from '../../src/observability/log.ts';
import { restoreBackup } from '../../src/storage/backup/restore-backup.ts';
import { takeBackup } from '../../src/storage/backup/take-backup.ts';
import { EmbeddedBackend } from '../../src/storage/embedded/embedded-backend.ts';
import { witnessedRevision } from '../../src/storage/embedded/witness.ts';
import { LocalStore } from '../../src/storage/local-store.ts';
import { scratchFolder } from '../support/server.ts';

const BLOCK = 32 << 10;

const open = async (folder, log = silentLogger) =>
  LocalStore.open({ backend: await EmbeddedBackend.open(folder, log), log });

function write(store, key, size) {
  const collection = store.collection('things');
  const action = { render: () => Buffer.from(randomBytes(size / 2).toString('hex')), expiresAt: 0 };
  return store.commit([{ collection, key, expected: collection.get(key), action }]);
}

function objectsOf(store) {
  const objects = {};
  store.collection('things').scan({ from: '' }, store.revision, ({ key, revision, bytes }) => {
    objects[key] = `${revision} ${bytes}`;
    return true;
  });
  return objects;
}

async function objectsIn(folder, log?) {
  const store = await open(folder, log);
  const objects = objectsOf(store);
  await store.close();
  return objects;
}

const pathOf = (folder, pattern) =>
  join(
    folder,
    'store',
    readdirSync(join(folder, 'store')).find((file) => pattern.test(file)),
  );
const [LOG, TABLE, MANIFEST, CURRENT] = [/\.log$/, /\.ldb$/, /^MANIFEST/, /^CURRENT/];

const edit = (path, change) => writeFileSync(path, change(readFileSync(path)));
const flip = (path, at) => edit(path, (bytes) => bytes.fill(bytes[at] ^ 0x10, at, at + 1));
const zero = (path, from, to) => edit(path, (bytes) => bytes.fill(0, from, to));

const filesOf = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => statSync(join(folder, file)).isFile())
    .sort()
    .map((file) => [file, readFileSync(join(folder, file), 'base64')]);

function copyOf(folder) {
  const copy = scratchFolder();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

/** A closed folder with a table, and a log whose last write begins at `lastAt`. */
async function written(lastSize = 200) {
  const folder = scratchFolder();
  let store = await open(folder);
  for (let index = 0; index < 10; index++) await write(store, `old${index}`, 200);
  await store.close();
  store = await open(folder);
  for (let index = 0; index < 20; index++) await write(store, `new${index}`, 4000);
  const [beforeLast, log] = [objectsOf(store), pathOf(folder, LOG)];
  const lastAt = statSync(log).size;
  await vi.waitFor(() => expect(witnessedRevision(folder)).toBe(store.revision), 10_000);
  const witness = readFileSync(join(folder, 'SYNCED'));
  await write(store, 'last', lastSize);
  const all = objectsOf(store);
  await store.close();
  const unacknowledge = () => writeFileSync(join(folder, 'SYNCED'), witness);
  return { folder, log, lastAt, size: statSync(log).size, all, beforeLast, unacknowledge };
}

const TEARS = [
  ['its header is cut', ({ log, lastAt }) => truncateSync(log, lastAt + 3)],
  ['it is cut between blocks', ({ log }) => truncateSync(log, 4 * BLOCK)],
  ['its last byte is missing', ({ log, size }) => truncateSync(log, size - 1)],
  ['it is all zeros', ({ log, lastAt }) => zero(log, lastAt)],
  ['only its later pages were written', ({ log, lastAt }) => zero(log, lastAt, lastAt + 4096)],
  ['a bit of it is wrong', ({ log, size }) => flip(log, size - 30)],
];

test('a sound folder opens after LevelDB has changed logs, and merged and moved tables', async () => {
  const folder = scratchFolder();
  for (let start = 0; start < 6; start++) {
    const store = await open(folder);
    await Promise.all(Array.from({ length: 300 }, (_, index) => write(store, `key${index}`, 15_000)));
    await write(store, 'last', 10);
    const objects = objectsOf(store);
    store.compact(store.revision);
    await store.close();
    expect(await objectsIn(folder)).toEqual(objects);
  }
});

describe('the last write', () => {
  test.each(TEARS)('is dropped with a warning if it was never acknowledged and %s', async (_, tear) => {
    const made = await written(100_000);
    made.unacknowledge();
    tear(made);
    const [torn, lines] = [readFileSync(made.log), []];
    const store = await open(
      made.folder,
      textLogger((line) => lines.push(line)),
    );
    expect(objectsOf(store)).toEqual(made.beforeLast);
    expect(lines).toEqual([expect.stringContaining('The log ends in part of a write')]);
    expect(readFileSync(join(made.folder, 'torn.log')).equals(torn)).toBe(true);
    await write(store, 'next', 10);
    const after = objectsOf(store);
    await store.close();
    expect(await objectsIn(made.folder)).toEqual(after);
  });

  test.each([...TEARS, ['it is gone without a trace', ({ log, lastAt }) => truncateSync(log, lastAt)]])(
    'is missed if it was acknowledged and %s',
    async (_, damage) => {
      const made = await written(100_000);
      damage(made);
      const files = filesOf(made.folder);
      await expect(open(made.folder)).rejects.toThrow('it had reached revision 32, and can be read only up to 31');
      expect(filesOf(made.folder)).toEqual(files);
    },
  );
});

describe('a damaged file', () => {
  test.each([
    ['a bit of the log', ({ log }) => flip(log, 5000), 'later writes follow'],
    ['a length in the log', ({ log }) => flip(log, 5), 'after byte 0, and later writes follow'],
    ['a zeroed block of the log', ({ log }) => zero(log, BLOCK, 2 * BLOCK), 'later writes follow'],
    ['the write before the last', ({ log, lastAt }) => flip(log, lastAt - 1), 'later writes follow'],
    ['a lost table', ({ folder }) => rmSync(pathOf(folder, TABLE)), '.ldb is missing'],
    ['a cut table', ({ folder }) => truncateSync(pathOf(folder, TABLE), 100), '.ldb does not match'],
    ['a bit of a table', ({ folder }) => flip(pathOf(folder, TABLE), 100), '.ldb does not match'],
    ['a lost log', ({ log }) => rmSync(log), '.log is missing'],
    ['a lost MANIFEST', ({ folder }) => rmSync(pathOf(folder, MANIFEST)), 'which store/CURRENT names, is missing'],
    ['a cut MANIFEST', ({ folder }) => edit(pathOf(folder, MANIFEST), (bytes) => bytes.subarray(0, -1)), 'MANIFEST'],
    ['an empty CURRENT', ({ folder }) => truncateSync(pathOf(folder, CURRENT)), 'does not name a MANIFEST'],
    ['a lost CURRENT', ({ folder }) => rmSync(pathOf(folder, CURRENT)), 'CURRENT is missing'],
    [
      'a lost CURRENT and FORMAT',
      ({ folder }) => rmSync(pathOf(folder, CURRENT)) ?? rmSync(join(folder, 'FORMAT')),
      'FORMAT is missing',
    ],
  ])('%s is refused even without SYNCED, and nothing is touched', async (_, damage, why) => {
    const made = await written();
    rmSync(join(made.folder, 'SYNCED'));
    damage(made);
    const files = filesOf(made.folder);
    await expect(open(made.folder)).rejects.toThrow(why);
    expect(filesOf(made.folder)).toEqual(files);
  });

  test.each([
    ['an emptied log', ({ log }) => truncateSync(log), 'it had reached revision 32'],
    ['a bit of SYNCED', ({ folder }) => flip(join(folder, 'SYNCED'), 9), 'SYNCED does not match'],
  ])('%s is refused at every start, and by a backup', async (_, damage, why) => {
    const made = await written();
    damage(made);
    for (let start = 0; start < 2; start++) await expect(open(made.folder)).rejects.toThrow(why);
    await expect(takeBackup(made.folder, join(scratchFolder(), 'file'), silentLogger, () => {})).rejects.toThrow(why);
  });

  test.each([LOG, TABLE, MANIFEST, CURRENT])('a bit anywhere in %s is refused, or does no harm', async (kind) => {
    const { folder, all } = await written();
    const { size } = statSync(pathOf(folder, kind));
    let refusals = 0;
    for (let at = size - 1; at >= 0; at -= Math.ceil(size / 40)) {
      const copy = copyOf(folder);
      flip(pathOf(copy, kind), at);
      const outcome = await objectsIn(copy).catch((error) => error);
      if (outcome instanceof StartError) refusals++;
      else expect(outcome).toEqual(all);
    }
    expect(refusals).toBeGreaterThan(10);
  });

  test('a running server refuses to back up a table that has gone bad', async () => {
    const { folder } = await written();
    const table = pathOf(folder, TABLE);
    const store = await open(folder);
    // In place, since LevelDB has the table mapped.
    writeFileSync(table, readFileSync(table).fill('!', 100, 110), { flag: 'r+' });
    const target = scratchFolder();
    await expect(takeBackup(folder, join(target, 'file'), silentLogger, () => {})).rejects.toThrow(
      `${folder} is damaged`,
    );
    expect(readdirSync(target)).toEqual([]);
    await store.close();
  });

  test('what precedes the damage in a log can be saved, as the docs say', async () => {
    const { folder, log, all } = await written();
    flip(log, BLOCK + 100);
    const { message } = await open(folder).catch((error) => error);
    truncateSync(log, Number(/byte (\d+)/.exec(message)[1]));
    rmSync(join(folder, 'SYNCED'));
    const [file, saved] = [join(scratchFolder(), 'file'), scratchFolder()];
    await takeBackup(folder, file, silentLogger, () => {});
    await restoreBackup(file, saved, { checking() {}, restoring() {} });
    const objects = await objectsIn(saved);
    expect(Object.keys(objects)).toHaveLength(18);
    expect(all).toMatchObject(objects);
  });
});
