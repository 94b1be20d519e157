import { existsSync, readdirSync, statSync } from 'node:fs';
import { copyFile, mkdir, readFile, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import { StartError } from '../../machinery/errors/start-error.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { type Logger, silentLogger } from '../../observability/log.ts';
import { syncFolder, writeSynced } from '../sync.ts';
import { lockFolder } from './folder-lock.ts';
import { connectTo } from './folder-socket.ts';
import { Damage, inspect } from './inspect.ts';
import { witnessedRevision } from './witness.ts';

export const FORMAT_VERSION = 1;
/** What the database is called until a restore or a migration has filled it. */
export const PARTIAL_STORE = 'store.partial';
/** Says which release's JSON the objects are, so it goes wherever they go. */
export const RELEASE_FILE = 'RELEASE';
const TORN_LOG = 'torn.log';

export type Database = ClassicLevel<Buffer, Buffer>;

export const damaged = (folder: string, why: string): StartError =>
  new StartError(`the data folder ${folder} is damaged: ${why}`);

const inUse = (folder: string): StartError => new StartError(`the data folder ${folder} is in use by another keelson`);

const cannotOpen = (folder: string, why: unknown): StartError =>
  new StartError(`cannot open the data folder ${folder}: ${messageOf(why)}`);

export function checkReached(revision: number, witnessed: number, where = ''): void {
  if (revision < witnessed)
    throw new Damage(`it had reached revision ${witnessed}, and can be read only up to ${revision}${where}`);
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
  if (!statSync(join(folder, 'FORMAT'), { throwIfNoEntry: false }))
    throw new StartError(`${folder} is not a data folder of keelson`);
}

export async function markFormat(folder: string): Promise<void> {
  const formatFile = join(folder, 'FORMAT');
  await writeSynced(`${formatFile}.new`, `keelson store ${FORMAT_VERSION}\n`);
  await rename(`${formatFile}.new`, formatFile);
  await Promise.all([syncFolder(folder), syncFolder(dirname(folder))]);
}

/** `location` is locked too, since it may be a link that another folder has as well. */
export const openDatabase = (folder: string, location: string, isNew: boolean): Promise<Database> =>
  openLocked(location, () => openLevel(folder, location, isNew));

async function openLevel(folder: string, location: string, isNew: boolean): Promise<Database> {
  // Asked to, LevelDB would take a folder that has lost its CURRENT file for a new one, and delete its tables.
  const database: Database = new ClassicLevel(location, {
    createIfMissing: isNew,
    keyEncoding: 'buffer',
    valueEncoding: 'buffer',
    cacheSize: 0,
    // Each block is compressed alone. Objects are much alike, and the default of 4 kB holds one.
    blockSize: 32 << 10,
  });
  try {
    await database.open();
  } catch (error) {
    const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
    if (cause?.code === 'LEVEL_LOCKED') throw inUse(folder);
    // A full disk, say, after which the folder is as good as before.
    if (cause?.code === 'LEVEL_IO_ERROR') throw cannotOpen(folder, cause);
    throw damaged(folder, messageOf(cause ?? error));
  }
  return database;
}

/** Refuses what LevelDB would pass over or delete. A folder that it refuses is left as it was. */
async function checkFiles(folder: string, log: Logger): Promise<void> {
  const location = join(folder, 'store');
  if (!existsSync(location)) throw new Damage('its folder store is missing');
  const witnessed = witnessedRevision(folder);
  const { revision, torn } = inspect(location);
  if (revision !== undefined)
    checkReached(revision, witnessed, torn && `, at byte ${torn.offset} of store/${torn.file}`);
  if (!torn) return;
  if (await isServed(folder)) throw inUse(folder);
  await copyFile(join(location, torn.file), join(folder, TORN_LOG));
  log.warn('The log ends in part of a write, as after a crash, and that part is dropped', { ...torn, copy: TORN_LOG });
}

async function isServed(folder: string): Promise<boolean> {
  return (await connectTo(folder))?.destroy() !== undefined;
}

function checkIsEmpty(folder: string): void {
  const location = join(folder, 'store');
  const holdsData = (file: string): boolean => /\.(log|ldb)$/.test(file) && statSync(join(location, file)).size > 0;
  if (existsSync(location) && readdirSync(location).some(holdsData))
    throw new Damage('it holds data, but its file FORMAT is missing');
}

/** Makes the folder if need be, and keeps it locked until the database that `open` gives is closed. */
export async function openLocked(folder: string, open: () => Promise<Database>): Promise<Database> {
  const unlock = await mkdir(folder, { recursive: true, mode: 0o700 })
    .then(() => lockFolder(folder))
    .catch((error) => {
      throw cannotOpen(folder, error);
    });
  if (!unlock) throw inUse(folder);
  try {
    return (await open()).once('closed', unlock);
  } catch (error) {
    unlock();
    throw error;
  }
}

/** Opens and locks a data folder, making it if need be. Throws a StartError. */
export const openFolder = (folder: string, log: Logger = silentLogger): Promise<Database> =>
  openLocked(folder, () => checkAndOpen(folder, log));

async function checkAndOpen(folder: string, log: Logger): Promise<Database> {
  const [formatFile, location] = [join(folder, 'FORMAT'), join(folder, 'store')];
  if (!existsSync(location) && existsSync(join(folder, PARTIAL_STORE)))
    throw new StartError(`a restore or migration into ${folder} did not finish: run it again, or remove the folder`);
  const isNew = !existsSync(formatFile);
  if (!isNew) await checkFormat(folder, formatFile);
  try {
    if (isNew) checkIsEmpty(folder);
    else await checkFiles(folder, log);
  } catch (error) {
    // A server in another container has only LevelDB's lock, and its files change while they are read.
    if (await isServed(folder)) throw inUse(folder);
    if (error instanceof StartError) throw error;
    throw error instanceof Damage ? damaged(folder, error.message) : cannotOpen(folder, error);
  }

  const database = await openDatabase(folder, location, isNew);
  if (isNew)
    await markFormat(folder).catch(async (error) => {
      await database.close();
      throw cannotOpen(folder, error);
    });
  return database;
}
