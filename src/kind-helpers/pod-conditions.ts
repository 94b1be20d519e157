import type { PodCondition, PodStatus } from '#catalog/types/core.v1.ts';
import { now } from '../machinery/time.ts';

export const hasCondition = ({ conditions }: PodStatus, type: string): boolean =>
  conditions?.find((condition) => condition.type === type)?.status === 'True';

export const hasFinished = ({ phase }: PodStatus): boolean => phase === 'Succeeded' || phase === 'Failed';

/** A copy of `status` with this condition. Its time of transition moves only if its status does. */
export function withCondition(
  status: PodStatus,
  change: Omit<PodCondition, 'lastProbeTime' | 'lastTransitionTime'>,
): PodStatus {
  const conditions = [...(status.conditions ?? [])];
  const index = conditions.findIndex(({ type }) => type === change.type);
  const old = conditions[index];
  const lastTransitionTime = old?.status === change.status ? old.lastTransitionTime : now();
  conditions[old ? index : conditions.length] = { ...change, lastProbeTime: null, lastTransitionTime };
  return { ...status, conditions };
}
