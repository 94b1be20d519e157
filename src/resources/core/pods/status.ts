import type { Pod, PodStatus } from '#catalog/types/core.v1.ts';
import type { Int64 } from '../../../machinery/json/value.ts';
import { ipWarnings } from '../../../machinery/validation/ip.ts';
import type { Rules } from '../../../registry/definition.ts';
import { dropGatedStatusFields } from './gated-fields.ts';
import { checkPodStatus } from './validation/status.ts';
import { checkAnnotationUpdate } from './validation/update.ts';

/** A client that does not know these fields must not erase them. Conditions of one type pair up in order. */
function keepObservedGenerations(status: PodStatus, old: PodStatus): void {
  status.observedGeneration ??= old.observedGeneration;
  const byType = new Map<string, (Int64 | undefined)[]>();
  for (const { type, observedGeneration } of old.conditions?.toReversed() ?? []) {
    if (!byType.get(type)?.push(observedGeneration)) byType.set(type, [observedGeneration]);
  }
  for (const condition of status.conditions ?? []) {
    const observed = byType.get(condition.type)?.pop();
    condition.observedGeneration ??= observed;
  }
}

export const status: Rules<Pod, Pod> = {
  ignored: [['spec'], ['metadata', 'deletionTimestamp'], ['metadata', 'ownerReferences']],
  prepare(pod, old, { env }) {
    // Old kubelets damage the owners, and drop the class of a pod that they refuse.
    pod.metadata.ownerReferences = old.metadata.ownerReferences;
    pod.metadata.deletionTimestamp = undefined;
    if (env.features.has('ImmutablePodQosClass')) pod.status.qosClass ??= old.status.qosClass;
    if (env.features.has('ClaimStatusesKept')) {
      // An old kubelet leaves out what it does not know.
      pod.status.resourceClaimStatuses ??= old.status.resourceClaimStatuses;
      pod.status.extendedResourceClaimStatus ??= old.status.extendedResourceClaimStatus;
    }
    if (!env.features.has('GatedStatusFieldsDropped')) return;
    keepObservedGenerations(pod.status, old.status);
    dropGatedStatusFields(pod.status, old.status, env.features);
  },
  validate(pod, check, old, { env }) {
    checkAnnotationUpdate(pod, check, old, env);
    checkPodStatus(pod, check.at('status'), old.status, env);
  },
  warnings: (pod) =>
    (['podIPs', 'hostIPs'] as const).flatMap(
      (list) => pod.status[list]?.flatMap(({ ip }, index) => ipWarnings(`status.${list}[${index}].ip`, ip)) ?? [],
    ),
};
