// LevelDB's own lock belongs to the process, and ends when any thread of it closes the file LOCK, as a second attempt to
// open the store does. This one belongs to whoever took it, and is taken first. The system frees both after a crash.
import { once } from 'node:events';
import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import { createServer } from 'node:net';

/** On macOS and the BSDs, `open` then takes an exclusive `flock`. Node has no name for it. */
const O_EXLOCK = 0x20;

/** Sockets with these names have no file, and only one can listen on each. */
const SOCKET_PREFIXES: Partial<Record<NodeJS.Platform, string>> = {
  linux: '\0',
  android: '\0',
  win32: '\\\\.\\pipe\\',
};

async function lockBySocket(folder: string, prefix: string): Promise<() => void> {
  // Held open, so that no other folder gets its inode if it is removed.
  const descriptor = openSync(folder, 'r');
  const { dev, ino } = fstatSync(descriptor, { bigint: true });
  const server = createServer((socket) => socket.destroy()).unref();
  const unlock = (): void => {
    server.close();
    closeSync(descriptor);
  };
  try {
    await once(server.listen({ path: `${prefix}keelson-data-${dev}-${ino}`, exclusive: true }), 'listening');
  } catch (error) {
    unlock();
    throw error;
  }
  server.on('error', () => {});
  return unlock;
}

/** Resolves to what unlocks the folder, or to `undefined` if it is locked already. */
export async function lockFolder(folder: string): Promise<(() => void) | undefined> {
  const prefix = SOCKET_PREFIXES[process.platform];
  try {
    if (prefix) return await lockBySocket(folder, prefix);
    const descriptor = openSync(folder, constants.O_RDONLY | constants.O_NONBLOCK | O_EXLOCK);
    return () => closeSync(descriptor);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE' || code === 'EAGAIN') return undefined;
    throw error;
  }
}
