// What is asked of the store at each scrape.
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { counter, type Family, gauge, type MetricSource, type Scalar } from '../observability/metrics.ts';
import type { EtcdStore } from '../storage/etcd/etcd-store.ts';
import type { Store } from '../storage/store.ts';

/** Well within Prometheus's ten seconds for a scrape, which must succeed while etcd is down. */
const PATIENCE_MS = 2000;

const sizeFamily = (): Family<Scalar> => gauge('apiserver_storage_size_bytes', 'Size of the database on disk.');
const availableFamily = (): Family<Scalar> => gauge('keelson_storage_available', '1 while the store can be used.');

export const folderMetrics = (store: Store, dataDir: string | undefined): MetricSource => ({
  async families() {
    const [size, available] = [sizeFamily(), availableFamily()];
    const labels = { storage_cluster_id: 'etcd-0' };
    available.with(labels).value = store.problem ? 0 : 1;
    const folder = dataDir && join(dataDir, 'store');
    // LevelDB deletes files as it compacts.
    for (const name of folder ? await readdir(folder).catch(() => []) : [])
      size.with(labels).value += (await stat(join(folder as string, name)).catch(() => undefined))?.size ?? 0;
    return [size, available];
  },
});

/** `stores` has the main etcd first. */
export const etcdStateMetrics = (stores: readonly EtcdStore[]): MetricSource => ({
  async families() {
    const all = {
      size: sizeFamily(),
      available: availableFamily(),
      full: gauge('keelson_etcd_out_of_space', "1 while etcd's alarm NOSPACE is raised."),
      lag: gauge('keelson_etcd_lag_seconds', 'Time until memory had all that etcd had at the scrape.'),
      restores: counter('keelson_etcd_restores_total', 'Times that etcd was found to have lost what it had.'),
    };
    async function measure(store: EtcdStore, index: number): Promise<void> {
      const [labels, began] = [{ storage_cluster_id: `etcd-${index}` }, performance.now()];
      const problem = await store.check(PATIENCE_MS);
      all.lag.with(labels).value = (performance.now() - began) / 1000;
      all.available.with(labels).value = problem ? 0 : 1;
      all.restores.with(labels).value = store.restores;
      const status = problem ? undefined : await store.status(performance.now() + PATIENCE_MS).catch(() => undefined);
      if (!status) return;
      all.size.with(labels).value = status.databaseBytes;
      all.full.with(labels).value = status.isOutOfSpace ? 1 : 0;
    }
    await Promise.all(stores.map(measure));
    return Object.values(all);
  },
});
