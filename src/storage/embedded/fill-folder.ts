import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { StartError } from '../../machinery/errors/start-error.ts';
import { syncFolder } from '../sync.ts';
import { markFormat, openDatabase, openLocked, PARTIAL_STORE } from './folder.ts';
import { ALL_COLLECTIONS, changeKey, encodeValue, floorKey, HEAD_KEY } from './records.ts';
import { WITNESS_FILE } from './witness.ts';

/** One object as the embedded store keeps it. */
export interface StoredObject {
  readonly collection: string;
  readonly key: string;
  readonly revision: number;
  readonly content: Buffer;
  readonly expiresAt: number;
}

export function requireNoData(folder: string): void {
  if (existsSync(join(folder, 'store'))) throw new StartError(`the folder ${folder} already holds data`);
}

/**
 * Makes a data folder of what `produce` passes to `write`. It resolves to the folder's revision, which has no history
 * before it. Until the end the store has another name, so an interrupted run leaves none, and can be repeated.
 */
export async function fillFolder(
  folder: string,
  produce: (write: (objects: readonly StoredObject[]) => Promise<void>) => Promise<number>,
): Promise<void> {
  const [partial, whole] = [join(folder, PARTIAL_STORE), join(folder, 'store')];
  requireNoData(folder);
  const database = await openLocked(folder, () => openDatabase(folder, partial, true));
  try {
    await database.clear();
    let count = 0;
    const revision = await produce((objects) => {
      const batch = database.batch();
      for (const { collection, key, revision, content, expiresAt } of objects) {
        const recordKey = changeKey(revision, collection, key);
        batch.put(recordKey, encodeValue(recordKey, expiresAt, content));
      }
      count += objects.length;
      return batch.write({ sync: true });
    });
    const floor = floorKey(ALL_COLLECTIONS);
    await database
      .batch()
      .put(floor, encodeValue(floor, revision))
      .put(HEAD_KEY, encodeValue(HEAD_KEY, revision, Buffer.from(String(count))))
      .write({ sync: true });
  } finally {
    await database.close();
  }
  await rm(join(folder, WITNESS_FILE), { force: true });
  await markFormat(folder);
  await rename(partial, whole);
  await syncFolder(folder);
}
