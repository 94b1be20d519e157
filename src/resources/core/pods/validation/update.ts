// Once a pod exists, almost all of its spec is fixed.

import type { Container, NodeSelectorTerm, Pod, PodSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import { computeQosClass, qosClassOf } from '../../../../kind-helpers/pod-qos.ts';
import { deepEqual, getOwn } from '../../../../machinery/json/value.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { isSame, specDifference, withSizeOf } from '../compare.ts';
import { resizesByUpdate } from '../early-resize.ts';
import { checkAnnotationChanges, checkPodAnnotations } from './annotations.ts';
import { checkImageIsTrimmed } from './containers.ts';
import { MAX_INT32, shown } from './formats.ts';
import { checkPod } from './pod.ts';
import { checkTolerations, takesNumericTolerations, tolerationIdentity } from './tolerations.ts';

const CHANGEABLE = [
  '`spec.containers[*].image`',
  '`spec.initContainers[*].image`',
  '`spec.activeDeadlineSeconds`',
  '`spec.tolerations` (only additions to existing tolerations)',
  '`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)',
];

export function checkAnnotationUpdate(pod: Pod, check: Check, old: Pod, env: Environment): void {
  checkAnnotationChanges(pod, old, check.at('metadata.annotations'));
  checkPodAnnotations(pod, check.at('metadata.annotations'), old, env);
}

export function checkPodUpdate(pod: Pod, check: Check, old: Pod, env: Environment): void {
  checkPod(pod, check, old, env);
  checkAnnotationUpdate(pod, check, old, env);
  const [spec, before, at] = [pod.spec, old.spec, check.at('spec')];
  const canCompare =
    checkImages(spec.containers, before.containers, at.at('containers')) &&
    checkImages(spec.initContainers, before.initContainers, at.at('initContainers')) &&
    checkDeadline(spec, before, at.at('activeDeadlineSeconds'));
  if (!canCompare) return;
  checkTolerationsKept(spec, before, at.at('tolerations'), env);
  checkNoGateAdded(spec, before, at.at('schedulingGates'));
  if (isSame(env, 'PodSpec', spec, before)) return;
  if (!env.features.has('ImmutablePodQosClass') && qosClassOf(old) !== computeQosClass(spec))
    check.at('metadata').invalid(pod.status.qosClass ?? '', 'Pod QoS is immutable');

  const rest: PodSpec = {
    ...spec,
    containers: withImagesOf(before.containers, spec.containers) ?? null,
    initContainers: withImagesOf(before.initContainers, spec.initContainers),
    activeDeadlineSeconds: before.activeDeadlineSeconds,
    schedulingGates: before.schedulingGates,
    tolerations: before.tolerations,
  };
  const isResizable = resizesByUpdate(env.features);
  if (isResizable)
    rest.containers = rest.containers?.map((each, index) => withSizeOf(before.containers?.[index], each)) ?? null;
  const changeable = isResizable ? [...CHANGEABLE, '`spec.containers[*].resources` (for CPU/memory only)'] : CHANGEABLE;
  // A pod that is still held back may narrow its choice of nodes.
  if (before.schedulingGates) {
    checkNarrowed(spec, before, at, env);
    rest.nodeSelector = before.nodeSelector;
    if (!deepEqual(spec.affinity?.nodeAffinity, before.affinity?.nodeAffinity)) {
      const { podAffinity, podAntiAffinity } = spec.affinity ?? {};
      const hasAny = before.affinity ?? podAffinity ?? podAntiAffinity;
      rest.affinity = hasAny && { nodeAffinity: before.affinity?.nodeAffinity, podAffinity, podAntiAffinity };
    }
  }
  if (!isSame(env, 'PodSpec', rest, before))
    at.forbidden(
      `pod updates may not change fields other than ${changeable.join(',')}\n${specDifference(env, before, rest)}`,
    );
}

type Containers = Container[] | null | undefined;

const withImagesOf = (old: Containers, containers: Containers): Container[] | undefined =>
  containers?.map((container, index) => ({ ...container, image: old?.[index]?.image }));

function checkImages(containers: Containers, old: Containers, check: Check): boolean {
  if (containers?.length !== old?.length) {
    check.forbidden('pod updates may not add or remove containers');
    return false;
  }
  check.each(containers, (container, at) => {
    at.at('image').present(container.image);
    checkImageIsTrimmed(container, at);
  });
  return true;
}

function checkDeadline(
  { activeDeadlineSeconds: seconds }: PodSpec,
  { activeDeadlineSeconds: old }: PodSpec,
  check: Check,
): boolean {
  if (seconds === undefined) {
    check.holds(old === undefined, null, 'must not update from a positive integer to nil value');
    return true;
  }
  return (
    check.between(seconds, 0, MAX_INT32) &&
    check.holds(seconds <= (old ?? seconds), seconds, 'must be less than or equal to previous value')
  );
}

function checkTolerationsKept({ tolerations = [] }: PodSpec, old: PodSpec, check: Check, env: Environment): void {
  const kept = new Set(tolerations.map(tolerationIdentity));
  if (old.tolerations?.some((toleration) => !kept.has(tolerationIdentity(toleration))))
    check.forbidden('existing toleration can not be modified except its tolerationSeconds');
  else checkTolerations(tolerations, check, takesNumericTolerations(old, env.features));
}

function checkNoGateAdded({ schedulingGates }: PodSpec, old: PodSpec, check: Check): void {
  const added = new Map(schedulingGates?.map(({ name }, index) => [name, index]));
  for (const { name } of old.schedulingGates ?? []) added.delete(name);
  for (const [name, index] of added)
    check.item(index).at('name').forbidden(`only deletion is allowed, but found new scheduling gate '${name}'`);
}

const requiredTerms = ({ affinity }: PodSpec): NodeSelectorTerm[] | undefined =>
  affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? undefined;

/** A term with no requirement selects no node, so adding one to it would widen the choice. */
function narrows(term: NodeSelectorTerm, old: NodeSelectorTerm): boolean {
  if (!old.matchExpressions && !old.matchFields) return !term.matchExpressions && !term.matchFields;
  return (['matchExpressions', 'matchFields'] as const).every((list) =>
    (old[list] ?? []).every((requirement, index) => deepEqual(requirement, term[list]?.[index])),
  );
}

function checkNarrowed(spec: PodSpec, old: PodSpec, check: Check, env: Environment): void {
  if (Object.entries(old.nodeSelector ?? {}).some(([key, value]) => getOwn(spec.nodeSelector, key) !== value))
    check
      .at('nodeSelector')
      .invalid(spec.nodeSelector, 'only additions to spec.nodeSelector are allowed (no mutations or deletions)');

  const [terms, oldTerms] = [requiredTerms(spec), requiredTerms(old)];
  if (!oldTerms?.length) return;
  const atTerms = check.at('affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms');
  if (terms?.length !== oldTerms.length) {
    atTerms.invalid(
      shown(env, 'NodeSelectorTerm', terms),
      'no additions/deletions to non-empty NodeSelectorTerms list are allowed',
    );
    return;
  }
  atTerms.each(terms, (term, at, index) => {
    if (!narrows(term, oldTerms[index] ?? {}))
      at.invalid(shown(env, 'NodeSelectorTerm', term), 'only additions are allowed (no mutations or deletions)');
  });
}
