import { join } from 'node:path';
import { parseFlags, text } from '../config/flags/pflag.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { textLogger } from '../observability/log.ts';
import { progressOf } from './progress.ts';

export const BACKUP_FLAGS = {
  'data-dir': text('The data folder, as the server is given it.'),
  dir: text('In place of --data-dir: the folder of keelson up, which is .keelson unless it was given another.'),
};

/** Every flag takes a value, so the file is the one word that is neither. */
function parseArguments(command: string, args: readonly string[]): { file: string; folder: string } {
  const isFile = (word: string, index: number): boolean =>
    !word.startsWith('-') && !/^--[^=]+$/.test(args[index - 1] ?? '');
  const { 'data-dir': dataDir, dir } = parseFlags(
    BACKUP_FLAGS,
    args.filter((word, index) => !isFile(word, index)),
  );
  const [file, ...others] = args.filter(isFile);
  const folder = dir ? join(dir, 'data') : dataDir;
  if (!file || others.length > 0 || !folder || (dir && dataDir))
    throw new StartError(`keelson ${command} takes one FILE, and either --data-dir DIR or --dir DIR`);
  return { file, folder };
}

export async function backup(args: readonly string[]): Promise<void> {
  const { file, folder } = parseArguments('backup', args);
  const { takeBackup } = await import('../storage/backup/take-backup.ts');
  const log = textLogger((line) => process.stderr.write(line));
  const { count, revision } = await takeBackup(folder, file, log, progressOf('Backing up'));
  process.stdout.write(`Backed up ${count} objects, as of revision ${revision}, to ${file}.\n`);
}

export async function restore(args: readonly string[]): Promise<void> {
  const { file, folder } = parseArguments('restore', args);
  const { restoreBackup } = await import('../storage/backup/restore-backup.ts');
  const progress = { checking: progressOf('Checking'), restoring: progressOf('Restoring') };
  const { count, revision } = await restoreBackup(file, folder, progress).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'LEVEL_IO_ERROR') throw error;
    throw new StartError(`the restore stopped, and can be run again: ${messageOf(error)}`);
  });
  process.stdout.write(`Restored ${count} objects to ${folder}. Revisions go on from ${revision}.\n`);
}
