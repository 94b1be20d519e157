// A PersistentVolumeSpec: that of a PersistentVolume, or one that a VolumeAttachment holds inline.
import { posix } from 'node:path';
import type { PersistentVolume, PersistentVolumeSpec } from '#catalog/types/core.v1.ts';
import { Quantity } from '../../../machinery/quantity.ts';
import type { Check } from '../../../machinery/validation/check.ts';
import { dnsSubdomain } from '../../../machinery/validation/formats.ts';
import type { Features } from '../../../releases/features.ts';
import { checkNodeSelector, hasInvalidNodeLabelValue } from '../pods/validation/node-selector.ts';
import { checkAccessModes, checkPositiveQuantity, VOLUME_MODES } from './claim-spec.ts';
import { checkVolumeSource } from './volume-sources.ts';

const INLINE = 'in the context of inline volumes';

export function checkStorageAmount(quantity: string, check: Check): void {
  const amount = Quantity.parse(quantity);
  if (amount.sign < 0) check.invalid(amount.scaled(), 'must be a valid resource quantity');
}

function checkCommonParts(
  spec: PersistentVolumeSpec,
  check: Check,
  name: string,
  features?: Features,
  old?: PersistentVolumeSpec,
): void {
  if (check.at('accessModes').present(spec.accessModes))
    checkAccessModes(spec.accessModes, check.at('accessModes'), features, old?.accessModes);
  checkVolumeSource(spec, check, name);
  if (
    spec.hostPath &&
    posix.normalize(spec.hostPath.path) === '/' &&
    spec.persistentVolumeReclaimPolicy === 'Recycle'
  ) {
    check.at('persistentVolumeReclaimPolicy').forbidden("may not be 'recycle' for a hostPath mount of '/'");
  }
}

function checkCapacity(capacity: Record<string, string> | undefined, check: Check): void {
  const entries = Object.entries(capacity ?? {});
  check.present(entries);
  if (!capacity?.storage || entries.length > 1) check.unsupported(capacity, ['storage']);
  for (const [name, quantity] of entries) {
    checkStorageAmount(quantity, check.item(name));
    checkPositiveQuantity(quantity, check.item(name));
  }
}

export function checkVolumeSpec(
  { metadata, spec }: PersistentVolume,
  check: Check,
  old: PersistentVolumeSpec | undefined,
  features: Features,
): void {
  const { nodeAffinity, storageClassName, volumeAttributesClassName: attributesClass } = spec;
  checkCapacity(spec.capacity, check.at('capacity'));
  check.at('persistentVolumeReclaimPolicy').oneOf(spec.persistentVolumeReclaimPolicy, ['Delete', 'Recycle', 'Retain']);
  const atRequired = check.at('nodeAffinity.required');
  if (nodeAffinity && atRequired.present(nodeAffinity.required, 'must specify required node constraints')) {
    const anyValue =
      !features.has('NodeAffinityValueValidation') || hasInvalidNodeLabelValue(old?.nodeAffinity?.required);
    checkNodeSelector(nodeAffinity.required, atRequired, { anyValue });
  }
  checkCommonParts(spec, check, metadata.name ?? '', features, old);
  if (storageClassName) check.at('storageClassName').matches(storageClassName, dnsSubdomain);
  check.at('volumeMode').oneOf(spec.volumeMode, VOLUME_MODES);
  const isInUse = features.has('VolumeAttributesClass') || old?.volumeAttributesClassName !== undefined;
  if (attributesClass === undefined || !isInUse) return;
  const atClass = check.at('volumeAttributesClassName');
  if (atClass.present(attributesClass, 'an empty string is disallowed')) atClass.matches(attributesClass, dnsSubdomain);
  check.at('csi').present(spec.csi, 'has to be specified when using volumeAttributesClassName');
}

export function checkInlineVolumeSpec(spec: PersistentVolumeSpec, check: Check): void {
  const { persistentVolumeReclaimPolicy = 'Retain', volumeMode = 'Filesystem' } = spec;
  for (const field of ['claimRef', 'capacity', 'nodeAffinity', 'storageClassName'] as const) {
    if (spec[field]) check.at(field).forbidden(`may not be specified ${INLINE}`);
  }
  check.at('csi').present(spec.csi, `has to be specified ${INLINE}`);
  if (persistentVolumeReclaimPolicy !== 'Retain') {
    check.at('persistentVolumeReclaimPolicy').forbidden(`may only be Retain ${INLINE}`);
  }
  checkCommonParts(spec, check, '');
  if (volumeMode !== 'Filesystem') {
    check.at('volumeMode').forbidden(`may not specify volumeMode other than Filesystem ${INLINE}`);
  }
}
