// A data folder holds the JSON that its release serves, so its file RELEASE says which that is, and since when.
import { existsSync, readFileSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { syncFolder, writeSynced } from '../sync.ts';
import { damaged, RELEASE_FILE } from './folder.ts';

/** That of a folder without the file. */
const FIRST_RELEASE = '1.34';

export async function markRelease(folder: string, release: string, inheritedUntil = 0): Promise<void> {
  const file = join(folder, RELEASE_FILE);
  await writeSynced(`${file}.new`, `${release} after ${inheritedUntil}\n`);
  await rename(`${file}.new`, file);
  await syncFolder(folder);
}

/** Call it before the first write. Resolves to the last revision that another release may have written, or 0. */
export async function claimFolder(folder: string, release: string, revision: number): Promise<number> {
  const file = join(folder, RELEASE_FILE);
  const text = existsSync(file) ? readFileSync(file, 'utf8') : `${FIRST_RELEASE} after 0`;
  const [, last, inheritedUntil] = /^(\S+) after (\d+)\s*$/.exec(text) ?? [];
  if (!last) throw damaged(folder, 'its file RELEASE does not name a release and a revision');
  if (last === release) return Number(inheritedUntil);
  await markRelease(folder, release, revision);
  return revision;
}
