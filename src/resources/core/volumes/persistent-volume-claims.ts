import type { PersistentVolumeClaim, PersistentVolumeClaimSpec } from '#catalog/types/core.v1.ts';
import { isNativeResource } from '../../../kind-helpers/pod-resource-names.ts';
import { roundUpResources } from '../../../kind-helpers/pod-resources.ts';
import { CLASS_ANNOTATION, storageClassOf } from '../../../kind-helpers/storage-class.ts';
import type { Check } from '../../../machinery/validation/check.ts';
import { qualifiedName } from '../../../machinery/validation/formats.ts';
import { ageColumn, nameColumn, textColumn, wide, withFeature } from '../../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../../registry/definition.ts';
import type { Feature } from '../../../releases/features.ts';
import { describeAccessModes } from './cells.ts';
import { checkClaimChange } from './claim-changes.ts';
import { checkClaimSpec, claimSpecWarnings, defaultClaimSpec, dropDisabledClaimFields } from './claim-spec.ts';
import { checkStorageAmount } from './volume-spec.ts';

const RESIZE_STATES = [
  'ControllerResizeInProgress',
  'ControllerResizeInfeasible',
  'NodeResizeInProgress',
  'NodeResizeInfeasible',
  'NodeResizePending',
];

/** Each of the two fields fills in the other. Alone, the older one takes only claims and snapshots. */
function linkDataSources(
  spec: PersistentVolumeClaimSpec,
  old: PersistentVolumeClaimSpec | undefined,
  hasReferences: boolean,
): void {
  const { dataSource, dataSourceRef } = spec;
  if (dataSourceRef) {
    const { apiGroup, kind, name, namespace } = dataSourceRef;
    if (!namespace) spec.dataSource ??= { apiGroup, kind, name };
  } else if (dataSource) {
    const { apiGroup, kind } = dataSource;
    const isKnown = apiGroup
      ? apiGroup === 'snapshot.storage.k8s.io' && kind === 'VolumeSnapshot'
      : kind === 'PersistentVolumeClaim';
    if (isKnown || old?.dataSource || old?.dataSourceRef)
      spec.dataSourceRef = hasReferences ? { ...dataSource } : undefined;
    else spec.dataSource = undefined;
  }
}

const checkResourceKey = (name: string, check: Check): boolean =>
  check.matches(name, qualifiedName) && (!isNativeResource(name) || check.oneOf(name, ['storage']));

function checkStatus({ status }: PersistentVolumeClaim, check: Check): void {
  for (const [name, quantity] of Object.entries(status.capacity ?? {})) {
    checkStorageAmount(quantity, check.at('status.capacity').item(name));
  }
  const [atStates, atAllocated] = [check.at('status.allocatedResourceStatuses'), check.at('status.allocatedResources')];
  for (const [name, state] of Object.entries(status.allocatedResourceStatuses ?? {})) {
    checkResourceKey(name, atStates);
    if (!RESIZE_STATES.includes(state)) atStates.unsupported(name, RESIZE_STATES);
  }
  for (const [name, quantity] of Object.entries(status.allocatedResources ?? {})) {
    if (checkResourceKey(name, atAllocated)) checkStorageAmount(quantity, atAllocated.item(name));
  }
}

export const persistentVolumeClaims: ResourceDefinition = defineResource<PersistentVolumeClaim>(
  'v1',
  'persistentvolumeclaims',
  {
    recheckMetadata: 'both',
    defaults({ spec, status }) {
      defaultClaimSpec(spec);
      status.phase ??= 'Pending';
      roundUpResources(status.capacity);
      roundUpResources(status.allocatedResources);
    },
    prepare({ spec }, old, { env }) {
      dropDisabledClaimFields(spec, old?.spec, env.features);
      linkDataSources(spec, old?.spec, env.features.has('AnyVolumeDataSource'));
    },
    validate(claim, check, old, { env }) {
      checkClaimSpec(claim.spec, check.at('spec'), env.features, old?.spec);
      if (!old) return;
      // kube-apiserver checks an update twice, and clients see both sets of causes.
      if (check.failed) checkClaimSpec(claim.spec, check.at('spec'), env.features, old.spec);
      checkClaimChange(claim, old, check, env);
    },
    warnings: ({ metadata, spec }) => [
      ...(metadata.annotations?.[CLASS_ANNOTATION] === undefined
        ? []
        : [
            `metadata.annotations[${CLASS_ANNOTATION}]: deprecated since v1.8; use "storageClassName" attribute instead`,
          ]),
      ...claimSpecWarnings('spec', spec),
    ],
    subresources: {
      status: {
        prepare({ status }, { status: old }, { env: { features } }) {
          const dropUnless = (gate: Feature, ...fields: (keyof typeof status)[]): void => {
            for (const field of fields) if (!features.has(gate) && old[field] === undefined) status[field] = undefined;
          };
          dropUnless('CSIVolumeHealth', 'healthStatus');
          dropUnless('VolumeAttributesClass', 'currentVolumeAttributesClassName', 'modifyVolumeStatus');
          dropUnless('RecoverVolumeExpansionFailure', 'allocatedResources', 'allocatedResourceStatuses');
        },
        validate: checkStatus,
      },
    },
    deletion: { returnsObject: true },
    columns: [
      nameColumn,
      textColumn('Status', ({ metadata, status }) => (metadata.deletionTimestamp ? 'Terminating' : status.phase)),
      textColumn('Volume', ({ spec }) => spec.volumeName),
      textColumn('Capacity', ({ spec, status }) => spec.volumeName && (status.capacity?.storage ?? '0')),
      textColumn('Access Modes', ({ spec, status }) => spec.volumeName && describeAccessModes(status.accessModes)),
      textColumn('StorageClass', storageClassOf),
      withFeature(
        'VolumeAttributesClassColumn',
        textColumn('VolumeAttributesClass', ({ spec }) => spec.volumeAttributesClassName ?? '<unset>'),
      ),
      ageColumn,
      wide(textColumn('VolumeMode', ({ spec }) => spec.volumeMode)),
    ],
  },
);
