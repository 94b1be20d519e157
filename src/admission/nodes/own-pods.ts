import type { Node, Pod, Volume } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { isMirrorPod, MIRROR_POD } from '../../kind-helpers/pod-annotations.ts';
import { configMapsOf, secretsOf } from '../../kind-helpers/pod-references.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { find, type Restriction } from './restriction.ts';

function referencedByVolume(volume: Volume): string | undefined {
  if (volume.configMap) return 'configmaps (via configmap volumes)';
  if (volume.secret) return 'secrets (via secret volumes)';
  if (volume.azureFile) return 'secrets (via azureFile volumes)';
  if (volume.csi) return 'csidrivers (via CSI volumes)';
  if (volume.glusterfs) return 'endpoints (via glusterFS volumes)';
  if (volume.persistentVolumeClaim) return 'persistentvolumeclaims';
  if (volume.ephemeral) return 'persistentvolumeclaims (via ephemeral volumes)';
  for (const source of volume.projected?.sources ?? []) {
    if (source.serviceAccountToken) return 'serviceaccounts (via projected volumes)';
    if (source.clusterTrustBundle) return 'clustertrustbundles';
    if (source.podCertificate) return 'podcertificates';
  }
  return undefined;
}

function referencedResource(pod: Pod): string | undefined {
  if (pod.spec.serviceAccountName) return 'serviceaccounts';
  if (secretsOf(pod).size > 0) return 'secrets';
  if (configMapsOf(pod).size > 0) return 'configmaps';
  if (pod.spec.resourceClaims) return 'resourceclaims';
  return pod.spec.volumes?.map(referencedByVolume).find(Boolean);
}

function creationProblem(pod: Pod, node: string, env: Environment): string | undefined {
  const who = `node ${quote(node)}`;
  if (!isMirrorPod(pod)) return `pod does not have "${MIRROR_POD}" annotation, ${who} can only create mirror pods`;
  const onlyWith = `${who} can only create pods with`;
  if (pod.spec.nodeName !== node) return `${onlyWith} spec.nodeName set to itself`;

  const [owner, another] = pod.metadata.ownerReferences ?? [];
  if (another) return `${onlyWith} a single owner reference set to itself`;
  if (owner?.apiVersion !== 'v1' || owner.kind !== 'Node' || owner.name !== node)
    return `${onlyWith} an owner reference set to itself`;
  if (!owner.controller) return `${onlyWith} a controller owner reference set to itself`;
  if (owner.blockOwnerDeletion) return `${who} must not set blockOwnerDeletion on an owner reference`;
  const { uid } = find<Node>(env, 'node', node).metadata;
  if (owner.uid !== uid) return `node ${node} UID mismatch: expected ${owner.uid} got ${uid}`;

  const referenced = referencedResource(pod);
  return referenced && `${who} can not create pods that reference ${referenced}`;
}

function statusProblem({ metadata, status }: Pod, old: Pod, node: string): string | undefined {
  const who = `node ${quote(node)}`;
  if (old.spec.nodeName !== node) return `${who} can only update pod status for pods with spec.nodeName set to itself`;
  if (!deepEqual(metadata.labels ?? {}, old.metadata.labels ?? {}))
    return `${who} cannot update labels through pod status`;
  // These name objects that the node may then read.
  if (!deepEqual(status.resourceClaimStatuses ?? [], old.status.resourceClaimStatuses ?? []))
    return `${who} cannot update resource claim statues`;
  if (!deepEqual(status.extendedResourceClaimStatus ?? null, old.status.extendedResourceClaimStatus ?? null))
    return `${who} cannot update extended resource claim status`;
  if (!deepEqual(status.nodeAllocatableResourceClaimStatuses, old.status.nodeAllocatableResourceClaimStatuses))
    return `${who} cannot update node allocatable resource claim statuses`;
  return undefined;
}

export const ownPods: Restriction<Pod> = ({ operation, subresource, name, namespace, object, old }, node, env) => {
  if (subresource === 'status' && object && old) return statusProblem(object, old, node);
  if (subresource === 'eviction') {
    const isOwn = find<Pod>(env, 'pod', name, namespace).spec.nodeName === node;
    return isOwn ? undefined : `node ${node} can only evict pods with spec.nodeName set to itself`;
  }
  if (subresource) return `unexpected pod subresource ${quote(subresource)}, only 'status' and 'eviction' are allowed`;
  if (operation === 'UPDATE')
    return `unexpected operation "UPDATE", node ${quote(node)} can only create and delete mirror pods`;
  if (object) return creationProblem(object, node, env);
  return old?.spec.nodeName === node
    ? undefined
    : `node ${quote(node)} can only delete pods with spec.nodeName set to itself`;
};
