import type { TopologySelectorTerm } from '#catalog/types/core.v1.ts';
import type { StorageClass } from '#catalog/types/storage.v1.ts';
import { nodeLabelAdvice } from '../../kind-helpers/node-labels.ts';
import { isDefaultStorageClass } from '../../kind-helpers/storage-class.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { qualifiedName } from '../../machinery/validation/formats.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { flagColumn } from '../core/volumes/cells.ts';
import { checkParameters, checkProvisioner, STORAGE_VERSION } from './parameters.ts';

/** Returns a text that is equal for terms that select the same. */
function checkTerm({ matchLabelExpressions }: TopologySelectorTerm, check: Check): string {
  const selected = new Map<string, string[]>();
  check.each(matchLabelExpressions, ({ key, values }, at) => {
    const distinct = new Set<string>();
    at.at('values').present(values);
    at.at('values').each(values, (value, atValue) => atValue.unique(value, distinct));
    at.at('key').matches(key, qualifiedName);
    if (selected.has(key)) at.at('key').duplicate(key);
    selected.set(key, [...distinct].sort());
  });
  return JSON.stringify([...selected.keys()].sort().map((key) => [key, selected.get(key)]));
}

function checkTopologies(terms: TopologySelectorTerm[] | undefined, check: Check): void {
  const seen = new Set<string>();
  check.each(terms, (term, at) => {
    const atExpressions = at.at('matchLabelExpressions');
    const meaning = checkTerm(term, atExpressions);
    if (seen.has(meaning) || !term.matchLabelExpressions) atExpressions.duplicate('');
    seen.add(meaning);
  });
}

export const storageClasses: ResourceDefinition = defineResource<StorageClass>(STORAGE_VERSION, 'storageclasses', {
  recheckMetadata: 'both',
  defaults(storageClass) {
    storageClass.reclaimPolicy ??= 'Delete';
    storageClass.volumeBindingMode ??= 'Immediate';
  },
  validate(storageClass, check, old, { env }) {
    const { provisioner, parameters, reclaimPolicy, volumeBindingMode, allowedTopologies } = storageClass;
    checkProvisioner(provisioner, check.at('provisioner'));
    checkParameters(parameters, check.at('parameters'));
    if (reclaimPolicy) check.at('reclaimPolicy').oneOf(reclaimPolicy, ['Delete', 'Retain']);
    check.at('volumeBindingMode').oneOf(volumeBindingMode, ['Immediate', 'WaitForFirstConsumer']);
    checkTopologies(allowedTopologies, check.at('allowedTopologies'));
    if (!old) return;
    for (const field of ['parameters', 'provisioner', 'reclaimPolicy'] as const) {
      if (env.features.has('StorageClassFieldsImmutable')) check.at(field).immutable(storageClass[field], old[field]);
      else if (!deepEqual(storageClass[field], old[field]))
        check.at(field).forbidden(`updates to ${field} are forbidden.`);
    }
    check.at('volumeBindingMode').immutable(volumeBindingMode, old.volumeBindingMode);
  },
  warnings: ({ allowedTopologies = [] }) =>
    allowedTopologies.flatMap(({ matchLabelExpressions = [] }, i) =>
      matchLabelExpressions.flatMap(({ key }, j) => {
        const advice = nodeLabelAdvice(key);
        return advice ? `allowedTopologies[${i}].matchLabelExpressions[${j}].key: ${advice}` : [];
      }),
    ),
  deletion: { returnsObject: true },
  columns: [
    { ...nameColumn, cell: (each) => `${each.metadata.name}${isDefaultStorageClass(each) ? ' (default)' : ''}` },
    textColumn('Provisioner', ({ provisioner }) => provisioner),
    textColumn('ReclaimPolicy', ({ reclaimPolicy }) => reclaimPolicy),
    textColumn('VolumeBindingMode', ({ volumeBindingMode }) => volumeBindingMode),
    {
      ...flagColumn('AllowVolumeExpansion', ({ allowVolumeExpansion }: StorageClass) => allowVolumeExpansion),
      type: 'string',
    },
    ageColumn,
  ],
});
