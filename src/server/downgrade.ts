// Going back to an earlier release. Import this on demand: it reads every object.
import type { ClusterRole } from '#catalog/types/rbac.v1.ts';
import type { StorageOptions } from '../config/storage-options.ts';
import type { Environment } from '../contracts/environment.ts';
import { missingPermissions, RBAC_VERSION } from '../kind-helpers/policy-rules.ts';
import { asObject } from '../machinery/object.ts';
import type { Logger } from '../observability/log.ts';
import { refuseLosses } from '../registry/later-content.ts';
import { Catalog, NEWEST_RELEASE, RELEASES } from '../releases/catalog.ts';
import { isAtLeast, type Minor } from '../releases/features.ts';
import type { Store } from '../storage/store.ts';
import { allDefinitions } from './definitions.ts';
import { openStorage } from './storage.ts';

/**
 * Throws a StartError if the store holds what the release would drop or ignore. A folder that is `open` holds objects
 * as they were written. What etcd holds must be read again, with the types of the release that wrote it.
 */
export async function checkDowngrade(
  catalog: Catalog,
  options: StorageOptions,
  log: Logger,
  open?: Store,
  wrote?: Minor,
): Promise<void> {
  const later = new Catalog(RELEASES.find((each) => each === wrote) ?? NEWEST_RELEASE);
  if (open && !open.isShared) return refuseLosses(open, catalog, later, allDefinitions());
  const { store, close } = await openStorage({ ...options, compactionIntervalMs: 0 }, later, log);
  try {
    refuseLosses(store, catalog, later, allDefinitions());
  } finally {
    await close();
  }
}

/**
 * kube-apiserver does not note its release, but it adds that release's rights to the default roles, and none are ever
 * taken away. So a later one may have run here unless all of its new rights are absent.
 */
export function mayHaveRunLater({ catalog, views }: Environment): boolean {
  const rolesOf = (of: Catalog): ClusterRole[] =>
    of.bootstrap('clusterroles').map((each) => asObject<ClusterRole>(each));
  const own = new Map(rolesOf(new Catalog(catalog.name)).map(({ metadata, rules }) => [metadata.name, rules]));
  const stored = views.of<ClusterRole>(RBAC_VERSION, 'clusterroles');
  if (!stored.get('system:node')) return true;
  return RELEASES.filter((release) => !isAtLeast(catalog.name, release)).some((release) => {
    const areHeld = rolesOf(new Catalog(release)).flatMap(({ metadata: { name = '' }, rules }) =>
      missingPermissions(own.get(name) ?? [], rules ?? []).map(
        (right) => missingPermissions(stored.get(name)?.rules ?? [], [right]).length === 0,
      ),
    );
    return areHeld.length === 0 || areHeld.includes(true);
  });
}
