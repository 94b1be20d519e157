// Quota was granted for what a claim asked, so little of it may change.
import type { PersistentVolumeClaim, PersistentVolumeClaimSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import { compareQuantities } from '../../../kind-helpers/pod-resources.ts';
import { CLASS_ANNOTATION } from '../../../kind-helpers/storage-class.ts';
import { deepEqual, getOwn } from '../../../machinery/json/value.ts';
import type { Check } from '../../../machinery/validation/check.ts';
import { diffStorageValues } from './internal-forms.ts';

type Claim = PersistentVolumeClaim;
type Amounts = Record<string, string> | undefined;

const sameAmounts = (left: Amounts = {}, right: Amounts = {}): boolean =>
  Object.keys(left).length === Object.keys(right).length &&
  Object.entries(left).every(([name, quantity]) => {
    const other = getOwn(right, name);
    return other !== undefined && compareQuantities(quantity, other) === 0;
  });

const sameSpec = (left: PersistentVolumeClaimSpec, right: PersistentVolumeClaimSpec): boolean =>
  deepEqual({ ...left, resources: null }, { ...right, resources: null }) &&
  sameAmounts(left.resources.requests, right.resources.requests) &&
  sameAmounts(left.resources.limits, right.resources.limits);

function checkSpecIsKept({ metadata, spec }: Claim, old: Claim, check: Check, env: Environment): void {
  // Both are copies in which the changes that are allowed get undone.
  const [after, before] = [{ ...spec }, { ...old.spec }];
  before.volumeName ??= spec.volumeName;

  // A claim without a class may be given one. If it had one in the annotation, that may move to the field.
  const [annotated, wasAnnotated] = [metadata, old.metadata].map(({ annotations }) => annotations?.[CLASS_ANNOTATION]);
  const mayGainClass =
    before.storageClassName === undefined && (wasAnnotated ?? spec.storageClassName) === spec.storageClassName;
  if (mayGainClass) after.storageClassName = undefined;
  if (!(mayGainClass && annotated === undefined)) {
    check.at(`metadata.annotations.${CLASS_ANNOTATION}`).immutable(annotated ?? '', wasAnnotated ?? '');
  }

  if (old.status.phase === 'Bound') {
    const { requests, limits } = spec.resources;
    if (requests)
      after.resources = { limits, requests: { ...requests, storage: before.resources.requests?.storage ?? '0' } };
    after.volumeAttributesClassName = before.volumeAttributesClassName;
  }
  if (sameSpec(after, before)) return;
  const rule =
    'spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims';
  check.at('spec').forbidden(`${rule}\n${diffStorageValues(env, 'core.v1.PersistentVolumeClaimSpec', before, after)}`);
}

/** No volume shrinks, but a request for more that could not be met may be lowered. */
function checkSize({ spec }: Claim, old: Claim, check: Check, { features }: Environment): void {
  const size = spec.resources.requests?.storage ?? '0';
  if (compareQuantities(size, old.spec.resources.requests?.storage ?? '0') >= 0) return;
  if (!features.has('RecoverVolumeExpansionFailure')) check.forbidden('field can not be less than previous value');
  else if (compareQuantities(size, old.status.capacity?.storage ?? '0') <= 0) {
    check.forbidden('field can not be less than status.capacity');
  }
}

export function checkClaimChange(claim: Claim, old: Claim, check: Check, env: Environment): void {
  checkSpecIsKept(claim, old, check, env);
  checkSize(claim, old, check.at('spec.resources.requests.storage'), env);
  check.at('volumeMode').immutable(claim.spec.volumeMode, old.spec.volumeMode);

  const attributesClass = claim.spec.volumeAttributesClassName;
  const isCleared = !attributesClass && attributesClass !== old.spec.volumeAttributesClassName;
  if (isCleared && old.status.currentVolumeAttributesClassName !== undefined) {
    const value = attributesClass === undefined ? 'nil' : 'empty string';
    check
      .at('spec.volumeAttributesClassName')
      .forbidden(`update to ${value} is forbidden when status.currentVolumeAttributesClassName is not nil`);
  }
}
