// Removes the pods that no kubelet will: those of a deleted node, and deleted ones that have no node or one out of service.
import type { Pod } from '#catalog/types/core.v1.ts';
import { hasFinished, withCondition } from '../../kind-helpers/pod-conditions.ts';
import { isTrue } from '../conditions.ts';
import { NODE, POD } from '../kinds.ts';
import { isDeleted, timeOf } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { nodeNames } from './simulated-node.ts';

/** A pod may be made before the node that it names. */
const PATIENCE_MS = 40_000;

export function removeAbandonedPods(cluster: Cluster): void {
  const { writer } = cluster.actor('pod-garbage-collector');
  const [nodes, pods] = [cluster.mirror(NODE), cluster.mirror(POD)];
  const lacksNode = ({ spec }: Pod): boolean => spec.nodeName !== undefined && !nodes.get(spec.nodeName);
  function isAbandoned(pod: Pod | undefined): pod is Pod {
    if (!pod || !isDeleted(pod)) return pod !== undefined && lacksNode(pod);
    const node = nodes.get(pod.spec.nodeName);
    return (
      !node ||
      (!isTrue(node.status, 'Ready') &&
        (node.spec.taints ?? []).some(({ key }) => key === 'node.kubernetes.io/out-of-service'))
    );
  }

  const loop = cluster.loop('remove an abandoned pod', async (key) => {
    const pod = pods.get(key);
    if (!isAbandoned(pod)) return;
    const hadNode = pod.status.startTime || isTrue(pod.status, 'PodScheduled');
    const leftMs = hadNode || isDeleted(pod) ? 0 : timeOf(pod.metadata.creationTimestamp) + PATIENCE_MS - Date.now();
    if (leftMs > 0) return loop.after(key, leftMs);
    const target = {
      type: 'DisruptionTarget',
      status: 'True',
      reason: 'DeletionByPodGC',
      message: 'PodGC: node no longer exists',
    };
    if (!hasFinished(pod.status))
      await writer.setStatus(POD, pod, {
        ...(lacksNode(pod) ? withCondition(pod.status, target) : pod.status),
        phase: 'Failed',
      });
    if (pod.metadata.deletionGracePeriodSeconds !== 0) await writer.delete(POD, pod, { gracePeriodSeconds: 0 });
  });
  pods.follow((pod, _, key) => isAbandoned(pod) && loop.add(key));
  nodes.follow(
    (node, _, name) => (node && isTrue(node.status, 'Ready')) || loop.addAll(pods.index(nodeNames).keys(name)),
  );
}
