import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fillFolder, requireNoData } from '../embedded/fill-folder.ts';
import { RELEASE_FILE } from '../embedded/folder.ts';
import { writeSynced } from '../sync.ts';
import { readBackup, type Summary } from './backup-file.ts';
import { checkBackup } from './check-backup.ts';
import type { Progress } from './take-backup.ts';

const EPOCH = Date.UTC(2020, 0);
/** More than a server can write. At this rate the six bytes of a revision last until 2109. */
const REVISIONS_PER_MS = 100;
const JUMP_WITHOUT_CLOCK = 1e9;

/**
 * A revision that no client has seen. How far the cluster went after its backup is unknown, and it may have been
 * restored before, from this backup or another. A fixed jump would then hand out the same revisions twice.
 */
export function revisionAfterRestore(backedUp: number, now: number): number {
  const byClock = (now - EPOCH) * REVISIONS_PER_MS;
  return byClock > backedUp ? byClock : backedUp + JUMP_WITHOUT_CLOCK;
}

/** Objects keep their own revisions. Since none is given out again, one that a client knows is still the same object. */
export async function restoreBackup(
  path: string,
  folder: string,
  progress: Readonly<Record<'checking' | 'restoring', Progress>>,
): Promise<Summary> {
  requireNoData(folder);
  const chunks = (): AsyncIterable<Buffer> => createReadStream(path, { highWaterMark: 1 << 20 });
  const { count } = await checkBackup(chunks(), path, progress.checking);

  let revision = 0;
  await fillFolder(folder, async (write) => {
    const backedUp = await readBackup(chunks(), path, async (page, done, total) => {
      await write(page);
      progress.restoring(done, total);
    });
    const releaseFile = join(folder, RELEASE_FILE);
    await (backedUp.release ? writeSynced(releaseFile, backedUp.release) : rm(releaseFile, { force: true }));
    revision = revisionAfterRestore(backedUp.revision, Date.now());
    return revision;
  });
  return { revision, count };
}
