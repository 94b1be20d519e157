// The other objects of its namespace that a pod needs, and that its node may therefore read. After a start this
// is asked of every pod, so it does without `flatMap`, which is slow in V8.
import type { Pod, PodSpec } from '#catalog/types/core.v1.ts';
import { containersOf } from './pod-containers.ts';

type Names = (string | undefined)[];

const distinct = (names: Names): Set<string> => new Set(names.filter((name): name is string => Boolean(name)));

function namesInEnv(
  spec: PodSpec,
  ref: 'secretRef' | 'configMapRef',
  keyRef: 'secretKeyRef' | 'configMapKeyRef',
): Names {
  const names: Names = [];
  for (const { env = [], envFrom = [] } of containersOf(spec)) {
    for (const source of envFrom) names.push(source[ref]?.name);
    for (const { valueFrom } of env) names.push(valueFrom?.[keyRef]?.name);
  }
  return names;
}

/** The volume sources that have a `secretRef`, in a pod and in a PersistentVolume alike. */
export const WITH_SECRET_REF = ['cephfs', 'cinder', 'flexVolume', 'iscsi', 'rbd', 'scaleIO', 'storageos'] as const;

export function secretsOf({ spec }: Pod): Set<string> {
  const names = (spec.imagePullSecrets ?? [])
    .map(({ name }) => name)
    .concat(namesInEnv(spec, 'secretRef', 'secretKeyRef'));
  for (const volume of spec.volumes ?? []) {
    names.push(volume.secret?.secretName, volume.azureFile?.secretName, volume.csi?.nodePublishSecretRef?.name);
    for (const kind of WITH_SECRET_REF) names.push(volume[kind]?.secretRef?.name);
    for (const { secret } of volume.projected?.sources ?? []) names.push(secret?.name);
  }
  return distinct(names);
}

export function configMapsOf({ spec }: Pod): Set<string> {
  const names = namesInEnv(spec, 'configMapRef', 'configMapKeyRef');
  for (const volume of spec.volumes ?? []) {
    names.push(volume.configMap?.name);
    for (const { configMap } of volume.projected?.sources ?? []) names.push(configMap?.name);
  }
  return distinct(names);
}

/** PersistentVolumeClaims, those that its ephemeral volumes will have included. */
export const volumeClaimsOf = ({ metadata, spec }: Pod): Set<string> =>
  distinct(
    (spec.volumes ?? []).map(({ name, ephemeral, persistentVolumeClaim }) =>
      ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName,
    ),
  );

/** ResourceClaims: those that it names, and those made from its templates so far. */
export function resourceClaimsOf({ spec, status }: Pod): Set<string> {
  const made = new Map(status.resourceClaimStatuses?.map(({ name, resourceClaimName }) => [name, resourceClaimName]));
  return distinct([
    ...(spec.resourceClaims ?? []).map(({ name, resourceClaimName }) => resourceClaimName ?? made.get(name)),
    status.extendedResourceClaimStatus?.resourceClaimName,
  ]);
}
