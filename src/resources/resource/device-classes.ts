import type { DeviceClass } from '#catalog/types/resource.v1.ts';
import { isExtendedResource } from '../../kind-helpers/pod-resource-names.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { ageColumn, nameColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { checkDeclaredExtendedResource, isDeclared } from './declared-formats.ts';
import { checkConfiguration, checkList, DEVICES_API } from './formats.ts';
import { Selectors } from './selectors.ts';

export const deviceClasses: ResourceDefinition = defineResource<DeviceClass>(DEVICES_API, 'deviceclasses', {
  prepare({ spec }, old, { env }) {
    if (!env.features.has('DRAExtendedResource') && old?.spec.extendedResourceName === undefined)
      spec.extendedResourceName = undefined;
  },
  generation: ({ spec }) => spec,
  recheckMetadata: 'both',
  validate({ spec }, check, old, write) {
    const { catalog } = write.env;
    const selectors = new Selectors(catalog);
    selectors.check(spec.selectors, check.at('spec.selectors'));
    checkList(spec.config, check.at('spec.config'), 32, catalog, (config, at) =>
      checkConfiguration(config, at, catalog),
    );
    const [name, atName] = [spec.extendedResourceName, check.at('spec.extendedResourceName')];
    if (name !== undefined && isDeclared(catalog)) checkDeclaredExtendedResource(name, atName);
    else if (name !== undefined) atName.holds(isExtendedResource(name), name, 'must be a valid extended resource name');
    return selectors.compile(write, deepEqual(spec.selectors, old?.spec.selectors));
  },
  deletion: { returnsObject: true },
  columns: [nameColumn, ageColumn],
  without: { DeviceCausesRevised: { recheckMetadata: 'changes', repeatsCreateChecks: true } },
});
