// What a server must know of other releases before it writes.
import type { Options } from '../config/options.ts';
import type { Environment } from '../contracts/environment.ts';
import { forgetLaterReleases, refuseSkew, releasesThat } from '../controllers/running-releases.ts';
import { type Catalog, NEWEST_RELEASE } from '../releases/catalog.ts';
import { isAtLeast } from '../releases/features.ts';
import type { Store } from '../storage/store.ts';

async function goBack({ storage, log, forcesDowngrade }: Options, catalog: Catalog, store: Store): Promise<void> {
  if (!forcesDowngrade) await (await import('./downgrade.ts')).checkDowngrade(catalog, storage, log, store);
}

/** Resolves to the last revision that another release wrote to the data folder, or 0. Rejects with a StartError. */
export async function takeOverFolder(options: Options, catalog: Catalog, store: Store): Promise<number> {
  const { dataDir } = options.storage;
  if (!dataDir) return 0;
  const { claimFolder, readRelease } = await import('../storage/embedded/release-file.ts');
  if (!isAtLeast(catalog.name, readRelease(dataDir).release)) await goBack(options, catalog, store);
  return claimFolder(dataDir, catalog.name, store.revision);
}

/** Rejects with a StartError. */
export async function joinEtcd(options: Options, env: Environment, store: Store): Promise<void> {
  if (!store.isShared) return;
  refuseSkew(env);
  const written = releasesThat('written', env);
  // kube-apiserver notes nothing, so it may have been of any release.
  if (written.length === 0 && store.collection('namespaces').size > 0) written.push(NEWEST_RELEASE);
  if (written.every((other) => isAtLeast(env.catalog.name, other))) return;
  await goBack(options, env.catalog, store);
  await forgetLaterReleases(env);
}
