import type { PersistentVolume, PersistentVolumeSpec, VolumeNodeAffinity } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import { nodeExpressionWarnings, stableNodeLabel } from '../../../kind-helpers/node-labels.ts';
import { roundUpResources } from '../../../kind-helpers/pod-resources.ts';
import { CLASS_ANNOTATION, storageClassOf } from '../../../kind-helpers/storage-class.ts';
import { deepCopy, deepEqual } from '../../../machinery/json/value.ts';
import { now } from '../../../machinery/time.ts';
import type { Check } from '../../../machinery/validation/check.ts';
import { ageColumn, nameColumn, textColumn, wide, withFeature } from '../../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../../registry/definition.ts';
import { describeAccessModes } from './cells.ts';
import { diffStorageValues, showStorageValue } from './internal-forms.ts';
import { defaultVolumeSource, sourceOf } from './volume-sources.ts';
import { checkVolumeSpec } from './volume-spec.ts';

const RETIRED_ANNOTATIONS = [
  [CLASS_ANNOTATION, 'v1.8', 'storageClassName'],
  ['volume.beta.kubernetes.io/mount-options', 'v1.31', 'mountOptions'],
] as const;

const RETIRED_SOURCES = [
  ['cephfs', 'v1.28', 'v1.31'],
  ['photonPersistentDisk', 'v1.11', 'v1.16'],
  ['scaleIO', 'v1.16', 'v1.22'],
  ['storageos', 'v1.22', 'v1.25'],
  ['glusterfs', 'v1.25', 'v1.26'],
  ['rbd', 'v1.28', 'v1.31'],
] as const;

function warnings({ metadata, spec }: PersistentVolume): string[] {
  const recycling =
    'spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.';
  return [
    ...RETIRED_ANNOTATIONS.filter(([key]) => metadata.annotations?.[key] !== undefined).map(
      ([key, since, field]) =>
        `metadata.annotations[${key}]: deprecated since ${since}; use "${field}" attribute instead`,
    ),
    ...(spec.persistentVolumeReclaimPolicy === 'Recycle' ? [recycling] : []),
    ...(spec.nodeAffinity?.required?.nodeSelectorTerms ?? []).flatMap(({ matchExpressions }, index) =>
      nodeExpressionWarnings(`spec.nodeAffinity.required.nodeSelectorTerms[${index}]`, matchExpressions),
    ),
    ...RETIRED_SOURCES.filter(([name]) => spec[name]).map(
      ([name, since, gone]) =>
        `spec.${name === 'storageos' ? 'storageOS' : name}: deprecated in ${since}, non-functional in ${gone}+`,
    ),
  ];
}

/** Whether the two differ only where `affinity` has the stable name of a beta label. */
function isSameAffinity(affinity: VolumeNodeAffinity | undefined, old: VolumeNodeAffinity): boolean {
  const renamed = deepCopy(old);
  for (const [i, { matchExpressions = [] }] of (renamed.required?.nodeSelectorTerms ?? []).entries()) {
    for (const [j, expression] of matchExpressions.entries()) {
      const key = affinity?.required?.nodeSelectorTerms?.[i]?.matchExpressions?.[j]?.key;
      if (key === stableNodeLabel(expression.key)) expression.key = key;
    }
  }
  return deepEqual(affinity, renamed);
}

function checkChange(spec: PersistentVolumeSpec, old: PersistentVolumeSpec, check: Check, env: Environment): void {
  const [source, oldSource] = [sourceOf(spec), sourceOf(old)];
  // A volume that is older than its driver's support for expansion may be given the secret.
  if (source.csi && old.csi && !old.csi.controllerExpandSecretRef) {
    source.csi = { ...source.csi, controllerExpandSecretRef: undefined };
  }
  if (!deepEqual(source, oldSource)) {
    const diff = diffStorageValues(env, 'core.v1.PersistentVolumeSource', oldSource, source);
    check
      .at('spec.persistentvolumesource')
      .forbidden(`spec.persistentvolumesource is immutable after creation\n${diff}`);
  }
  check.at('volumeMode').immutable(spec.volumeMode, old.volumeMode);
  if (
    old.nodeAffinity &&
    !env.features.has('MutablePVNodeAffinity') &&
    !isSameAffinity(spec.nodeAffinity, old.nodeAffinity)
  ) {
    const shown = showStorageValue(env, 'core.v1.VolumeNodeAffinity', spec.nodeAffinity);
    check.at('nodeAffinity').invalid(shown, 'field is immutable, except for updating from beta label to GA');
  }
  if (!env.features.has('VolumeAttributesClass') && spec.volumeAttributesClassName !== old.volumeAttributesClassName)
    check
      .at('spec.volumeAttributesClassName')
      .forbidden('update is forbidden when the VolumeAttributesClass feature gate is disabled');
  if (old.volumeAttributesClassName !== undefined && spec.volumeAttributesClassName === undefined) {
    check.at('spec.volumeAttributesClassName').forbidden('update from non-nil value to nil is forbidden');
  }
}

const timesPhases = ({ features }: Environment): boolean => features.has('PersistentVolumeLastPhaseTransitionTime');

export const persistentVolumes: ResourceDefinition = defineResource<PersistentVolume>('v1', 'persistentvolumes', {
  recheckMetadata: 'whole',
  repeatsCreateChecks: true,
  defaults({ spec, status }) {
    status.phase ??= 'Pending';
    spec.persistentVolumeReclaimPolicy ??= 'Retain';
    spec.volumeMode ??= 'Filesystem';
    roundUpResources(spec.capacity);
    defaultVolumeSource(spec);
  },
  prepare(volume, old, { env }) {
    if (!old) volume.status = { phase: 'Pending', lastPhaseTransitionTime: timesPhases(env) ? now() : undefined };
    if (volume.spec.csi && !env.features.has('CSINodeExpandSecret') && !old?.spec.csi?.nodeExpandSecretRef)
      volume.spec.csi.nodeExpandSecretRef = undefined;
    const drops = !env.features.has('VolumeAttributesClass') && env.features.has('GatedVolumeClassDropped');
    if (drops && old?.spec.volumeAttributesClassName === undefined) {
      volume.spec.volumeAttributesClassName = undefined;
    }
  },
  validate(volume, check, old, { env }) {
    checkVolumeSpec(volume, check.at('spec'), old?.spec, env.features);
    if (old) checkChange(volume.spec, old.spec, check, env);
  },
  warnings,
  subresources: {
    status: {
      prepare({ status }, { status: old }, { env }) {
        const time = status.lastPhaseTransitionTime;
        if (!timesPhases(env)) status.lastPhaseTransitionTime = old.lastPhaseTransitionTime && time;
        else if (status.phase === old.phase) status.lastPhaseTransitionTime ??= old.lastPhaseTransitionTime;
        else if (!time || time === old.lastPhaseTransitionTime) status.lastPhaseTransitionTime = now();
      },
    },
  },
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    textColumn('Capacity', ({ spec }) => spec.capacity?.storage ?? '0'),
    textColumn('Access Modes', ({ spec }) => describeAccessModes(spec.accessModes)),
    textColumn('Reclaim Policy', ({ spec }) => spec.persistentVolumeReclaimPolicy),
    textColumn('Status', ({ metadata, status }) => (metadata.deletionTimestamp ? 'Terminating' : status.phase)),
    textColumn('Claim', ({ spec: { claimRef } }) => claimRef && `${claimRef.namespace ?? ''}/${claimRef.name ?? ''}`),
    textColumn('StorageClass', storageClassOf),
    withFeature(
      'VolumeAttributesClassColumn',
      textColumn('VolumeAttributesClass', ({ spec }) => spec.volumeAttributesClassName ?? '<unset>'),
    ),
    textColumn('Reason', ({ status }) => status.reason),
    ageColumn,
    wide(textColumn('VolumeMode', ({ spec }) => spec.volumeMode)),
  ],
});
