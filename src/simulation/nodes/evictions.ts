// Deletes the pods that do not tolerate a NoExecute taint of their node, or no longer do.
import type { Node, Pod, Taint } from '#catalog/types/core.v1.ts';
import { withCondition } from '../../kind-helpers/pod-conditions.ts';
import { NODE, POD } from '../kinds.ts';
import { isDeleted, timeOf, uidOf } from '../objects.ts';
import { tolerates } from '../placement.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { nodeNames, secondsSkipped } from './simulated-node.ts';

const evictingTaints = (node: Node | undefined): Taint[] =>
  node?.spec.taints?.filter(({ effect }) => effect === 'NoExecute') ?? [];

export function evictFromTaintedNodes(cluster: Cluster): void {
  const { writer, events } = cluster.actor(
    'taint-eviction-controller',
    'system:serviceaccount:kube-system:node-controller',
  );
  const [nodes, pods] = [cluster.mirror(NODE), cluster.mirror(POD)];
  /** By a node's uid, when it was first seen with a taint that has no time of its own. */
  const taintedAt = new Map<string, number>();

  function msLeft(pod: Pod, node: Node, taint: Taint): number {
    const toleration = pod.spec.tolerations?.find((each) => tolerates(each, taint));
    if (!toleration) return 0;
    const since = Math.max(
      timeOf(taint.timeAdded) || (taintedAt.get(uidOf(node)) ?? 0),
      timeOf(pod.metadata.creationTimestamp),
    );
    return since + (Number(toleration.tolerationSeconds ?? Infinity) - secondsSkipped(node)) * 1000 - Date.now();
  }

  const loop = cluster.loop('evict a pod', async (key) => {
    const pod = pods.get(key);
    const node = nodes.get(pod?.spec.nodeName);
    if (!pod || !node || isDeleted(pod)) return;
    const leftMs = Math.min(...evictingTaints(node).map((taint) => msLeft(pod, node, taint)));
    if (leftMs > 0) return loop.after(key, leftMs);
    events.normal(POD, pod, 'TaintManagerEviction', `Marking for deletion Pod ${key}`);
    const target = {
      type: 'DisruptionTarget',
      status: 'True',
      reason: 'DeletionByTaintManager',
      message: 'Taint manager: deleting due to NoExecute taint',
    };
    await writer.setStatus(POD, pod, withCondition(pod.status, target));
    await writer.delete(POD, pod);
  });
  nodes.follow((node, previous, name) => {
    if (!node || evictingTaints(node).length === 0) return void (previous && taintedAt.delete(uidOf(previous)));
    if (!taintedAt.has(uidOf(node))) taintedAt.set(uidOf(node), Date.now());
    loop.addAll(pods.index(nodeNames).keys(name));
  });
  pods.follow((pod, _, key) => evictingTaints(nodes.get(pod?.spec.nodeName)).length > 0 && loop.add(key));
}
