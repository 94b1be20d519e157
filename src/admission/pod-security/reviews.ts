import type { CronJob, Job } from '#catalog/types/batch.v1.ts';
import type { Namespace, Pod, PodTemplate, PodTemplateSpec } from '#catalog/types/core.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { Environment } from '../../contracts/environment.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { Check } from '../../machinery/validation/check.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { type RequestFor, refusal } from '../plugin.ts';
import type { Configuration } from './configuration.ts';
import {
  isOpen,
  isStricter,
  LABEL_PREFIX,
  levelFormat,
  MODES,
  nameOf,
  type Policy,
  policyOf,
  type Standard,
  versionFormat,
} from './policy.ts';
import { violationsOf } from './standards.ts';

/** How many pods are tried against a namespace's new level. */
const MAX_PODS = 3000;

function podIn({ kind, object }: AdmissionRequest): PodTemplateSpec | undefined {
  if (kind === 'Pod') return object as Pod;
  if (kind === 'PodTemplate') return (object as PodTemplate).template;
  return (kind === 'CronJob' ? (object as CronJob).spec.jobTemplate : (object as Job)).spec.template;
}

/** A pod can be refused. A template only brings a warning, since its pods will be reviewed in their turn. */
export function reviewPod(
  request: AdmissionRequest,
  policy: Policy,
  { exempt }: Configuration,
  catalog: Catalog,
): void {
  const pod = podIn(request);
  if (!pod) return;
  const { annotate } = request;
  if (exempt.runtimeClasses.has(pod.spec.runtimeClassName)) {
    annotate?.(`${LABEL_PREFIX}exempt`, 'runtimeClass');
    return;
  }
  const complaint = (standard: Standard): string | undefined => {
    const found = violationsOf(pod, standard, catalog).map(({ reason, detail }) => `${reason} (${detail})`);
    return found.length > 0 ? `PodSecurity ${quote(nameOf(standard))}: ${found.join(', ')}` : undefined;
  };
  if (request.kind === 'Pod') annotate?.(`${LABEL_PREFIX}enforce-policy`, nameOf(policy.enforce));
  const audited = annotate && complaint(policy.audit);
  if (audited) annotate(`${LABEL_PREFIX}audit-violations`, `would violate ${audited}`);

  const refused = request.kind === 'Pod' && complaint(policy.enforce);
  if (refused) throw refusal(request, `violates ${refused}`);
  const warning = complaint(policy.warn);
  if (warning) request.warn(`would violate ${warning}`);
}

function checkLabels({ metadata: { labels = {} } }: Namespace): Check {
  const check = Check.root();
  for (const mode of MODES) {
    for (const [key, format] of [
      [LABEL_PREFIX + mode, levelFormat],
      [`${LABEL_PREFIX}${mode}-version`, versionFormat],
    ] as const)
      if (labels[key] !== undefined) check.at('metadata.labels').item(key).matches(labels[key], format);
  }
  return check;
}

function exemptionWarnings(
  { metadata: { name = '', labels = {} } }: Namespace,
  policy: Policy,
  defaults: Policy,
): string[] {
  const effect = (standard: Standard): string => (isOpen(standard) ? '' : nameOf(standard));
  if (MODES.every((mode) => isOpen(policy[mode]))) return [];
  if (MODES.every((mode) => effect(policy[mode]) === effect(defaults[mode]))) return [];
  const stated = MODES.filter(
    (mode) => !isOpen(policy[mode]) && (labels[LABEL_PREFIX + mode] ?? labels[`${LABEL_PREFIX}${mode}-version`]),
  ).map((mode) => `${mode}=${nameOf(policy[mode])}`);
  return [
    `namespace ${quote(name)} is exempt from Pod Security, and the policy (${stated.join(', ')}) will be ignored`,
  ];
}

/** One pod of each controller comes before any second one, so that a limited check sees every sort. */
function distinctFirst(pods: readonly Pod[]): Pod[] {
  const controllers = new Set<string>();
  const [distinct, replicas]: [Pod[], Pod[]] = [[], []];
  for (const pod of pods) {
    const uid = pod.metadata.ownerReferences?.find(({ controller }) => controller)?.uid;
    (uid && controllers.has(uid) ? replicas : distinct).push(pod);
    if (uid) controllers.add(uid);
  }
  return [...distinct, ...replicas];
}

function existingPodWarnings(namespace: string, pods: readonly Pod[], standard: Standard, catalog: Catalog): string[] {
  const byReasons = new Map<string, string[]>();
  for (const pod of distinctFirst(pods).slice(0, MAX_PODS)) {
    const reasons = violationsOf(pod, standard, catalog)
      .map(({ reason }) => reason)
      .join(', ');
    const names = byReasons.get(reasons) ?? [];
    names.push(pod.metadata.name ?? '');
    if (reasons) byReasons.set(reasons, names);
  }
  const warnings = Array.from(byReasons, ([reasons, names]) => {
    const others = names.length - 1;
    return `${names.sort()[0]}${others > 0 ? ` (and ${others} other pod${others > 1 ? 's' : ''})` : ''}: ${reasons}`;
  }).sort();
  if (warnings.length > 0)
    warnings.unshift(
      `existing pods in namespace ${quote(namespace)} violate the new PodSecurity enforce level ${quote(nameOf(standard))}`,
    );
  if (pods.length > MAX_PODS)
    warnings.unshift(
      `new PodSecurity enforce level only checked against the first ${MAX_PODS} of ${pods.length} existing pods`,
    );
  return warnings;
}

export function reviewNamespace(
  { name, object, old, warn }: RequestFor<Namespace>,
  { defaults, exempt }: Configuration,
  { views, catalog }: Environment,
): void {
  const check = checkLabels(object);
  // Bad labels from before the plugin was enabled may stay.
  if (!old || check.summary() !== checkLabels(old).summary()) check.throwIfFailed('', 'Namespace', name);

  const policy = policyOf(object.metadata.labels, defaults);
  const { enforce } = policy;
  const before = old && policyOf(old.metadata.labels, defaults).enforce;
  if (before && (isOpen(enforce) || (enforce.version === before.version && !isStricter(enforce, before)))) return;
  if (exempt.namespaces.has(name)) {
    for (const warning of exemptionWarnings(object, policy, defaults)) warn(warning);
  } else if (old) {
    const pods = views
      .of<Pod>('v1', 'pods')
      .list(name)
      .filter(({ spec }) => !exempt.runtimeClasses.has(spec.runtimeClassName));
    for (const warning of existingPodWarnings(name, pods, enforce, catalog)) warn(warning);
  }
}
