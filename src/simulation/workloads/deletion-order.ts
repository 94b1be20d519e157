import type { Pod } from '#catalog/types/core.v1.ts';
import { groupBy, timeOf } from '../objects.ts';
import { isReady, readySince } from '../pods.ts';

const PHASES = ['Pending', 'Unknown', 'Running'];
const COST = 'controller.kubernetes.io/pod-deletion-cost';

/** The pods in the order in which they are least missed. Of equals, those go first whose node has most of `related`. */
export function inDeletionOrder(pods: readonly Pod[], related: readonly Pod[] = []): Pod[] {
  const byNode = groupBy(related, ({ spec }) => spec.nodeName);
  const ranksOf = (pod: Pod): number[] => [
    Number(Boolean(pod.spec.nodeName)),
    PHASES.indexOf(pod.status.phase ?? ''),
    Number(isReady(pod)),
    Number(pod.metadata.annotations?.[COST]) || 0,
    -(byNode.get(pod.spec.nodeName)?.length ?? 0),
    -readySince(pod),
    -Math.max(0, ...(pod.status.containerStatuses ?? []).map(({ restartCount }) => restartCount)),
    -timeOf(pod.metadata.creationTimestamp),
  ];
  return pods
    .map((pod) => ({ pod, ranks: ranksOf(pod) }))
    .sort((a, b) => a.ranks.reduce((order, rank, index) => order || rank - (b.ranks[index] ?? 0), 0))
    .map(({ pod }) => pod);
}
