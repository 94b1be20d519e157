import type { Job, PodFailurePolicyRule } from '#catalog/types/batch.v1.ts';
import type { Pod } from '#catalog/types/core.v1.ts';
import { keyFor } from '../objects.ts';

/** What makes the rule apply to the pod, if anything does. */
function matchOf({ onExitCodes, onPodConditions }: PodFailurePolicyRule, pod: Pod): string | undefined {
  const { conditions, containerStatuses = [], initContainerStatuses = [] } = pod.status;
  const condition = conditions?.find(({ type, status }) =>
    onPodConditions?.some((each) => each.type === type && each.status === status),
  );
  if (condition) return `Pod ${keyFor(pod)} has condition ${condition.type}`;
  if (!onExitCodes) return undefined;
  for (const { name, state } of [...containerStatuses, ...initContainerStatuses]) {
    const code = state.terminated?.exitCode;
    if (!code || (onExitCodes.containerName ?? name) !== name) continue;
    if (Boolean(onExitCodes.values?.includes(code)) === (onExitCodes.operator === 'In'))
      return `Container ${name} for pod ${keyFor(pod)} failed with exit code ${code}`;
  }
  return undefined;
}

/** What a Job's `podFailurePolicy` says to do about a pod that has failed. */
export function verdictOn({ spec }: Job, pod: Pod): { action: string; message?: string } {
  for (const [index, rule] of (spec.podFailurePolicy?.rules ?? []).entries()) {
    const match = matchOf(rule, pod);
    if (match) return { action: rule.action, message: `${match} matching ${rule.action} rule at index ${index}` };
  }
  return { action: 'Count' };
}
