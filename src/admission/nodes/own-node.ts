// A node must not draw to itself, by labels or taints, the pods whose Secrets it would then be given.
import type { Node } from '#catalog/types/core.v1.ts';
import { stableNodeLabel } from '../../kind-helpers/node-labels.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { deepEqual, getOwn } from '../../machinery/json/value.ts';
import type { Restriction } from './restriction.ts';

const KUBELET_LABELS = [
  'kubernetes.io/arch',
  'kubernetes.io/hostname',
  'kubernetes.io/os',
  'topology.kubernetes.io/region',
  'topology.kubernetes.io/zone',
];

function isReserved(label: string): boolean {
  const key = stableNodeLabel(label);
  const domain = `.${key.slice(0, Math.max(key.indexOf('/'), 0))}`;
  const isIn = (...parents: string[]): boolean => parents.some((parent) => domain.endsWith(`.${parent}`));
  return (
    isIn('kubernetes.io', 'k8s.io') &&
    !isIn('kubelet.kubernetes.io', 'node.kubernetes.io') &&
    !KUBELET_LABELS.includes(key)
  );
}

function reservedChanges(now: Record<string, string> = {}, before: Record<string, string> = {}): string {
  const keys = new Set([...Object.keys(now), ...Object.keys(before)]);
  return [...keys]
    .filter((key) => getOwn(now, key) !== getOwn(before, key) && isReserved(key))
    .sort()
    .join(', ');
}

export const ownNode: Restriction<Node> = ({ name, object, old }, node) => {
  const mayNot = `node ${quote(node)} is not allowed to`;
  if (name !== node) return `${mayNot} modify node ${quote(name)}`;
  if (!object) return undefined;
  const { configSource, taints = [] } = object.spec;
  const labels = reservedChanges(object.metadata.labels, old?.metadata.labels);
  if (!old) {
    if (configSource) return `${mayNot} create pods with a non-nil configSource`;
    return labels ? `${mayNot} set the following labels: ${labels}` : undefined;
  }
  if (configSource && !deepEqual(configSource, old.spec.configSource ?? null))
    return `${mayNot} update configSource to a new non-nil configSource`;
  if (!deepEqual(taints, old.spec.taints ?? [])) return `${mayNot} modify taints`;
  // With an owner that does not exist, the garbage collector would delete it, and it could register anew.
  if (!deepEqual(object.metadata.ownerReferences ?? [], old.metadata.ownerReferences ?? []))
    return `${mayNot} modify ownerReferences`;
  return labels ? `is not allowed to modify labels: ${labels}` : undefined;
};
