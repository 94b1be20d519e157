// Notices a node that is down, keeps each node's taints in step with its conditions, and marks its pods as not ready.
import type { Node, NodeCondition, Taint } from '#catalog/types/core.v1.ts';
import { withCondition } from '../../kind-helpers/pod-conditions.ts';
import { now } from '../../machinery/time.ts';
import { conditionOf, isTrue } from '../conditions.ts';
import { NODE, POD } from '../kinds.ts';
import { isReady } from '../pods.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { inBatches, saysTheSame } from '../runtime/writer.ts';
import { isDown, isSimulated, nodeNames } from './simulated-node.ts';

const PREFIX = 'node.kubernetes.io/';
const TROUBLES = {
  MemoryPressure: 'memory-pressure',
  DiskPressure: 'disk-pressure',
  PIDPressure: 'pid-pressure',
  NetworkUnavailable: 'network-unavailable',
};

const unknown = (condition: NodeCondition): NodeCondition =>
  condition.status === 'Unknown' || condition.type === 'NetworkUnavailable'
    ? condition
    : {
        ...condition,
        status: 'Unknown',
        reason: 'NodeStatusUnknown',
        message: 'Kubelet stopped posting node status.',
        lastTransitionTime: now(),
      };

function taintsOf({ spec, status }: Node): Taint[] {
  const ready = conditionOf(status, 'Ready')?.status;
  const managed: [name: string, effect: string, applies: boolean | undefined][] = [
    ...['NoSchedule', 'NoExecute'].flatMap((effect): typeof managed => [
      ['not-ready', effect, ready === 'False'],
      ['unreachable', effect, ready === 'Unknown'],
    ]),
    ['unschedulable', 'NoSchedule', spec.unschedulable],
    ...Object.entries(TROUBLES).map(([type, name]): (typeof managed)[number] => [
      name,
      'NoSchedule',
      isTrue(status, type),
    ]),
  ];
  let taints = spec.taints ?? [];
  for (const [name, effect, applies] of managed) {
    const isIt = (taint: Taint): boolean => taint.key === PREFIX + name && taint.effect === effect;
    if (!applies) taints = taints.filter((taint) => !isIt(taint));
    else if (!taints.some(isIt)) taints = [...taints, { key: PREFIX + name, effect, timeAdded: now() }];
  }
  return taints;
}

export function watchNodes(cluster: Cluster): void {
  const { writer, events } = cluster.actor('node-controller');
  cluster.loopOver(NODE, async (stored, name) => {
    if (!conditionOf(stored.status, 'Ready')) return;
    let node = stored;
    if (isSimulated(node) && isDown(node)) {
      if (isTrue(node.status, 'Ready'))
        events.normal(NODE, node, 'NodeNotReady', `Node ${name} status is now: NodeNotReady`);
      node = await writer.setStatus(NODE, node, { ...node.status, conditions: node.status.conditions?.map(unknown) });
    }
    const taints = taintsOf(node);
    if (!saysTheSame(taints, node.spec.taints)) await writer.update(NODE, { ...node, spec: { ...node.spec, taints } });
    if (conditionOf(node.status, 'Ready')?.status !== 'Unknown') return;
    await inBatches(cluster.mirror(POD).index(nodeNames).get(name).filter(isReady), (pod) =>
      writer.setStatus(POD, pod, withCondition(pod.status, { type: 'Ready', status: 'False' })),
    );
  });
}
