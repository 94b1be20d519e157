// Whether a node suits a pod, as the scheduler, DaemonSets and volumes all ask.
import type {
  Node,
  NodeSelector,
  NodeSelectorRequirement,
  NodeSelectorTerm,
  PodSpec,
  Taint,
  Toleration,
} from '#catalog/types/core.v1.ts';
import { getOwn } from '../machinery/json/value.ts';
import { type Labels, satisfiesAll } from '../machinery/selectors/labels.ts';
import { nameOf } from './objects.ts';

export const ZONE_LABEL = 'topology.kubernetes.io/zone';

export const tolerates = ({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean =>
  (!effect || effect === taint.effect) &&
  (!key || key === taint.key) &&
  (operator === 'Exists' || value === (taint.value ?? ''));

export const untoleratedTaint = (
  { tolerations }: PodSpec,
  { spec }: Node,
  effects: readonly string[] = ['NoSchedule', 'NoExecute'],
): Taint | undefined =>
  spec.taints?.find((taint) => effects.includes(taint.effect) && !tolerations?.some((each) => tolerates(each, taint)));

const meetsAll = (requirements: readonly NodeSelectorRequirement[], labels: Labels | undefined): boolean =>
  satisfiesAll(
    requirements.map(({ key, operator, values }) => ({ key, operator, values: new Set(values) })),
    labels,
  );

export const matchesTerm = ({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm, node: Node): boolean =>
  matchExpressions.length + matchFields.length > 0 &&
  meetsAll(matchExpressions, node.metadata.labels) &&
  meetsAll(matchFields, { 'metadata.name': nameOf(node) });

/** No selector selects every node. */
export const selectsNode = (selector: NodeSelector | undefined, node: Node): boolean =>
  !selector || (selector.nodeSelectorTerms ?? []).some((term) => matchesTerm(term, node));

export const requiredNodes = ({ affinity }: PodSpec): NodeSelector | undefined =>
  affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;

export function wantsNode(spec: PodSpec, node: Node): boolean {
  for (const key in spec.nodeSelector) if (getOwn(node.metadata.labels, key) !== spec.nodeSelector[key]) return false;
  return selectsNode(requiredNodes(spec), node);
}

/** The one node that a pod's affinity names, as that of a DaemonSet's pod does. */
export function namedNode(spec: PodSpec): string | undefined {
  const [term, another] = requiredNodes(spec)?.nodeSelectorTerms ?? [];
  const names = term?.matchFields?.find(({ operator }) => operator === 'In')?.values;
  return !another && names?.length === 1 ? names[0] : undefined;
}
