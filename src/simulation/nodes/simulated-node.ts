// What makes a Node a simulated one, and what such a node says about itself.
import type { Node, NodeCondition, NodeStatus, Pod } from '#catalog/types/core.v1.ts';
import { now } from '../../machinery/time.ts';
import { conditionOf, setCondition } from '../conditions.ts';
import { nameOf, uidOf } from '../objects.ts';
import { ZONE_LABEL } from '../placement.ts';

/** A label. Any Node that has it with the value `true` gets a simulated kubelet. */
export const SIMULATED = 'keelson.test/simulated';
/** An annotation, which stops the node's kubelet. Its value is the seconds of that which are to count as past. */
export const DOWN = 'keelson.test/down';
/** An annotation on the nodes that a start has made. */
export const NUMBER = 'keelson.test/number';

const CAPACITY = { cpu: '32', memory: '256Gi', 'ephemeral-storage': '1Ti', pods: '110' };
const ZONES = ['zone-a', 'zone-b', 'zone-c'];

const HEALTHY = [
  ['MemoryPressure', 'False', 'KubeletHasSufficientMemory', 'kubelet has sufficient memory available'],
  ['DiskPressure', 'False', 'KubeletHasNoDiskPressure', 'kubelet has no disk pressure'],
  ['PIDPressure', 'False', 'KubeletHasSufficientPID', 'kubelet has sufficient PID available'],
  ['Ready', 'True', 'KubeletReady', 'kubelet is posting ready status'],
] as const;

export const isSimulated = (node: Node | undefined): node is Node => node?.metadata.labels?.[SIMULATED] === 'true';
export const isDown = ({ metadata }: Node): boolean => metadata.annotations?.[DOWN] !== undefined;
export const secondsSkipped = ({ metadata }: Node): number => Math.max(Number(metadata.annotations?.[DOWN]) || 0, 0);
export const addressOf = ({ status }: Node): string | undefined =>
  status.addresses?.find(({ type }) => type === 'InternalIP')?.address;

/** For an index of pods. */
export const nodeNames = ({ spec }: Pod): string[] => (spec.nodeName ? [spec.nodeName] : []);

export const usualLabels = (name: string): Record<string, string> => ({
  'kubernetes.io/arch': 'amd64',
  'kubernetes.io/hostname': name.slice(0, 63).replace(/[.-]+$/, ''),
  'kubernetes.io/os': 'linux',
});

export function numberedNode(number: number): Node {
  const name = `node-${number}`;
  const labels = {
    ...usualLabels(name),
    [SIMULATED]: 'true',
    'topology.kubernetes.io/region': 'region-1',
    [ZONE_LABEL]: ZONES[(number - 1) % ZONES.length] ?? '',
  };
  return { metadata: { name, labels, annotations: { [NUMBER]: String(number) } }, spec: {}, status: {} as NodeStatus };
}

/** What a test has set is kept: a capacity, or pressure. Readiness is the kubelet's own. */
export function reportedStatus(node: Node, address: string, version: string): NodeStatus {
  const { status } = node;
  let { conditions } = status;
  for (const [type, healthy, reason, message] of HEALTHY) {
    const had = conditionOf(status, type)?.status;
    const condition: NodeCondition = {
      type,
      status: healthy,
      lastHeartbeatTime: now(),
      lastTransitionTime: now(),
      reason,
      message,
    };
    if (had !== healthy && (type === 'Ready' || had !== 'True')) conditions = setCondition(conditions, condition);
  }
  const capacity = { ...CAPACITY, ...status.capacity };
  const id = uidOf(node) || nameOf(node);
  return {
    ...status,
    capacity,
    allocatable: { ...capacity, ...status.allocatable },
    conditions,
    addresses: addressOf(node)
      ? status.addresses
      : [
          { type: 'InternalIP', address },
          { type: 'Hostname', address: nameOf(node) },
        ],
    daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
    nodeInfo: status.nodeInfo?.kubeletVersion
      ? status.nodeInfo
      : {
          ...{ machineID: id, systemUUID: id, bootID: id, kernelVersion: 'simulated', osImage: 'keelson' },
          ...{ containerRuntimeVersion: 'simulated://1', kubeletVersion: version, kubeProxyVersion: '' },
          ...{ operatingSystem: 'linux', architecture: 'amd64' },
        },
  };
}
