// The rules that a Job shares with the template in a CronJob.
import type { JobSpec } from '#catalog/types/batch.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsSubdomain, patterned } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import type { Call } from '../../registry/definition.ts';
import { checkCounts } from '../apps/workload.ts';
import { checkPodTemplate, podTemplateWarnings } from '../core/pods/template.ts';
import { checkFailurePolicy, checkSuccessPolicy } from './job-policies.ts';

// These bound the length of the lists of indexes in the status.
const MANY = 100_000;
const FEW = 10_000;

const httpPath = patterned("[A-Za-z0-9/\\-._~%!$&'()*+,;=:]+", Infinity, 'Invalid path');

export function checkJobSpec(spec: JobSpec, check: Check, old: JobSpec | undefined, env: Environment): void {
  const { completionMode = 'NonIndexed', podFailurePolicy, podReplacementPolicy, successPolicy } = spec;
  checkCounts(spec, check, [
    'parallelism',
    'completions',
    'activeDeadlineSeconds',
    'backoffLimit',
    'ttlSecondsAfterFinished',
    'backoffLimitPerIndex',
    'maxFailedIndexes',
  ]);
  if (spec.maxFailedIndexes !== undefined && spec.backoffLimitPerIndex === undefined)
    check.at('backoffLimitPerIndex').required('when maxFailedIndexes is specified');
  if (spec.managedBy !== undefined) checkManagedBy(spec.managedBy, check.at('managedBy'));

  check.at('completionMode').oneOf(completionMode, ['NonIndexed', 'Indexed']);
  if (completionMode === 'Indexed') checkIndexed(spec, check);
  else if (successPolicy) {
    const shown = internalForm(env.catalog.type('batch.v1.SuccessPolicy'), successPolicy);
    check.at('successPolicy').invalid(shown, 'requires indexed completion mode');
  }
  if (completionMode === 'NonIndexed') {
    for (const field of ['backoffLimitPerIndex', 'maxFailedIndexes'] as const)
      check.at(field).holds(spec[field] === undefined, spec[field], 'requires indexed completion mode');
  }

  if (podFailurePolicy) checkFailurePolicy(spec, check.at('podFailurePolicy.rules'));
  if (podReplacementPolicy !== undefined)
    check
      .at('podReplacementPolicy')
      .oneOf(podReplacementPolicy, podFailurePolicy ? ['Failed'] : ['Failed', 'TerminatingOrFailed']);
  checkPodTemplate(spec.template, check.at('template'), old?.template, env);
  checkRestartPolicy(spec, check.at('template.spec.restartPolicy'));
}

function checkManagedBy(name: string, check: Check): void {
  if (!check.present(name)) return;
  const slash = name.indexOf('/');
  if (slash <= 0 || slash === name.length - 1)
    check.invalid(name, 'must be a domain-prefixed path (such as "acme.io/foo")');
  else {
    check.matches(name.slice(0, slash), dnsSubdomain);
    check.matches(name.slice(slash + 1), httpPath);
  }
  check.maxBytes(name, 63);
}

function checkIndexed(spec: JobSpec, check: Check): void {
  const { completions, maxFailedIndexes } = spec;
  const atMost = (field: 'parallelism' | 'maxFailedIndexes', limit: number, when = ''): boolean =>
    check.at(field).holds((spec[field] ?? 0) <= limit, spec[field], `must be less than or equal to ${limit}${when}`);
  atMost('parallelism', MANY, ' when completion mode is Indexed');
  atMost('maxFailedIndexes', MANY);
  if (completions === undefined) {
    check.at('completions').required('when completion mode is Indexed');
    return;
  }
  if (maxFailedIndexes !== undefined && maxFailedIndexes > completions)
    check.at('maxFailedIndexes').invalid(maxFailedIndexes, 'must be less than or equal to completions');
  if (completions > MANY && spec.backoffLimitPerIndex !== undefined) {
    if (maxFailedIndexes === undefined)
      check.at('maxFailedIndexes').required(`must be specified when completions is above ${MANY}`);
    const when = ` when completions are above ${MANY} and used with backoff limit per index`;
    atMost('parallelism', FEW, when);
    atMost('maxFailedIndexes', FEW, when);
  }
  if (spec.successPolicy) checkSuccessPolicy(spec.successPolicy, check.at('successPolicy.rules'), completions);
}

function checkRestartPolicy({ template, podFailurePolicy }: JobSpec, check: Check): void {
  const { restartPolicy = 'Always' } = template.spec;
  // The default is Always, so this may be a policy that the user left out.
  if (restartPolicy === 'Always') check.required('valid values: "OnFailure", "Never"');
  else if (check.oneOf(restartPolicy, ['OnFailure', 'Never']) && podFailurePolicy)
    check.holds(
      restartPolicy === 'Never',
      restartPolicy,
      'only "Never" is supported when podFailurePolicy is specified',
    );
}

export function jobSpecWarnings(
  { completionMode, completions = 0, parallelism = 0, template }: JobSpec,
  path: string,
  call: Call,
): string[] {
  const warnings = podTemplateWarnings(template, `${path}.template`, call);
  if (completionMode !== 'Indexed' || completions <= MANY || parallelism <= FEW) return warnings;
  return [
    `${path}: In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, Kubernetes might not be able to track completedIndexes when a big number of indexes fail`,
    ...warnings,
  ];
}
