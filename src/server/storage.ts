import type { Catalog } from '../machinery/catalog/catalog.ts';
import type { Logger } from '../observability/log.ts';
import { noBackend } from '../storage/backend.ts';
import { Store } from '../storage/store.ts';
import type { HealthCheck } from './health.ts';

export interface StorageOptions {
  /** Without one, objects live in memory alone. */
  readonly dataDir?: string;
  readonly compactionIntervalMs?: number;
}

export interface Storage {
  readonly store: Store;
  readonly health: readonly HealthCheck[];
}

export async function openStorage(options: StorageOptions, _catalog: Catalog, log: Logger): Promise<Storage> {
  const { dataDir, compactionIntervalMs } = options;
  const backend = dataDir
    ? await (await import('../storage/embedded/embedded-backend.ts')).EmbeddedBackend.open(dataDir)
    : noBackend;
  const store = await Store.open({ backend, log, compactionIntervalMs });
  // Probes and dashboards know the check of storage by this name.
  return { store, health: [{ name: 'etcd', problem: () => store.failure?.message }] };
}
