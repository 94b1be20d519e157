// A file can have the right checksum and still hold what no server wrote. A folder made of that would not open whole.
import { StartError } from '../../machinery/errors/start-error.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import type { StoredObject } from '../embedded/fill-folder.ts';
import { readBackup, type Summary } from './backup-file.ts';
import type { Progress } from './take-backup.ts';

/** A revision has six bytes, and a restore needs room after it. */
const MAX_REVISION = 2 ** 48 - 2e9;
const MAX_SHOWN_LENGTH = 300;

/** Reads the whole file. Throws a StartError. */
export async function checkBackup(chunks: AsyncIterable<Buffer>, source: string, progress: Progress): Promise<Summary> {
  const names = new Set<string>();
  let newest = 0;
  let problem: string | undefined;
  function check({ collection, key, revision, content }: StoredObject): string | undefined {
    const name = `${collection}\n${key}`;
    const fault = names.has(name) ? 'is there twice' : content.length === 0 || revision === 0 ? 'is incomplete' : '';
    names.add(name);
    newest = Math.max(newest, revision);
    return fault ? `${quote(`${collection}/${key}`.slice(0, MAX_SHOWN_LENGTH))} ${fault}` : undefined;
  }

  // A wrong checksum is the likelier cause of any of this, so it is told first.
  const { revision, count } = await readBackup(chunks, source, (page, done, total) => {
    for (const object of page) problem ??= check(object);
    progress(done, total);
  });
  if (newest > revision) problem ??= 'an object is newer than the backup';
  if (revision > MAX_REVISION) problem ??= 'its revision is impossibly high';
  if (problem) throw new StartError(`${source} is damaged: ${problem}`);
  return { revision, count };
}
