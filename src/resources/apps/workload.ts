// What the kinds that keep a set of pods running have in common.
import type { PodTemplateSpec, Volume } from '#catalog/types/core.v1.ts';
import type { LabelSelector, ObjectMeta } from '#catalog/types/meta.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { deepCopy, deepEqual, type Int64 } from '../../machinery/json/value.ts';
import { selectorProblem, showSelector } from '../../machinery/selectors/convert.ts';
import { formatSelector, selects } from '../../machinery/selectors/labels.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel } from '../../machinery/validation/formats.ts';
import { checkLabelSelector, hasInvalidLabelValue } from '../../machinery/validation/labels.ts';
import type { Write } from '../../registry/definition.ts';
import { checkPodTemplate, dropGatedTemplateFields, podTemplateWarnings } from '../core/pods/template.ts';
import { scaleOf } from '../scale.ts';

type Selector = LabelSelector | null | undefined;

export interface Workload {
  metadata: ObjectMeta;
  spec: { replicas?: number; selector?: Selector; template: PodTemplateSpec };
}

export function prepareWorkload({ spec }: Workload, old: Workload | undefined, { env }: Write): void {
  dropGatedTemplateFields(spec.template, old?.spec.template, env.features);
}

/** `check` stands at the selector. `noun` is the kind as its messages write it. */
export function checkSelector(selector: Selector, check: Check, old: Selector, noun: string): void {
  if (!check.present(selector)) return;
  checkLabelSelector(selector, check, { anyValue: hasInvalidLabelValue(old) });
  check.holds(Boolean(selector.matchLabels ?? selector.matchExpressions), {}, `empty selector is invalid for ${noun}`);
}

export const isUsable = (selector: Selector): boolean => !selector || selectorProblem(selector) === undefined;

/** `check` stands at the spec. */
export function checkTemplateIsSelected({ selector, template }: Workload['spec'], check: Check): void {
  const { labels } = template.metadata;
  check
    .at('template.metadata.labels')
    .holds(selects(selector, labels), labels, '`selector` does not match template `labels`');
}

export function checkSelectorIsKept(selector: Selector, old: Selector, check: Check): void {
  if (!deepEqual(selector, old)) check.at('spec.selector').immutable(selector, old, selector && showSelector(selector));
}

/** `check` stands at the template, whose pods must be of the sort that never ends. */
export function checkRunsForever({ spec }: PodTemplateSpec, check: Check, kind: string): void {
  check.at('spec.restartPolicy').oneOf(spec.restartPolicy, ['Always']);
  if (spec.activeDeadlineSeconds !== undefined)
    check.at('spec.activeDeadlineSeconds').forbidden(`activeDeadlineSeconds in ${kind} is not Supported`);
}

const isWritableDisk = ({ gcePersistentDisk: disk }: Volume): boolean => Boolean(disk && !disk.readOnly);

/** `check` stands at a template that makes several pods. */
export function checkSharedDisks(
  { spec }: PodTemplateSpec,
  check: Check,
  old: PodTemplateSpec | undefined,
  { features }: Environment,
): void {
  if (features.has('SkipReadOnlyValidationGCE') || old?.spec.volumes?.some(isWritableDisk)) return;
  const why =
    'must be true for replicated pods > 1; GCE PD can only be mounted on multiple machines if it is read-only';
  check.at('spec.volumes').each(spec.volumes, (volume, at) => {
    if (isWritableDisk(volume)) at.at('gcePersistentDisk.readOnly').invalid(false, why);
  });
}

/** The selector and the template of a ReplicaSet, or of the Deployment that makes it. */
export function checkReplicatedPods(
  { spec }: Workload,
  check: Check,
  old: Workload | undefined,
  env: Environment,
): void {
  const at = check.at('spec');
  checkSelector(spec.selector, at.at('selector'), old?.spec.selector, 'deployment');
  if (spec.selector && !isUsable(spec.selector)) {
    at.at('selector').invalid(showSelector(spec.selector), 'invalid label selector');
    return;
  }
  checkTemplateIsSelected(spec, at);
  checkPodTemplate(spec.template, at.at('template'), old?.spec.template, env);
  if ((spec.replicas ?? 0) > 1) checkSharedDisks(spec.template, at.at('template'), old?.spec.template, env);
  checkRunsForever(spec.template, at.at('template'), 'ReplicaSet');
}

export function nameWarnings({ name = '' }: ObjectMeta): string[] {
  const problems = dnsLabel(name);
  const why = 'this is used in Pod names and hostnames, which can result in surprising behavior';
  return problems.length > 0 ? [`metadata.name: ${why}; a DNS label is recommended: [${problems.join(' ')}]`] : [];
}

/** An update hears warnings about the spec only if it changes the spec. */
export const isNewGeneration = (
  { metadata }: { metadata: ObjectMeta },
  old: { metadata: ObjectMeta } | undefined,
): boolean => metadata.generation !== old?.metadata.generation;

export const templateWarnings = (workload: Workload, old: Workload | undefined, write: Write): string[] =>
  isNewGeneration(workload, old) ? podTemplateWarnings(workload.spec.template, 'spec.template', write) : [];

export const workloadWarnings = (workload: Workload, old: Workload | undefined, write: Write): string[] => [
  ...(old ? [] : nameWarnings(workload.metadata)),
  ...templateWarnings(workload, old, write),
];

type Counts<Field extends string> = Partial<Record<Field, Int64>>;

export function checkCounts<Field extends string>(
  counts: Counts<NoInfer<Field>>,
  check: Check,
  fields: readonly Field[],
): void {
  for (const field of fields) check.at(field).nonNegative(counts[field]);
}

/** `check` stands at the status. `parts` count some of its `replicas`. */
export function checkReplicaCounts<Part extends string>(
  status: Counts<NoInfer<Part> | 'replicas' | 'readyReplicas' | 'availableReplicas' | 'observedGeneration'>,
  check: Check,
  parts: readonly Part[],
  readyName = 'readyReplicas',
): void {
  const { replicas = 0, readyReplicas = 0, availableReplicas = 0 } = status;
  checkCounts(status, check, ['observedGeneration', 'replicas']);
  for (const part of [...parts, 'readyReplicas', 'availableReplicas'] as const) {
    const count = status[part] ?? 0;
    check.at(part).nonNegative(count);
    check.at(part).holds(count <= replicas, count, 'cannot be greater than status.replicas');
  }
  if (availableReplicas > readyReplicas)
    check.at('availableReplicas').invalid(availableReplicas, `cannot be greater than ${readyName}`);
}

/** `check` stands at the status. */
export function checkCollisionCount(
  { collisionCount: count }: { collisionCount?: number },
  { collisionCount: old }: { collisionCount?: number },
  check: Check,
): void {
  check.at('collisionCount').nonNegative(count);
  if (old !== undefined && (count === undefined || count < old))
    check.at('collisionCount').invalid(count ?? 0, 'cannot be decremented');
}

export function dropTerminatingReplicas(
  status: { terminatingReplicas?: number },
  old: { terminatingReplicas?: number },
  { features }: Environment,
): void {
  if (!features.has('DeploymentReplicaSetTerminatingReplicas') && old.terminatingReplicas === undefined)
    status.terminatingReplicas = undefined;
}

type Replicated = { metadata: ObjectMeta; spec: { replicas?: number }; status: { replicas?: number } };

export const scaleBy = <T extends Replicated>(selectorOf: (object: T) => Selector): ReturnType<typeof scaleOf<T>> =>
  scaleOf<T>({
    replicas: (object) => ({
      wanted: object.spec.replicas,
      actual: object.status.replicas,
      selector: formatSelector(selectorOf(object) ?? {}),
    }),
    withReplicas: (object, replicas) => ({ ...object, spec: { ...deepCopy(object.spec), replicas } }),
  });
