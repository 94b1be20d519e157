import type { CSINode, CSINodeDriver } from '#catalog/types/storage.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { qualifiedName } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { ageColumn, countColumn, nameColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Features } from '../../releases/features.ts';
import { checkDriverName } from '../core/volumes/volume-sources.ts';
import { STORAGE_VERSION } from './parameters.ts';

function checkDriver({ name, nodeID, allocatable, topologyKeys }: CSINodeDriver, check: Check): void {
  checkDriverName(name, check.at('name'));
  check.at('nodeID').present(nodeID);
  check.at('nodeID').holds(Buffer.byteLength(nodeID) <= 256, nodeID, 'must be 256 characters or less');
  check.at('allocatable.count').nonNegative(allocatable?.count);
  const keys = new Set<string>();
  for (const key of topologyKeys ?? []) {
    check.present(key);
    check.unique(key, keys);
    check.matches(key, qualifiedName);
  }
}

const fixedPart = (driver: CSINodeDriver, features: Features): CSINodeDriver => ({
  ...driver,
  topologyKeys: driver.topologyKeys ?? [],
  allocatable: features.has('MutableCSINodeAllocatableCount') ? undefined : driver.allocatable,
});

export const csiNodes: ResourceDefinition = defineResource<CSINode>(STORAGE_VERSION, 'csinodes', {
  prepare(node, old) {
    // Only its subresource writes it, and that is behind a gate which cannot be opened.
    if (node.status) node.status = old?.status ?? {};
  },
  requiresVersion: true,
  recheckMetadata: 'whole',
  repeatsCreateChecks: true,
  validate({ spec }, check, old, { env }) {
    const names = new Set<string>();
    const before = new Map(old?.spec.drivers?.map((driver) => [driver.name, fixedPart(driver, env.features)]));
    check.at('spec.drivers').each(spec.drivers, (driver, at) => {
      checkDriver(driver, at);
      at.at('name').unique(driver.name, names);
      if (before.has(driver.name) && !deepEqual(fixedPart(driver, env.features), before.get(driver.name))) {
        const shown = internalForm(env.catalog.type('storage.v1.CSINodeDriver'), {
          ...driver,
          allocatable: fixedPart(driver, env.features).allocatable,
        });
        check.at('spec.drivers').invalid(shown, 'field is immutable');
      }
    });
  },
  deletion: { returnsObject: true },
  columns: [nameColumn, countColumn('Drivers', ({ spec }) => spec.drivers?.length), ageColumn],
});
