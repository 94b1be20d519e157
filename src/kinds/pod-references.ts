// The other objects of its namespace that a pod needs, and that its node may therefore read.
import type { Pod, PodSpec, Volume } from '#catalog/types/core.v1.ts';
import { containersOf } from './pod-containers.ts';

type Names = readonly (string | undefined)[];

const distinct = (names: Names): Set<string> => new Set(names.filter((name): name is string => Boolean(name)));

const namesInEnv = (spec: PodSpec, kind: 'secret' | 'configMap'): Names =>
  containersOf(spec).flatMap(({ env = [], envFrom = [] }) => [
    ...envFrom.map((source) => source[`${kind}Ref`]?.name),
    ...env.map(({ valueFrom }) => valueFrom?.[`${kind}KeyRef`]?.name),
  ]);

const WITH_SECRET_REF = ['cephfs', 'cinder', 'flexVolume', 'iscsi', 'rbd', 'scaleIO', 'storageos'] as const;

const secretsOfVolume = (volume: Volume): Names => [
  volume.secret?.secretName,
  volume.azureFile?.secretName,
  volume.csi?.nodePublishSecretRef?.name,
  ...WITH_SECRET_REF.map((kind) => volume[kind]?.secretRef?.name),
  ...(volume.projected?.sources ?? []).map(({ secret }) => secret?.name),
];

export const secretsOf = ({ spec }: Pod): Set<string> =>
  distinct([
    ...(spec.imagePullSecrets ?? []).map(({ name }) => name),
    ...namesInEnv(spec, 'secret'),
    ...(spec.volumes ?? []).flatMap(secretsOfVolume),
  ]);

export const configMapsOf = ({ spec }: Pod): Set<string> =>
  distinct([
    ...namesInEnv(spec, 'configMap'),
    ...(spec.volumes ?? []).flatMap(({ configMap, projected }) => [
      configMap?.name,
      ...(projected?.sources ?? []).map((source) => source.configMap?.name),
    ]),
  ]);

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
