// The socket by which `keelson backup` reaches the server that has a folder open.
import { once } from 'node:events';
import { chmodSync, closeSync, existsSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { resolve } from 'node:path';

const SOCKET_FOLDER = 'run';
const SOCKET_NAME = 'backup.sock';
/** macOS's limit; Linux has 107. A longer path would be cut short without a word. */
const MAX_PATH_BYTES = 103;

/** A path of the socket that is short enough. It holds until `release`. */
function addressIn(folder: string): { path: string; release(): void } {
  const path = resolve(folder, SOCKET_FOLDER, SOCKET_NAME);
  if (Buffer.byteLength(path) <= MAX_PATH_BYTES) return { path, release() {} };
  const descriptor = openSync(resolve(folder, SOCKET_FOLDER), 'r');
  return { path: `/proc/self/fd/${descriptor}/${SOCKET_NAME}`, release: () => closeSync(descriptor) };
}

/** The caller holds the folder's lock, so a socket that is there already is stale. Resolves to what closes it. */
export async function listenIn(folder: string, serve: (socket: Socket) => void): Promise<() => Promise<void>> {
  // A folder of its own shuts others out, whatever the mode of the data folder and the umask.
  const own = resolve(folder, SOCKET_FOLDER);
  mkdirSync(own, { recursive: true, mode: 0o700 });
  chmodSync(own, 0o700);
  rmSync(resolve(own, SOCKET_NAME), { force: true });

  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    serve(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
  });
  const { path, release } = addressIn(folder);
  // An error after the start is a connection that could not be accepted, which its client reports.
  server.on('error', () => {}).unref();
  await once(server.listen(path), 'listening').catch((error: unknown) => {
    release();
    throw error;
  });
  return async () => {
    for (const socket of sockets) socket.destroy();
    await new Promise((closed) => server.close(closed));
    release();
  };
}

/** Resolves to `undefined` if no server listens there. */
export async function connectTo(folder: string): Promise<Socket | undefined> {
  if (!existsSync(resolve(folder, SOCKET_FOLDER))) return undefined;
  const { path, release } = addressIn(folder);
  try {
    const socket = connect(path);
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ECONNREFUSED') return undefined;
    throw error;
  } finally {
    release();
  }
}
