// The pod that a DaemonSet puts on a node.
import type { DaemonSet } from '#catalog/types/apps.v1.ts';
import type { Pod, PodSpec, Toleration } from '#catalog/types/core.v1.ts';
import { DAEMON_SET } from '../../kinds.ts';
import { podFrom } from '../../pods.ts';
import { REVISION_LABEL } from '../history.ts';

const tolerating = (effect: string, ...names: string[]): Toleration[] =>
  names.map((name) => ({ key: `node.kubernetes.io/${name}`, operator: 'Exists', effect }));

/** The template's, with tolerations for the troubles of a node, since a daemon may be what mends them. */
export function daemonSpec({
  spec: {
    template: { spec },
  },
}: DaemonSet): PodSpec {
  const added = [
    ...tolerating('NoExecute', 'not-ready', 'unreachable'),
    ...tolerating('NoSchedule', 'disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'),
    ...(spec.hostNetwork ? tolerating('NoSchedule', 'network-unavailable') : []),
  ];
  const tolerations = [...(spec.tolerations ?? [])];
  for (const toleration of added) {
    const at = tolerations.findIndex(
      ({ key, operator, effect }) => key === toleration.key && operator === 'Exists' && effect === toleration.effect,
    );
    tolerations[at < 0 ? tolerations.length : at] = toleration;
  }
  return { ...spec, tolerations };
}

/** The scheduler binds it, to the one node that its affinity leaves. */
export function daemonPod(set: DaemonSet, node: string, hash: string): Pod {
  const generation = set.metadata.annotations?.['deprecated.daemonset.template.generation'];
  const labels = { [REVISION_LABEL]: hash, ...(generation && { 'pod-template-generation': generation }) };
  const spec = daemonSpec(set);
  const required = { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }] };
  const nodeAffinity = { ...spec.affinity?.nodeAffinity, requiredDuringSchedulingIgnoredDuringExecution: required };
  return {
    ...podFrom(set.spec.template, DAEMON_SET, set, labels),
    spec: { ...spec, affinity: { ...spec.affinity, nodeAffinity } },
  };
}
