// The socket by which `keelson backup` reaches the server that has a folder open. Many programs refuse to copy or read a
// folder that holds a socket, so it is there only for a moment: the command rings for it by touching a file.
import { once } from 'node:events';
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  rmSync,
  unwatchFile,
  utimesSync,
  watchFile,
  writeFileSync,
} from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const SOCKET_FOLDER = 'run';
const SOCKET_NAME = 'backup.sock';
const BELL_NAME = 'bell';
/** macOS's limit; Linux has 107. A longer path would be cut short without a word. */
const MAX_PATH_BYTES = 103;
const POLL_MS = 250;
/** How long the socket stays after a ring, and how long the command rings for a server that may have crashed. */
const PATIENCE_MS = 3000;

/** A path of the socket that is short enough. It holds until `release`. */
function addressIn(folder: string): { path: string; release(): void } {
  const path = resolve(folder, SOCKET_FOLDER, SOCKET_NAME);
  if (Buffer.byteLength(path) <= MAX_PATH_BYTES) return { path, release() {} };
  const descriptor = openSync(resolve(folder, SOCKET_FOLDER), 'r');
  return { path: `/proc/self/fd/${descriptor}/${SOCKET_NAME}`, release: () => closeSync(descriptor) };
}

/**
 * The caller holds the folder's lock, so whatever is there already is stale. Returns what ends it all. `onFailure` is
 * told when no socket can be made.
 */
export function listenIn(
  folder: string,
  serve: (socket: Socket) => void,
  onFailure: (error: unknown) => void,
): () => void {
  // A folder of its own shuts others out, whatever the mode of the data folder and the umask.
  const own = resolve(folder, SOCKET_FOLDER);
  const bell = resolve(own, BELL_NAME);
  rmSync(own, { recursive: true, force: true });
  mkdirSync(own, { mode: 0o700 });
  writeFileSync(bell, '', { mode: 0o600 });

  const sockets = new Set<Socket>();
  let closeDoor: (() => void) | undefined;
  function openDoor(): void {
    const { path, release } = addressIn(folder);
    const server = createServer((socket) => {
      sockets.add(socket);
      serve(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
    });
    const timer = setTimeout(() => closeDoor?.(), PATIENCE_MS).unref();
    server.on('error', onFailure).unref().listen(path);
    closeDoor = () => {
      closeDoor = undefined;
      clearTimeout(timer);
      // Connections that were made go on.
      server.close();
      release();
    };
  }
  function onRing(): void {
    try {
      if (!closeDoor && existsSync(bell)) openDoor();
    } catch (error) {
      onFailure(error);
    }
  }
  watchFile(bell, { interval: POLL_MS, persistent: false }, onRing);
  return () => {
    unwatchFile(bell, onRing);
    closeDoor?.();
    for (const socket of sockets) socket.destroy();
    rmSync(own, { recursive: true, force: true });
  };
}

/** Resolves to `undefined` if no server answers. */
export async function connectTo(folder: string): Promise<Socket | undefined> {
  const bell = resolve(folder, SOCKET_FOLDER, BELL_NAME);
  for (
    const deadline = performance.now() + PATIENCE_MS;
    existsSync(bell) && performance.now() < deadline;
    await sleep(POLL_MS / 5)
  ) {
    utimesSync(bell, new Date(), new Date());
    const { path, release } = addressIn(folder);
    try {
      const socket = connect(path);
      await once(socket, 'connect');
      return socket;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code !== 'ENOENT' && code !== 'ECONNREFUSED') throw error;
    } finally {
      release();
    }
  }
  return undefined;
}
