// Stands in for the provisioner of every StorageClass: it makes, grows and deletes volumes, which hold nothing.
import type { PersistentVolume, PersistentVolumeClaim } from '#catalog/types/core.v1.ts';
import type { StorageClass } from '#catalog/types/storage.v1.ts';
import { compareQuantities } from '../../kind-helpers/pod-resources.ts';
import { isDefaultStorageClass } from '../../kind-helpers/storage-class.ts';
import { CLAIM, STORAGE_CLASS, VOLUME } from '../kinds.ts';
import { isDeleted, nameOf, referenceTo, uidOf } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { capacityOf, classOf, isProvisioned, requestOf, WANTED_PROVISIONER } from './claims.ts';

const DRIVER = 'simulated.keelson.test';

const STANDARD: StorageClass = {
  metadata: { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: DRIVER,
  allowVolumeExpansion: true,
};

function volumeOf(claim: PersistentVolumeClaim, storageClass: StorageClass): PersistentVolume {
  const name = `pvc-${uidOf(claim)}`;
  return {
    metadata: { name, annotations: { 'pv.kubernetes.io/provisioned-by': storageClass.provisioner } },
    spec: {
      capacity: { storage: requestOf(claim) },
      accessModes: claim.spec.accessModes,
      volumeMode: claim.spec.volumeMode,
      claimRef: referenceTo(CLAIM, claim),
      storageClassName: nameOf(storageClass),
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      mountOptions: storageClass.mountOptions,
      csi: { driver: DRIVER, volumeHandle: name },
    },
    status: {},
  };
}

export async function provisionVolumes(cluster: Cluster): Promise<void> {
  const { writer, events } = cluster.actor('provisioner', undefined, 'provisioner');
  const [volumes, classes] = [cluster.mirror(VOLUME), cluster.mirror(STORAGE_CLASS)];
  const isOurs = (volume: PersistentVolume | undefined): volume is PersistentVolume =>
    volume?.spec.csi?.driver === DRIVER;

  async function provision(claim: PersistentVolumeClaim): Promise<void> {
    const storageClass = classOf(cluster, claim);
    if (!isProvisioned(storageClass) || !claim.metadata.annotations?.[WANTED_PROVISIONER]) return;
    const volume = volumeOf(claim, storageClass);
    if (volumes.get(nameOf(volume))) return;
    await writer.create(VOLUME, volume);
    events.normal(CLAIM, claim, 'ProvisioningSucceeded', `Successfully provisioned volume ${nameOf(volume)}`);
  }

  async function grow(claim: PersistentVolumeClaim): Promise<void> {
    const volume = volumes.get(claim.spec.volumeName);
    const capacity = { storage: requestOf(claim) };
    if (!isOurs(volume) || compareQuantities(claim.status.capacity?.storage ?? capacity.storage, capacity.storage) >= 0)
      return;
    if (compareQuantities(capacityOf(volume), capacity.storage) < 0)
      await writer.update(VOLUME, { ...volume, spec: { ...volume.spec, capacity } });
    await writer.setStatus(CLAIM, claim, { ...claim.status, capacity });
  }

  cluster.loopOver(
    CLAIM,
    async (claim) => isDeleted(claim) || (claim.spec.volumeName ? grow(claim) : provision(claim)),
  );
  cluster.loopOver(VOLUME, async (volume) => {
    const isDone = volume.status.phase === 'Released' && volume.spec.persistentVolumeReclaimPolicy === 'Delete';
    if (isDone && isOurs(volume) && !isDeleted(volume)) await writer.delete(VOLUME, volume);
  });
  if (!classes.get(nameOf(STANDARD)) && ![...classes.values()].some(isDefaultStorageClass))
    await writer.create(STORAGE_CLASS, STANDARD);
}
