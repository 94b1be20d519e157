// A backup file: read, and now and then restored and opened. Most have a right checksum, so that the rest is reached.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { StartError } from '../../../src/machinery/errors/start-error.ts';
import { silentLogger } from '../../../src/observability/log.ts';
import { Catalog } from '../../../src/releases/catalog.ts';
import { openStorage } from '../../../src/server/storage.ts';
import { encodeBackup, readBackup } from '../../../src/storage/backup/backup-file.ts';
import { restoreBackup } from '../../../src/storage/backup/restore-backup.ts';
import { claimFolder } from '../../../src/storage/embedded/release-file.ts';
import { refused } from '../faults.ts';
import { cut, EDGES, mutateBytes, mutateList, mutateText, words } from '../mutate.ts';

const MOST = 2 << 20;
const DIGEST_BYTES = 32;
const NUMBERS = [...EDGES, 2 ** 47, 2 ** 48 - 1e9, 2 ** 48 - 1e9 - 1, 2 ** 48 - 1];
const TOKENS = ['\n', ' ', ...words('/ a 1 after k8s:enc: { }')];
const UNWATCHED = { checking() {}, restoring() {} };

const catalog = new Catalog();

function backupOf(random) {
  const number = (usual) => (random.oneIn(40) ? random.pick(NUMBERS) : usual);
  const text = (usual, most) => (random.oneIn(40) ? mutateText(random, usual, TOKENS, most) : usual);
  const object = (_, index) => ({
    collection: text(random.pick(words('secrets events services/specs a.test/hats')), MOST),
    key: text(`default/a${index}`, MOST),
    revision: number(index + 2),
    expiresAt: number(random.pick([0, 0, 4e12])),
    content: Buffer.from(text(`{"metadata":{"name":"a${index}"}}`, MOST)),
  });
  const made = Array.from({ length: random.oneIn(500) ? random.size(20_000) : random.below(6) }, object);
  const objects = random.oneIn(8)
    ? mutateList(random, made, MOST, (each) => Object.values(each).join('').length + 200)
    : made;
  const release = text(random.pick(['', '1.34 after 0\n', '1.28 after 3\n']), 5000);
  return encodeBackup({ revision: number(made.length + 1), count: number(objects.length), release }, [objects]);
}

async function fileOf(random) {
  const chunks = [];
  for await (const chunk of backupOf(random)) chunks.push(chunk);
  const whole = Buffer.concat(chunks);
  if (random.oneIn(3)) return whole;
  if (random.oneIn(5)) return mutateBytes(random, whole, MOST);
  if (random.oneIn(50)) return Buffer.from(mutateText(random, 'keelson error it is full\n', TOKENS, 10_000));
  const changed = mutateBytes(random, whole.subarray(0, -DIGEST_BYTES), MOST);
  return Buffer.concat([changed, createHash('sha256').update(changed).digest()]);
}

async function objectsIn(chunks) {
  const pages = [];
  try {
    const { count } = await readBackup(Readable.from(chunks), 'the file', (page) => void pages.push(page));
    assert.equal(pages.flat().length, count);
    return pages.flat();
  } catch (error) {
    return refused(error, StartError);
  }
}

/** A file that is refused leaves no data. One that is restored gives a folder that opens, with all its objects. */
async function isRestored(file, folder, objects) {
  try {
    await restoreBackup(file, folder, UNWATCHED);
  } catch (error) {
    assert.ok(!existsSync(join(folder, 'store')));
    return refused(error, StartError);
  }
  const { store, close } = await openStorage({ dataDir: folder }, catalog, silentLogger);
  try {
    for (const { collection, key, revision, expiresAt } of objects)
      if (expiresAt === 0 || expiresAt > Date.now())
        assert.equal(store.collection(collection).get(key)?.revision, revision);
    // A damaged RELEASE is restored as it is, since its owner can mend it.
    return await claimFolder(folder, catalog.name, store.revision).then(
      () => true,
      (error) => refused(error, StartError),
    );
  } finally {
    await close();
  }
}

export const start = (scratch) => ({
  draw: async (random) => ({ chunks: cut(random, await fileOf(random)), restores: random.oneIn(30) }),
  async run({ chunks, restores }) {
    const objects = await objectsIn(chunks);
    if (!restores) return objects !== false;
    const [file, folder] = [join(scratch, 'backup'), join(scratch, 'data')];
    await writeFile(file, Buffer.concat(chunks));
    return isRestored(file, folder, objects).finally(() => rm(folder, { recursive: true, force: true }));
  },
});
