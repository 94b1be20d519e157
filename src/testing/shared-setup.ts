// What the servers of one process share, so that only the first start pays for it. Nothing here changes once it is made.

import type { Options } from '../config/options.ts';
import type { Source } from '../config/read-source.ts';
import { generatePki, type Pki, type PkiFile, sourcesOf } from '../local/local-cluster.ts';
import { settle } from '../local/settle.ts';
import { type Server, startServer } from '../server/server.ts';
import type { Backend } from '../storage/backend.ts';
import { freshImage } from './fresh-image.ts';

/** Flags that differ for each test, such as paths, must not fill the memory. */
const MAX_IMAGES = 8;

export interface SharedPki extends Pki {
  sourceOf(file: PkiFile): Source;
}

let pki: Promise<SharedPki> | undefined;
const images = new Map<string, Backend>();

export function sharedPki(): Promise<SharedPki> {
  pki ??= generatePki().then((made) => ({ ...made, sourceOf: sourcesOf(made) }));
  return pki;
}

/** Resolves once the server's loops are at rest. `key` must differ whenever `options` do. */
export async function startFromImage(options: Options, key: string): Promise<Server> {
  const { dataDir, etcd, encryption } = options.storage;
  const server = await startServer({ ...options, storage: { ...options.storage, backend: images.get(key) } });
  const { store } = server.core.registry;
  await settle(store);
  const isPlainMemory = !dataDir && !etcd && !encryption;
  const hasHistory = [...store.collections()].every(({ window }) => window.floor === 0);
  if (isPlainMemory && hasHistory && !images.has(key) && images.size < MAX_IMAGES) images.set(key, freshImage(store));
  return server;
}
