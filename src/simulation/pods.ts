// What controllers ask about a pod.
import type { Pod, PodTemplateSpec } from '#catalog/types/core.v1.ts';
import { hasFinished } from '../kind-helpers/pod-conditions.ts';
import type { KubeObject } from '../machinery/object.ts';
import { conditionOf, isTrue } from './conditions.ts';
import type { Kind } from './kinds.ts';
import { controlledBy, isDeleted, nameOf, timeOf } from './objects.ts';

export const isReady = ({ status }: Pod): boolean => isTrue(status, 'Ready');
export const isActive = (pod: Pod): boolean => !hasFinished(pod.status) && !isDeleted(pod);
export const isTerminating = (pod: Pod): boolean => !hasFinished(pod.status) && isDeleted(pod);

export const readySince = (pod: Pod): number =>
  isReady(pod) ? timeOf(conditionOf(pod.status, 'Ready')?.lastTransitionTime) : 0;

/** Says which pods have been ready for long enough, as of one moment, and when the next will have been. */
export class Availability {
  /** Until the first of the pods that were asked about becomes available. */
  nextInMs = Infinity;
  private readonly now = Date.now();

  constructor(private readonly minReadySeconds = 0) {}

  readonly has = (pod: Pod): boolean => {
    if (!isReady(pod)) return false;
    const leftMs = this.minReadySeconds && readySince(pod) + this.minReadySeconds * 1000 - this.now;
    if (leftMs > 0) this.nextInMs = Math.min(this.nextInMs, leftMs);
    return leftMs <= 0;
  };
}

export function podFrom(
  { metadata, spec }: PodTemplateSpec,
  kind: Kind,
  owner: KubeObject,
  moreLabels?: Record<string, string>,
): Pod {
  const { labels, annotations, finalizers } = metadata;
  return {
    metadata: {
      generateName: `${nameOf(owner)}-`,
      namespace: owner.metadata.namespace,
      labels: { ...labels, ...moreLabels },
      annotations,
      finalizers,
      ownerReferences: [controlledBy(kind, owner)],
    },
    spec,
    status: {},
  };
}
