// What a pod's claims ask of its node.

import type { PersistentVolumeClaim, Pod } from '#catalog/types/core.v1.ts';
import { volumeClaimsOf } from '../../kind-helpers/pod-references.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { keyOf } from '../../registry/repository.ts';
import { CLAIM, POD, VOLUME } from '../kinds.ts';
import { isDeleted, keyFor, nameOf } from '../objects.ts';
import { selectsNode } from '../placement.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { classOf, isProvisioned, SELECTED_NODE, volumeFor, waitsForPod } from '../volumes/claims.ts';
import type { NodeLoads } from './node-loads.ts';
import { type Rule, Unschedulable } from './rule.ts';

/** Throws if one is missing. */
export function claimsOf(cluster: Cluster, pod: Pod): PersistentVolumeClaim[] {
  return [...volumeClaimsOf(pod)].map((name) => {
    const claim = cluster.mirror(CLAIM).get(name, pod.metadata.namespace);
    if (!claim) throw new Unschedulable(`persistentvolumeclaim ${quote(name)} not found`);
    if (isDeleted(claim)) throw new Unschedulable(`persistentvolumeclaim ${quote(name)} is being deleted`);
    return claim;
  });
}

export function volumeRule(cluster: Cluster, claim: PersistentVolumeClaim): Rule {
  const volume = claim.status.phase === 'Bound' ? cluster.mirror(VOLUME).get(claim.spec.volumeName) : undefined;
  if (volume)
    return {
      refuses: (node) =>
        selectsNode(volume.spec.nodeAffinity?.required, node)
          ? undefined
          : "node(s) didn't match PersistentVolume's node affinity",
    };
  const storageClass = classOf(cluster, claim);
  if (claim.spec.volumeName || !waitsForPod(storageClass))
    throw new Unschedulable('pod has unbound immediate PersistentVolumeClaims');
  const selected = claim.metadata.annotations?.[SELECTED_NODE];
  return {
    refuses: (node) =>
      (selected ?? nameOf(node)) === nameOf(node) && (isProvisioned(storageClass) || volumeFor(cluster, claim, node))
        ? undefined
        : "node(s) didn't find available persistent volumes to bind",
  };
}

const claimKeys = (pod: Pod): string[] => [...volumeClaimsOf(pod)].map((name) => keyOf(name, pod.metadata.namespace));

/** A ReadWriteOncePod claim is for one pod at a time. */
export function singlePodRule(cluster: Cluster, claims: readonly PersistentVolumeClaim[], loads: NodeLoads): Rule {
  const isTaken = claims.some(
    (claim) =>
      claim.spec.accessModes?.includes('ReadWriteOncePod') &&
      cluster
        .mirror(POD)
        .index(claimKeys)
        .get(keyFor(claim))
        .some((other) => loads.nodeOf(other) !== undefined),
  );
  const why =
    'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod';
  return isTaken ? { refuses: () => why } : {};
}
