// What the scheduler, the binder and the provisioner all ask about a claim.
import type { Node, PersistentVolume, PersistentVolumeClaim } from '#catalog/types/core.v1.ts';
import type { StorageClass } from '#catalog/types/storage.v1.ts';
import { compareQuantities } from '../../kind-helpers/pod-resources.ts';
import { storageClassOf } from '../../kind-helpers/storage-class.ts';
import { selects } from '../../machinery/selectors/labels.ts';
import { keyOf } from '../../registry/repository.ts';
import { STORAGE_CLASS, VOLUME } from '../kinds.ts';
import { isDeleted, keyFor, uidOf } from '../objects.ts';
import { selectsNode } from '../placement.ts';
import type { Cluster } from '../runtime/cluster.ts';

export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
/** The binder sets this on a claim for which there is no volume, and the provisioner then makes one. */
export const WANTED_PROVISIONER = 'volume.kubernetes.io/storage-provisioner';

export const classOf = (cluster: Cluster, claim: PersistentVolumeClaim): StorageClass | undefined =>
  cluster.mirror(STORAGE_CLASS).get(storageClassOf(claim));
export const waitsForPod = (storageClass: StorageClass | undefined): boolean =>
  storageClass?.volumeBindingMode === 'WaitForFirstConsumer';
export const isProvisioned = (storageClass: StorageClass | undefined): storageClass is StorageClass =>
  storageClass !== undefined && storageClass.provisioner !== 'kubernetes.io/no-provisioner';

export const requestOf = ({ spec }: PersistentVolumeClaim): string => spec.resources.requests?.storage ?? '0';
export const capacityOf = ({ spec }: PersistentVolume): string => spec.capacity?.storage ?? '0';

export const claimKeyOf = ({ spec: { claimRef } }: PersistentVolume): string | undefined =>
  claimRef && keyOf(claimRef.name ?? '', claimRef.namespace);

/** The key of its claim, or for a free volume its class. */
export const volumeTerms = (volume: PersistentVolume): string[] => [
  claimKeyOf(volume) ?? `free ${storageClassOf(volume) ?? ''}`,
];

export const isReservedFor = (volume: PersistentVolume, claim: PersistentVolumeClaim): boolean =>
  claimKeyOf(volume) === keyFor(claim) && (volume.spec.claimRef?.uid ?? uidOf(claim)) === uidOf(claim);

export const canHold = (volume: PersistentVolume, claim: PersistentVolumeClaim): boolean =>
  !isDeleted(volume) &&
  compareQuantities(capacityOf(volume), requestOf(claim)) >= 0 &&
  volume.spec.volumeMode === claim.spec.volumeMode &&
  (claim.spec.accessModes ?? []).every((mode) => volume.spec.accessModes?.includes(mode));

export const reservedVolume = (cluster: Cluster, claim: PersistentVolumeClaim): PersistentVolume | undefined =>
  cluster
    .mirror(VOLUME)
    .index(volumeTerms)
    .get(keyFor(claim))
    .find((volume) => isReservedFor(volume, claim) && canHold(volume, claim));

/** The volume that is reserved for a claim, or else the smallest free one that will do, on `node` if that is given. */
export function volumeFor(cluster: Cluster, claim: PersistentVolumeClaim, node?: Node): PersistentVolume | undefined {
  const reserved = reservedVolume(cluster, claim);
  const free = (): PersistentVolume[] =>
    cluster
      .mirror(VOLUME)
      .index(volumeTerms)
      .get(`free ${storageClassOf(claim) ?? ''}`)
      .filter((volume) => canHold(volume, claim) && selects(claim.spec.selector ?? {}, volume.metadata.labels))
      .sort((a, b) => compareQuantities(capacityOf(a), capacityOf(b)));
  return (reserved ? [reserved] : free()).find(
    (volume) => !node || selectsNode(volume.spec.nodeAffinity?.required, node),
  );
}
