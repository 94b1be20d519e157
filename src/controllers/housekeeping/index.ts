// The parts of the controller manager that the API itself promises, for a server that has none attached.
import type { Environment } from '../../contracts/environment.ts';
import type { ResourceTable } from '../../registry/resource-table.ts';
import type { ControllerContext } from '../index.ts';
import { GarbageCollector } from './garbage.ts';
import { Inventory } from './inventory.ts';
import { furnishNamespaces } from './namespace-defaults.ts';
import { finishNamespaceDeletions } from './namespace-deletion.ts';
import { keepQuotaStatus } from './quota-status.ts';
import { aggregateClusterRoles } from './role-aggregation.ts';
import { releaseUnusedStorage } from './storage-protection.ts';

export interface Household {
  readonly env: Environment;
  readonly context: ControllerContext;
  readonly inventory: Inventory;
  /** What clients trust this server by, in PEM. */
  readonly rootCa: string;
}

/** Resolves once namespaces and roles are usable. The rest goes on behind. */
export async function startHousekeeping(parts: Omit<Household, 'inventory'>, resources: ResourceTable): Promise<void> {
  const household = { ...parts, inventory: new Inventory(resources) };
  const needed = [furnishNamespaces(household), aggregateClusterRoles(household)];
  new GarbageCollector(household);
  finishNamespaceDeletions(household);
  keepQuotaStatus(household);
  releaseUnusedStorage(household);
  household.inventory.start();
  await Promise.all(needed.map((queue) => queue.settled()));
}
