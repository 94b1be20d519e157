import type { StorageOptions } from '../config/storage-options.ts';
import type { Logger } from '../observability/log.ts';
import type { Catalog } from '../releases/catalog.ts';
import { noBackend } from '../storage/backend.ts';
import { LocalStore } from '../storage/local-store.ts';
import type { Encryption } from './encryption.ts';
import type { EtcdContext, OpenStore } from './etcd.ts';
import { folderMetrics } from './storage-metrics.ts';

export interface Storage extends OpenStore {
  close(): Promise<void>;
}

/** What both kinds of store are opened with. The caller closes `encryption`. */
export async function storageContext(
  { encryption: wanted, compactionIntervalMs, patienceMs = 60_000 }: StorageOptions,
  catalog: Catalog,
  log: Logger,
): Promise<EtcdContext & { encryption: Encryption | undefined }> {
  const basics = { catalog, log, deadline: performance.now() + patienceMs };
  const encryption = wanted && (await (await import('./encryption.ts')).buildEncryption(wanted, basics));
  return { ...basics, compactionIntervalMs, encryption, transformer: encryption?.transformer };
}

export async function openStorage(options: StorageOptions, catalog: Catalog, log: Logger): Promise<Storage> {
  const context = await storageContext(options, catalog, log);
  const { encryption } = context;
  try {
    const { store, health, metrics } = options.etcd
      ? await (await import('./etcd.ts')).openEtcd(options.etcd, context)
      : await openLocal(options.dataDir, context, options.backend);
    const close = (): Promise<void> => store.close().finally(() => encryption?.close());
    return { store, health: encryption ? [...health, encryption.health] : health, metrics, close };
  } catch (error) {
    encryption?.close();
    throw error;
  }
}

export async function openLocal(
  dataDir: string | undefined,
  context: EtcdContext,
  inMemory = noBackend,
): Promise<OpenStore> {
  const backend = dataDir
    ? await (await import('../storage/embedded/embedded-backend.ts')).EmbeddedBackend.open(dataDir, context.log)
    : inMemory;
  const store = await LocalStore.open({ ...context, backend });
  const problem = (): string | undefined => store.problem;
  // Probes and dashboards know the checks of storage by these names.
  return {
    store,
    metrics: [folderMetrics(store, dataDir)],
    health: [
      { name: 'etcd', problem },
      { name: 'etcd-readiness', probes: ['readyz'], problem },
    ],
  };
}
