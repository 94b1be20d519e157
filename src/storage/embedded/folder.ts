import { existsSync } from 'node:fs';
import { mkdir, open, readFile, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import { StartError } from '../../machinery/errors/start-error.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';

export const FORMAT_VERSION = 1;

export type Database = ClassicLevel<Buffer, Buffer>;

export const damaged = (folder: string, why: string): StartError =>
  new StartError(`the data folder ${folder} is damaged: ${why}`);

export async function sync(path: string, text?: string): Promise<void> {
  const file = await open(path, text === undefined ? 'r' : 'w', 0o600);
  if (text !== undefined) await file.writeFile(text);
  await file.sync();
  await file.close();
}

async function checkFormat(folder: string, formatFile: string): Promise<void> {
  const version = /^keelson store (\d+)\s*$/.exec(await readFile(formatFile, 'utf8'))?.[1];
  if (version === undefined) throw damaged(folder, 'its file FORMAT does not name a version');
  if (Number(version) > FORMAT_VERSION) {
    throw new StartError(
      `the data folder ${folder} has format ${version}, from a newer keelson; this one reads up to ${FORMAT_VERSION}`,
    );
  }
}

export function requireData(folder: string): void {
  if (!existsSync(join(folder, 'FORMAT'))) throw new StartError(`${folder} is not a data folder of keelson`);
}

export async function markFormat(folder: string): Promise<void> {
  const formatFile = join(folder, 'FORMAT');
  await sync(`${formatFile}.new`, `keelson store ${FORMAT_VERSION}\n`);
  await rename(`${formatFile}.new`, formatFile);
  await Promise.all([sync(folder), sync(dirname(folder))]);
}

export async function openDatabase(folder: string, location: string, isNew: boolean): Promise<Database> {
  // Asked to, LevelDB would take a folder that has lost its CURRENT file for a new one, and delete its tables.
  const database: Database = new ClassicLevel(location, {
    createIfMissing: isNew,
    keyEncoding: 'buffer',
    valueEncoding: 'buffer',
    cacheSize: 0,
  });
  try {
    await database.open();
  } catch (error) {
    const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
    if (cause?.code === 'LEVEL_LOCKED') throw new StartError(`the data folder ${folder} is in use by another keelson`);
    throw damaged(folder, messageOf(cause ?? error));
  }
  return database;
}

/** Opens and locks a data folder, making it if need be. Throws a StartError. */
export async function openFolder(folder: string): Promise<Database> {
  const formatFile = join(folder, 'FORMAT');
  const isNew = !existsSync(formatFile);
  if (isNew) await mkdir(join(folder, 'store'), { recursive: true, mode: 0o700 });
  else await checkFormat(folder, formatFile);

  const database = await openDatabase(folder, join(folder, 'store'), isNew);
  if (!isNew) return database;
  if ((await database.keys({ limit: 1 }).all()).length > 0) {
    await database.close();
    throw damaged(folder, 'it holds data, but its file FORMAT is missing');
  }
  await markFormat(folder);
  return database;
}
