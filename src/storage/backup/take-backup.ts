import { randomUUID } from 'node:crypto';
import { type FileHandle, open, rename, rm, stat } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { StartError } from '../../machinery/errors/start-error.ts';
import type { Logger } from '../../observability/log.ts';
import { openFolder, requireData } from '../embedded/folder.ts';
import { connectTo } from '../embedded/folder-socket.ts';
import { syncFolder } from '../sync.ts';
import { readBackup, type Summary } from './backup-file.ts';
import { guardDraft } from './draft-guard.ts';
import { exportDatabase } from './export-database.ts';

export type Progress = (done: number, total: number) => void;

/** From the server that has the folder open, or else from the folder itself. */
export async function* backupOf(folder: string, log: Logger): AsyncGenerator<Buffer> {
  const socket = await connectTo(folder);
  if (socket) {
    socket.write('backup\n');
    yield* socket;
    if (socket.bytesRead === 0) throw new StartError('the server stopped before it sent a backup');
    return;
  }
  // Opening makes files, which a server that runs as another user could not read.
  const { uid } = await stat(join(folder, 'store'));
  if (uid !== (process.geteuid?.() ?? uid))
    throw new StartError(`no server runs on ${folder}, so only its owner, user ${uid}, can back it up`);
  const database = await openFolder(folder, log);
  try {
    yield* exportDatabase(folder, database);
  } finally {
    await database.close();
  }
}

async function* copiedTo(file: FileHandle, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    await file.appendFile(chunk);
    yield chunk;
  }
}

/** `path` appears, or is replaced, only by a backup that is whole, checked and synced. */
export async function takeBackup(folder: string, path: string, log: Logger, progress: Progress): Promise<Summary> {
  requireData(folder);
  if (resolve(path).startsWith(resolve(folder) + sep))
    throw new StartError(`${path} is inside the data folder, and would be lost with it`);
  if ((await stat(path).catch(() => undefined))?.isFile() === false)
    throw new StartError(`${path} exists, and is not a plain file`);

  const draft = `${path}.${randomUUID().slice(0, 8)}.partial`;
  const endGuard = await guardDraft(draft);
  let file: FileHandle | undefined;
  try {
    file = await open(draft, 'wx', 0o600);
    const chunks = copiedTo(file, backupOf(folder, log));
    const summary = await readBackup(chunks, 'the backup that was sent', (_, done, total) => progress(done, total));
    await file.sync();
    await rename(draft, path);
    await syncFolder(dirname(path));
    return summary;
  } finally {
    await file?.close();
    await rm(draft, { force: true }).finally(endGuard);
  }
}
