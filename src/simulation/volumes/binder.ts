// Binds claims to volumes, and keeps the phases of both.
import type { PersistentVolume, PersistentVolumeClaim } from '#catalog/types/core.v1.ts';
import { isDefaultStorageClass, storageClassOf } from '../../kind-helpers/storage-class.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { CLAIM, NODE, STORAGE_CLASS, VOLUME } from '../kinds.ts';
import { byAge, isDeleted, nameOf, referenceTo, uidOf, withAnnotations } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';
import {
  canHold,
  claimKeyOf,
  classOf,
  isProvisioned,
  isReservedFor,
  reservedVolume,
  SELECTED_NODE,
  volumeFor,
  volumeTerms,
  WANTED_PROVISIONER,
  waitsForPod,
} from './claims.ts';

const BY_CONTROLLER = { 'pv.kubernetes.io/bound-by-controller': 'yes' };
const COMPLETED = 'pv.kubernetes.io/bind-completed';

const unboundTerm = ({ status }: PersistentVolumeClaim): string[] => (status.phase === 'Bound' ? [] : ['unbound']);

export function bindVolumes(cluster: Cluster): void {
  const { writer, events } = cluster.actor(
    'persistentvolume-controller',
    'system:serviceaccount:kube-system:persistent-volume-binder',
  );
  const [claims, volumes, classes] = [cluster.mirror(CLAIM), cluster.mirror(VOLUME), cluster.mirror(STORAGE_CLASS)];
  const claimLoop = cluster.loopOver(CLAIM, syncClaim);
  const volumeLoop = cluster.loopOver(VOLUME, syncVolume);
  const retryUnbound = (): void => claimLoop.addAll(claims.index(unboundTerm).keys('unbound'));
  classes.follow(retryUnbound);
  volumes.follow((current, previous) => {
    const key = claimKeyOf((current ?? previous) as PersistentVolume);
    if (key) claimLoop.add(key);
    else retryUnbound();
  });
  claims.follow((_, __, key) => volumeLoop.addAll(volumes.index(volumeTerms).keys(key)));

  async function bind(stored: PersistentVolumeClaim, free: PersistentVolume): Promise<void> {
    let [claim, volume] = [stored, free];
    if (volume.spec.claimRef?.uid !== uidOf(claim)) {
      const marked = volume.spec.claimRef ? volume : withAnnotations(volume, BY_CONTROLLER);
      volume = await writer.update(VOLUME, {
        ...marked,
        spec: { ...volume.spec, claimRef: referenceTo(CLAIM, claim) },
      });
    }
    if (!claim.spec.volumeName || !claim.metadata.annotations?.[COMPLETED]) {
      const marked = withAnnotations(claim, { [COMPLETED]: 'yes', ...(!claim.spec.volumeName && BY_CONTROLLER) });
      claim = await writer.update(CLAIM, { ...marked, spec: { ...claim.spec, volumeName: nameOf(volume) } });
    }
    const { accessModes, capacity } = volume.spec;
    if (claim.status.phase !== 'Bound')
      await writer.setStatus(CLAIM, claim, { ...claim.status, phase: 'Bound', accessModes, capacity });
  }

  async function syncNamed(claim: PersistentVolumeClaim): Promise<unknown> {
    const volume = volumes.get(claim.spec.volumeName);
    const isFree =
      volume &&
      !volume.spec.claimRef &&
      canHold(volume, claim) &&
      (storageClassOf(volume) ?? '') === (storageClassOf(claim) ?? '');
    if (volume && (isFree || isReservedFor(volume, claim))) return bind(claim, volume);
    return claim.status.phase === 'Bound' && writer.setStatus(CLAIM, claim, { phase: 'Lost' });
  }

  async function syncClaim(claim: PersistentVolumeClaim): Promise<unknown> {
    if (claim.spec.volumeName) return syncNamed(claim);
    if (isDeleted(claim)) return;
    const storageClass = classOf(cluster, claim);
    const node = cluster.mirror(NODE).get(claim.metadata.annotations?.[SELECTED_NODE]);
    const isEarly = waitsForPod(storageClass) && !node;
    const volume = isEarly ? reservedVolume(cluster, claim) : volumeFor(cluster, claim, node);
    if (volume) return bind(claim, volume);
    if (isEarly)
      return events.normal(
        CLAIM,
        claim,
        'WaitForFirstConsumer',
        'waiting for first consumer to be created before binding',
      );
    if (isProvisioned(storageClass)) {
      const { provisioner } = storageClass;
      const wanted = {
        [WANTED_PROVISIONER]: provisioner,
        'volume.beta.kubernetes.io/storage-provisioner': provisioner,
      };
      return (
        claim.metadata.annotations?.[WANTED_PROVISIONER] === provisioner ||
        writer.update(CLAIM, withAnnotations(claim, wanted))
      );
    }
    const className = storageClassOf(claim);
    const byDefault =
      className === undefined ? [...classes.values()].filter(isDefaultStorageClass).sort(byAge).at(-1) : undefined;
    if (byDefault)
      return writer.update(CLAIM, { ...claim, spec: { ...claim.spec, storageClassName: nameOf(byDefault) } });
    if (className && !storageClass)
      events.warning(CLAIM, claim, 'ProvisioningFailed', `storageclass.storage.k8s.io ${quote(className)} not found`);
    else
      events.normal(
        CLAIM,
        claim,
        'FailedBinding',
        `no persistent volumes available for this claim${className ? '' : ' and no storage class is set'}`,
      );
    return undefined;
  }

  function syncVolume(volume: PersistentVolume): Promise<unknown> {
    const uid = volume.spec.claimRef?.uid;
    const phase = !uid ? 'Available' : claims.get(claimKeyOf(volume))?.metadata.uid === uid ? 'Bound' : 'Released';
    return writer.setStatus(VOLUME, volume, volume.status.phase === phase ? volume.status : { phase });
  }
}
