// The parts of the controller manager that the API itself promises, for a server that has none attached.

import type { ResourceTable } from '../../registry/resource-table.ts';
import { GarbageCollector } from './garbage-collector.ts';
import { releaseUnusedObjects } from './in-use-protection.ts';
import { Inventory } from './inventory.ts';
import { keepNamespaceDefaults } from './namespace-defaults.ts';
import { finishNamespaceDeletions } from './namespace-deletion.ts';
import type { HousekeepingParts } from './parts.ts';
import { keepQuotaStatus } from './quota-status.ts';
import { aggregateClusterRoles } from './role-aggregation.ts';

/** Resolves once namespaces and roles are usable. The rest goes on behind. */
export async function startHousekeeping(
  given: Omit<HousekeepingParts, 'inventory'>,
  resources: ResourceTable,
): Promise<void> {
  const parts = { ...given, inventory: new Inventory(resources) };
  const needed = [keepNamespaceDefaults(parts), aggregateClusterRoles(parts)];
  new GarbageCollector(parts);
  finishNamespaceDeletions(parts);
  keepQuotaStatus(parts);
  releaseUnusedObjects(parts);
  parts.inventory.start();
  await Promise.all(needed.map((queue) => queue.settled()));
}
