import type { DeviceClass } from '#catalog/types/resource.v1.ts';
import { isExtendedResource } from '../../kind-helpers/pod-resource-names.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { ageColumn, nameColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { checkConfiguration, checkList, DEVICES_API } from './formats.ts';
import { Selectors } from './selectors.ts';

export const deviceClasses: ResourceDefinition = defineResource<DeviceClass>(DEVICES_API, 'deviceclasses', {
  prepare({ spec }, old, { env }) {
    if (!env.features.has('DRAExtendedResource') && old?.spec.extendedResourceName === undefined)
      spec.extendedResourceName = undefined;
  },
  generation: ({ spec }) => spec,
  repeatsCreateChecks: true,
  validate({ spec }, check, old, write) {
    const selectors = new Selectors();
    selectors.check(spec.selectors, check.at('spec.selectors'));
    checkList(spec.config, check.at('spec.config'), 32, checkConfiguration);
    const { extendedResourceName: name } = spec;
    if (name !== undefined)
      check
        .at('spec.extendedResourceName')
        .holds(isExtendedResource(name), name, 'must be a valid extended resource name');
    return selectors.compile(write, deepEqual(spec.selectors, old?.spec.selectors));
  },
  deletion: { returnsObject: true },
  columns: [nameColumn, ageColumn],
});
