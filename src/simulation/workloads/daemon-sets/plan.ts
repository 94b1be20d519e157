// What a DaemonSet does next, and its status. This writes nothing.
import type { DaemonSet, DaemonSetStatus } from '#catalog/types/apps.v1.ts';
import type { Node, Pod } from '#catalog/types/core.v1.ts';
import { hasFinished } from '../../../kind-helpers/pod-conditions.ts';
import { byAge, countOf, groupBy, isDeleted, nameOf, scaled } from '../../objects.ts';
import { namedNode, untoleratedTaint, wantsNode } from '../../placement.ts';
import { isReady } from '../../pods.ts';
import { REVISION_LABEL } from '../history.ts';
import { daemonSpec } from './daemon-pod.ts';

/** A DaemonSet on one node. */
interface Site {
  readonly node: string;
  readonly shouldRun: boolean;
  /** A taint can keep a new pod off, and yet leave one that is there. */
  readonly mayStay: boolean;
  /** The oldest first, without those that are being deleted. */
  readonly pods: readonly Pod[];
  readonly hasLeavingPod: boolean;
}

export interface Survey {
  readonly set: DaemonSet;
  readonly sites: readonly Site[];
  /** Pods that wait for a node that has gone. */
  readonly stranded: readonly Pod[];
  isLatest(pod: Pod): boolean;
  isAvailable(pod: Pod): boolean;
}

export interface Plan {
  /** The names of nodes. */
  readonly create: string[];
  readonly remove: Pod[];
}

export const nodeOf = ({ spec }: Pod): string => spec.nodeName ?? namedNode(spec) ?? '';

export function survey(
  set: DaemonSet,
  nodes: Iterable<Node>,
  pods: readonly Pod[],
  hash: string,
  isAvailable: Survey['isAvailable'],
): Survey {
  const spec = daemonSpec(set);
  const byNode = groupBy(pods, nodeOf);
  const sites = Array.from(nodes, (node): Site => {
    const name = nameOf(node);
    const all = byNode.get(name) ?? [];
    byNode.delete(name);
    const suits = (spec.nodeName ?? name) === name && wantsNode(spec, node);
    return {
      node: name,
      shouldRun: suits && !untoleratedTaint(spec, node),
      mayStay: suits && !untoleratedTaint(spec, node, ['NoExecute']),
      pods: all.filter((pod) => !isDeleted(pod)).sort(byAge),
      hasLeavingPod: all.some(isDeleted),
    };
  });
  const stranded = [...byNode.values()].flat().filter((pod) => !pod.spec.nodeName && !isDeleted(pod));
  return { set, sites, stranded, isAvailable, isLatest: ({ metadata }) => metadata.labels?.[REVISION_LABEL] === hash };
}

function limitsOf({ set, sites }: Survey): { maxSurge: number; maxUnavailable: number } {
  const desired = countOf(sites, ({ shouldRun }) => shouldRun);
  const { rollingUpdate } = set.spec.updateStrategy;
  return {
    maxSurge: scaled(rollingUpdate?.maxSurge, desired, Math.ceil),
    maxUnavailable: scaled(rollingUpdate?.maxUnavailable, desired, Math.ceil) || 1,
  };
}

/** One pod on each node that should have one, or two while a surge replaces it. */
function placement(found: Survey, surges: boolean): Plan {
  const { sites, stranded, isLatest, isAvailable } = found;
  const plan: Plan = { create: [], remove: [...stranded] };
  for (const { node, shouldRun, mayStay, pods, hasLeavingPod } of sites) {
    if (shouldRun && pods.length === 0 && !hasLeavingPod) plan.create.push(node);
    const running = mayStay ? pods.filter(({ status }) => !hasFinished(status)) : [];
    const [fresh, old] = [running.find(isLatest), running.find((pod) => !isLatest(pod))];
    const kept = surges
      ? [fresh, old && fresh && (isAvailable(fresh) || !isReady(old)) ? undefined : old]
      : [running[0]];
    plan.remove.push(...pods.filter((pod) => !kept.includes(pod)));
  }
  return plan;
}

export function planFor(found: Survey): Plan {
  const { set, sites, isLatest, isAvailable } = found;
  const { maxSurge, maxUnavailable } = limitsOf(found);
  const plan = placement(found, maxSurge > 0);
  if (plan.create.length + plan.remove.length > 0 || set.spec.updateStrategy.type !== 'RollingUpdate') return plan;

  const outdated = sites.flatMap(({ pods: [pod, another], shouldRun }) =>
    pod && !another && !isLatest(pod) && (shouldRun || !maxSurge) ? [pod] : [],
  );
  // To replace a pod that is not available costs nothing.
  const [broken, working] = [outdated.filter((pod) => !isAvailable(pod)), outdated.filter(isAvailable)];
  if (maxSurge > 0) {
    const room = maxSurge - countOf(sites, ({ pods }) => pods.length > 1);
    return { create: [...broken, ...working.slice(0, Math.max(room, 0))].map(nodeOf), remove: [] };
  }
  const room = maxUnavailable - countOf(sites, ({ pods: [pod], shouldRun }) => (pod ? !isAvailable(pod) : shouldRun));
  return { create: [], remove: [...broken, ...working.slice(0, Math.max(room, 0))] };
}

export function statusOf({ set, sites, isLatest, isAvailable }: Survey): DaemonSetStatus {
  const desired = sites.filter(({ shouldRun }) => shouldRun);
  const pods = desired.flatMap((site) => site.pods[0] ?? []);
  const available = countOf(pods, isAvailable);
  return {
    ...set.status,
    observedGeneration: set.metadata.generation,
    desiredNumberScheduled: desired.length,
    currentNumberScheduled: pods.length,
    numberMisscheduled: countOf(sites, (site) => !site.shouldRun && site.pods.length > 0),
    numberReady: countOf(pods, isReady),
    updatedNumberScheduled: countOf(pods, isLatest),
    numberAvailable: available,
    numberUnavailable: desired.length - available,
  };
}
