// A data folder holds the JSON that its release serves, so its file RELEASE says which that is, and since when.

import { existsSync, readFileSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import type { Minor } from '../../releases/features.ts';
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

/** The release that used it last, and the last revision that another may have written, or 0. */
export function readRelease(folder: string): { release: Minor; inheritedUntil: number } {
  const file = join(folder, RELEASE_FILE);
  const text = existsSync(file) ? readFileSync(file, 'utf8') : `${FIRST_RELEASE} after 0`;
  const [, release, inheritedUntil] = /^(1\.\d+) after (\d+)\s*$/.exec(text) ?? [];
  if (!release) throw damaged(folder, 'its file RELEASE does not name a release and a revision');
  return { release: release as Minor, inheritedUntil: Number(inheritedUntil) };
}

/** Call it before the first write. Resolves to the last revision that another release may have written, or 0. */
export async function claimFolder(folder: string, release: string, revision: number): Promise<number> {
  const last = readRelease(folder);
  if (last.release === release) return last.inheritedUntil;
  await markRelease(folder, release, revision);
  return revision;
}
