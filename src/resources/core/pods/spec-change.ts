// What the three ways of changing a pod's spec share.

import type { Pod, PodSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import { deepCopy } from '../../../machinery/json/value.ts';
import { isSame } from './compare.ts';
import { proposeResize, proposesResizes } from './early-resize.ts';
import { dropGatedPodFields, dropUnusedStatusFields } from './gated-fields.ts';

export function prepareSpecChange(pod: Pod, old: Pod, env: Environment): void {
  dropGatedPodFields(pod, old, env.features);
  if (!env.features.has('GatedStatusFieldsDropped')) {
    pod.status = deepCopy(pod.status);
    dropUnusedStatusFields(pod.status, old.spec, env.features);
  }
  if (proposesResizes(env.features)) proposeResize(pod, old, env.features);
  if (env.features.has('PodGeneration') && !isSame(env, 'PodSpec', pod.spec, old.spec))
    pod.metadata.generation = Number(old.metadata.generation ?? 0) + 1;
}

/** A client that does not know the field must not remove it. */
export function keepPodResources({ spec }: Pod, old: Pod, { features }: Environment): void {
  if (features.has('PodLevelResourcesFixDefaulting')) spec.resources ??= deepCopy(old.spec.resources);
}

/** Makes `pod` the old one, but for these parts of its spec. */
export function changeOnly(pod: Pod, old: Pod, parts: Partial<PodSpec>): void {
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp } = old.metadata;
  Object.assign(pod.metadata, { labels, annotations, finalizers, ownerReferences, deletionTimestamp });
  pod.spec = deepCopy({ ...old.spec, ...parts });
  pod.status = old.status;
}
