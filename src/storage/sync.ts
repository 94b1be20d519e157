// Making files last through a power cut, on each system.
import { open, writeFile } from 'node:fs/promises';

export const writeSynced = (path: string, text: string): Promise<void> =>
  writeFile(path, text, { mode: 0o600, flush: true });

/** Makes the names in a folder last. Windows cannot sync a folder, and NTFS journals them by itself. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}

/**
 * To be awaited after each of LevelDB's syncs. On macOS those are `fsync`, which leaves data in the drive's cache.
 * Node's are `F_FULLFSYNC`, which empties that cache of all that was synced before.
 */
export const flushDrive = (folder: string): Promise<void> | undefined =>
  process.platform === 'darwin' ? syncFolder(folder) : undefined;
