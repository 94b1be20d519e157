// Going back to an earlier release. Import this on demand: it reads every object.
import type { StorageOptions } from '../config/storage-options.ts';
import type { Logger } from '../observability/log.ts';
import { refuseLosses } from '../registry/later-content.ts';
import { Catalog, NEWEST_RELEASE } from '../releases/catalog.ts';
import type { Store } from '../storage/store.ts';
import { allDefinitions } from './definitions.ts';
import { openStorage } from './storage.ts';

/**
 * Throws a StartError if the store holds what the release would drop or ignore. A folder that is `open` holds objects
 * as they were written. What etcd holds must be read again, with the types of the newest release.
 */
export async function checkDowngrade(
  catalog: Catalog,
  options: StorageOptions,
  log: Logger,
  open?: Store,
): Promise<void> {
  const newest = new Catalog(NEWEST_RELEASE);
  if (open && !open.isShared) return refuseLosses(open, catalog, newest, allDefinitions());
  const { store, close } = await openStorage({ ...options, compactionIntervalMs: 0 }, newest, log);
  try {
    refuseLosses(store, catalog, newest, allDefinitions());
  } finally {
    await close();
  }
}
