import type { VolumeAttributesClass } from '#catalog/types/storage.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { checkParameters, checkProvisioner, STORAGE_VERSION } from './parameters.ts';

export const volumeAttributesClasses: ResourceDefinition = defineResource<VolumeAttributesClass>(
  STORAGE_VERSION,
  'volumeattributesclasses',
  {
    recheckMetadata: 'both',
    repeatsCreateChecks: true,
    validate(attributes, check, old) {
      for (const field of ['driverName', 'parameters'] as const) {
        if (old && !deepEqual(attributes[field], old[field])) {
          check.at(field).forbidden(`updates to ${field} are forbidden.`);
        }
      }
      checkProvisioner(attributes.driverName, check.at('driverName'));
      checkParameters(attributes.parameters, check.at('parameters'));
      check.at('parameters').present(attributes.parameters, 'must contain at least one key/value pair');
    },
    deletion: { returnsObject: true },
    columns: [nameColumn, textColumn('DriverName', ({ driverName }) => driverName), ageColumn],
  },
);
