// What a server must know of other releases before it writes.

import type { Options } from '../config/options.ts';
import type { Environment } from '../contracts/environment.ts';
import { forgetLaterReleases, refuseSkew, releasesThat } from '../controllers/running-releases.ts';
import { type Catalog, NEWEST_RELEASE } from '../releases/catalog.ts';
import { isAtLeast, type Minor } from '../releases/features.ts';
import type { Store } from '../storage/store.ts';
import type { Downgrade } from './downgrade.ts';

async function goBack(
  { storage, log, forcesDowngrade }: Options,
  catalog: Catalog,
  downgrade: Downgrade,
): Promise<void> {
  if (!forcesDowngrade) await (await import('./downgrade.ts')).checkDowngrade(catalog, storage, log, downgrade);
}

/** Resolves to the last revision that another release wrote to the data folder, or 0. Rejects with a StartError. */
export async function takeOverFolder(options: Options, catalog: Catalog, store: Store): Promise<number> {
  const { dataDir } = options.storage;
  if (!dataDir) return 0;
  const { claimFolder, readRelease } = await import('../storage/embedded/release-file.ts');
  const { release } = readRelease(dataDir);
  if (!isAtLeast(catalog.name, release)) await goBack(options, catalog, { open: store, from: release });
  return claimFolder(dataDir, catalog.name, store.revision);
}

/** Rejects with a StartError. */
export async function joinEtcd(options: Options, env: Environment, store: Store): Promise<void> {
  if (!store.isShared) return;
  refuseSkew(env);
  const written = releasesThat('written', env);
  const isKubeApiservers = written.length === 0 && store.collection('namespaces').size > 0;
  if (isKubeApiservers && (await import('./downgrade.ts')).mayHaveRunLater(env)) written.push(NEWEST_RELEASE);
  const latest = written.reduce<Minor>((a, b) => (isAtLeast(a, b) ? a : b), env.catalog.name);
  if (latest === env.catalog.name) return;
  await goBack(options, env.catalog, {
    open: store,
    from: latest,
    isBesideOthers: releasesThat('running', env).length > 0,
  });
  await forgetLaterReleases(env);
}
