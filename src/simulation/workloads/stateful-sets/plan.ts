// What a StatefulSet does next. This writes nothing.
import type { StatefulSet } from '#catalog/types/apps.v1.ts';
import type { Pod } from '#catalog/types/core.v1.ts';
import { hasFinished } from '../../../kind-helpers/pod-conditions.ts';
import { countOf, isDeleted, scaled } from '../../objects.ts';
import { MAX_AT_ONCE } from '../pod-control.ts';
import { firstOrdinal, isWanted, ordinalOf, revisionOf } from './members.ts';

export interface Plan {
  /** Ordinals. */
  readonly create: number[];
  readonly remove: Pod[];
  /** The pods that the order has come to, whose claims are to follow the retention policy. */
  readonly reached: Pod[];
}

export function planFor(
  set: StatefulSet,
  pods: readonly Pod[],
  latest: string,
  isAvailable: (pod: Pod) => boolean,
): Plan {
  const { replicas = 1, podManagementPolicy, updateStrategy } = set.spec;
  const isOrdered = podManagementPolicy !== 'Parallel';
  const isHealthy = (pod: Pod): boolean => pod.status.phase === 'Running' && isAvailable(pod) && !isDeleted(pod);
  const byOrdinal = new Map(pods.map((pod) => [ordinalOf(set, pod), pod]));
  const plan: Plan = { create: [], remove: [], reached: [] };

  for (let ordinal = firstOrdinal(set); isWanted(set, ordinal) && plan.create.length < MAX_AT_ONCE; ordinal++) {
    const pod = byOrdinal.get(ordinal);
    if (!pod) plan.create.push(ordinal);
    else if (hasFinished(pod.status) && !isDeleted(pod)) plan.remove.push(pod);
    if (isOrdered && !(pod && isHealthy(pod))) return plan;
    if (pod) plan.reached.push(pod);
  }
  const wanted = [...plan.reached];

  const surplus = [...byOrdinal]
    .filter(([ordinal]) => !isWanted(set, ordinal))
    .sort(([a], [b]) => b - a)
    .map(([, pod]) => pod);
  plan.reached.push(...surplus);
  const [last] = surplus;
  if (isOrdered && last) {
    // One that is unhealthy may go only if no lower one is.
    const mayGo = !isDeleted(last) && (isHealthy(last) || surplus.findLast((pod) => !isHealthy(pod)) === last);
    return { ...plan, remove: mayGo ? [last] : [] };
  }
  plan.remove.push(...surplus.filter((pod) => !isDeleted(pod)));
  if (updateStrategy.type === 'OnDelete' || plan.create.length + plan.remove.length > 0) return plan;

  const { partition = 0, maxUnavailable } = updateStrategy.rollingUpdate ?? {};
  const updatable = wanted.slice(partition).reverse();
  const isOutdated = (pod: Pod): boolean => revisionOf(pod) !== latest && !isDeleted(pod);
  if (maxUnavailable === undefined) {
    const next = updatable.find((pod) => isOutdated(pod) || !isHealthy(pod));
    return { ...plan, remove: next && isOutdated(next) ? [next] : [] };
  }
  const allowed = Math.max(scaled(maxUnavailable, replicas, Math.floor), 1) - countOf(wanted, (pod) => !isHealthy(pod));
  return { ...plan, remove: updatable.filter(isOutdated).slice(0, Math.max(allowed, 0)) };
}
