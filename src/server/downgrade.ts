// Going back to an earlier release. Import this on demand: it reads every object.

import type { ClusterRole } from '#catalog/types/rbac.v1.ts';
import type { StorageOptions } from '../config/storage-options.ts';
import type { Environment } from '../contracts/environment.ts';
import { missingPermissions, RBAC_VERSION } from '../kind-helpers/policy-rules.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { asObject } from '../machinery/object.ts';
import type { Logger } from '../observability/log.ts';
import { type Loss, lossesIn } from '../registry/later-content.ts';
import { Catalog, NEWEST_RELEASE, RELEASES } from '../releases/catalog.ts';
import { isAtLeast, type Minor } from '../releases/features.ts';
import type { Store } from '../storage/store.ts';
import { allDefinitions } from './definitions.ts';
import { openStorage } from './storage.ts';

const MOST_NAMED = 20;

export interface Downgrade {
  readonly open: Store;
  /** The latest release that has written, if that is known. */
  readonly from?: Minor;
  /** Another server is using the store, as in the middle of an upgrade. */
  readonly isBesideOthers?: boolean;
}

/** A folder that is open holds objects as they were written. What etcd holds must be read again, with later types. */
async function findLosses(
  catalog: Catalog,
  options: StorageOptions,
  log: Logger,
  downgrade?: Downgrade,
): Promise<Loss[]> {
  const later = new Catalog(RELEASES.find((each) => each === downgrade?.from) ?? NEWEST_RELEASE);
  if (downgrade && !downgrade.open.isShared) return lossesIn(downgrade.open, catalog, later, allDefinitions());
  const { store, close } = await openStorage({ ...options, compactionIntervalMs: 0 }, later, log);
  try {
    return lossesIn(store, catalog, later, allDefinitions());
  } finally {
    await close();
  }
}

function describe(losses: readonly Loss[]): string {
  const more = losses.length > MOST_NAMED ? [`and ${losses.length - MOST_NAMED} more`] : [];
  return [...losses.slice(0, MOST_NAMED).map(({ message }) => message), ...more].join('; ');
}

/** Throws a StartError if the store holds what the release would drop or ignore. */
export async function checkDowngrade(
  catalog: Catalog,
  options: StorageOptions,
  log: Logger,
  downgrade?: Downgrade,
): Promise<void> {
  const losses = await findLosses(catalog, options, log, downgrade);
  // Nobody can keep kubelets and controllers from reporting, and a server must be able to restart during an upgrade.
  const refused = losses.filter(({ isOfStatus }) => !(isOfStatus && downgrade?.isBesideOthers));
  if (refused.length > 0)
    throw new StartError(
      `release ${catalog.name} lacks some of what is stored. Change these under the later release, or give --force-downgrade: ${describe(refused)}`,
    );
  if (losses.length > 0)
    log.warn('This release lacks some fields of status that are stored', { err: describe(losses) });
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
