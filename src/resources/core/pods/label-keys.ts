// `matchLabelKeys` names labels of the pod itself, whose values join a selector when the pod is created.
import type { Pod, PodAffinityTerm, PodSpec } from '#catalog/types/core.v1.ts';
import type { LabelSelector } from '#catalog/types/meta.v1.ts';
import { getOwn } from '../../../machinery/json/value.ts';
import type { Features } from '../../../releases/features.ts';

export function podAffinityTerms({ affinity }: PodSpec): PodAffinityTerm[] {
  if (!affinity) return [];
  return [affinity.podAffinity, affinity.podAntiAffinity].flatMap((terms) => [
    ...(terms?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(terms?.preferredDuringSchedulingIgnoredDuringExecution?.map((each) => each.podAffinityTerm) ?? []),
  ]);
}

export const mergesSpreadKeys = (features: Features): boolean =>
  features.has('MatchLabelKeysInPodTopologySpread') && features.has('MatchLabelKeysInPodTopologySpreadSelectorMerge');

export function mergeLabelKeys({ metadata, spec }: Pod, features: Features): void {
  function merge(selector: LabelSelector | undefined, keys: readonly string[] | undefined, operator: string): void {
    for (const key of keys ?? []) {
      const value = getOwn(metadata.labels, key);
      if (!selector || value === undefined) continue;
      selector.matchExpressions ??= [];
      selector.matchExpressions.push({ key, operator, values: [value] });
    }
  }

  for (const { labelSelector, matchLabelKeys, mismatchLabelKeys } of podAffinityTerms(spec)) {
    merge(labelSelector, matchLabelKeys, 'In');
    merge(labelSelector, mismatchLabelKeys, 'NotIn');
  }
  for (const { labelSelector, matchLabelKeys } of spec.topologySpreadConstraints ?? []) {
    if (mergesSpreadKeys(features)) merge(labelSelector, matchLabelKeys, 'In');
  }
}
