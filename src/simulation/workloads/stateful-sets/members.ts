// The pod and the claims of each ordinal.
import type { StatefulSet } from '#catalog/types/apps.v1.ts';
import type { PersistentVolumeClaim, Pod, PodTemplateSpec } from '#catalog/types/core.v1.ts';
import type { OwnerReference } from '#catalog/types/meta.v1.ts';
import { POD, STATEFUL_SET } from '../../kinds.ts';
import { controlledBy, nameOf, withMetadata } from '../../objects.ts';
import { podFrom } from '../../pods.ts';
import { REVISION_LABEL } from '../history.ts';

export const NAME_LABEL = 'statefulset.kubernetes.io/pod-name';

export interface Revision {
  readonly name: string;
  readonly template: PodTemplateSpec;
}

/** NaN for a pod whose name is not one of the set's. */
export function ordinalOf(set: StatefulSet, pod: Pod): number {
  const [, parent, ordinal] = /^(.*)-(0|[1-9]\d*)$/.exec(nameOf(pod)) ?? [];
  return parent === nameOf(set) ? Number(ordinal) : Number.NaN;
}

export const firstOrdinal = ({ spec }: StatefulSet): number => spec.ordinals?.start ?? 0;

export const isWanted = (set: StatefulSet, ordinal: number): boolean =>
  ordinal >= firstOrdinal(set) && ordinal < firstOrdinal(set) + (set.spec.replicas ?? 1);

export const revisionOf = ({ metadata }: Pod): string | undefined => metadata.labels?.[REVISION_LABEL];

const claimName = (set: StatefulSet, template: PersistentVolumeClaim, ordinal: number): string =>
  `${nameOf(template)}-${nameOf(set)}-${ordinal}`;

export function podAt(set: StatefulSet, ordinal: number, revision: Revision): Pod {
  const name = `${nameOf(set)}-${ordinal}`;
  const labels = {
    [NAME_LABEL]: name,
    'apps.kubernetes.io/pod-index': String(ordinal),
    [REVISION_LABEL]: revision.name,
  };
  const pod = withMetadata(podFrom(revision.template, STATEFUL_SET, set, labels), { name });
  const claimed = (set.spec.volumeClaimTemplates ?? []).map((template) => ({
    name: nameOf(template),
    persistentVolumeClaim: { claimName: claimName(set, template, ordinal) },
  }));
  const others = pod.spec.volumes?.filter((volume) => !claimed.some((each) => each.name === volume.name)) ?? [];
  return {
    ...pod,
    spec: { ...pod.spec, hostname: name, subdomain: set.spec.serviceName, volumes: [...claimed, ...others] },
  };
}

export const claimsAt = (set: StatefulSet, ordinal: number): PersistentVolumeClaim[] =>
  (set.spec.volumeClaimTemplates ?? []).map((template) => ({
    metadata: {
      name: claimName(set, template, ordinal),
      namespace: set.metadata.namespace,
      labels: { ...template.metadata.labels, ...set.spec.selector?.matchLabels },
      annotations: template.metadata.annotations,
      finalizers: template.metadata.finalizers,
    },
    spec: template.spec,
    status: {},
  }));

/** The owners that make garbage collection carry out the set's retention policy. Another controller's claim keeps its own. */
export function claimOwners(set: StatefulSet, pod: Pod, { metadata }: PersistentVolumeClaim): OwnerReference[] {
  const isOurs = ({ kind, name }: OwnerReference): boolean =>
    (kind === STATEFUL_SET.kind && name === nameOf(set)) || (kind === POD.kind && name === nameOf(pod));
  const others = metadata.ownerReferences?.filter((owner) => !isOurs(owner)) ?? [];
  if (others.some(({ controller }) => controller)) return others;
  const { whenDeleted, whenScaled } = set.spec.persistentVolumeClaimRetentionPolicy ?? {};
  if (whenScaled === 'Delete' && !isWanted(set, ordinalOf(set, pod))) return [...others, controlledBy(POD, pod)];
  return whenDeleted === 'Delete' ? [...others, controlledBy(STATEFUL_SET, set)] : others;
}
