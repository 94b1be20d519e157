import type { Job, JobSpec } from '#catalog/types/batch.v1.ts';
import { ageColumn, humanDuration, nameColumn, textColumn, withFeature } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import type { Features } from '../../releases/features.ts';
import { isNewGeneration, nameWarnings, prepareWorkload } from '../apps/workload.ts';
import { containerColumns, selectorColumn } from '../apps/workload-columns.ts';
import { defaultPodTemplate } from '../core/pods/template.ts';
import { defaultFailurePolicy } from './job-policies.ts';
import { generateSelector } from './job-selector.ts';
import { jobSpecWarnings } from './job-spec.ts';
import { checkJobStatus, hasCondition } from './job-status.ts';
import { checkJob } from './job-validation.ts';

const MAX_INT32 = 2 ** 31 - 1;

export const jobs: ResourceDefinition = defineResource<Job>('batch/v1', 'jobs', {
  defaults({ metadata, spec }, features) {
    if (spec.parallelism === undefined) spec.completions ??= 1;
    spec.parallelism ??= 1;
    spec.backoffLimit ??= spec.backoffLimitPerIndex === undefined ? 6 : MAX_INT32;
    spec.completionMode ??= 'NonIndexed';
    spec.suspend ??= false;
    if (features.has('JobManualSelectorDefault')) spec.manualSelector ??= false;
    if (features.has('JobPodReplacementPolicy'))
      spec.podReplacementPolicy ??= spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed';
    defaultFailurePolicy(spec);
    // One map, so that the Job also gets the labels that are generated for its pods.
    metadata.labels ??= spec.template.metadata.labels;
    defaultPodTemplate(spec.template, features);
  },
  prepare(job, old, write) {
    if (!old && !job.spec.manualSelector) generateSelector(job);
    dropGatedFields(job.spec, old?.spec, write.env.features);
    prepareWorkload(job, old, write);
  },
  generation: ({ spec }) => spec,
  recheckMetadata: 'both',
  validate: checkJob,
  warnings: (job, old, write) => [
    ...(old ? [] : nameWarnings(job.metadata)),
    ...(isNewGeneration(job, old) ? jobSpecWarnings(job.spec, 'spec', write) : []),
  ],
  subresources: { status: { validate: checkJobStatus } },
  deletion: {
    dependents: 'orphan',
    warning: ({ propagationPolicy, orphanDependents }) =>
      propagationPolicy === undefined && orphanDependents === undefined
        ? 'child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning'
        : undefined,
  },
  fields: { 'status.successful': ({ status }) => String(status.succeeded ?? 0) },
  columns: [
    nameColumn,
    withFeature('JobStatusColumn', textColumn('Status', stageOf)),
    textColumn('Completions', ({ spec: { completions, parallelism = 0 }, status: { succeeded = 0 } }) =>
      completions === undefined && parallelism > 1
        ? `${succeeded}/1 of ${parallelism}`
        : `${succeeded}/${completions ?? 1}`,
    ),
    textColumn(
      'Duration',
      ({ status: { startTime, completionTime } }) =>
        startTime && humanDuration((completionTime ? Date.parse(completionTime) : Date.now()) - Date.parse(startTime)),
    ),
    ageColumn,
    ...containerColumns<Job>(({ spec }) => spec.template),
    selectorColumn(({ spec }) => spec.selector),
  ],
});

function dropGatedFields(spec: JobSpec, old: JobSpec | undefined, features: Features): void {
  if (!features.has('JobPodReplacementPolicy') && old?.podReplacementPolicy === undefined)
    spec.podReplacementPolicy = undefined;
  if (!features.has('JobPodFailurePolicy') && !old?.podFailurePolicy) spec.podFailurePolicy = undefined;
  if (!features.has('WorkloadWithJob') && !old?.scheduling) spec.scheduling = undefined;
  if (!features.has('JobManagedBy') && !old) spec.managedBy = undefined;
  if (!features.has('JobSuccessPolicy') && !old?.successPolicy) spec.successPolicy = undefined;
  if (features.has('JobBackoffLimitPerIndex') || old?.backoffLimitPerIndex !== undefined) return;
  spec.backoffLimitPerIndex = spec.maxFailedIndexes = undefined;
  const policy = spec.podFailurePolicy;
  if (policy?.rules) policy.rules = policy.rules.filter(({ action }) => action !== 'FailIndex');
}

function stageOf({ metadata, status }: Job): string {
  const firstOf = (...types: string[]): string | undefined => types.find((type) => hasCondition(status, type));
  const unfinished = metadata.deletionTimestamp
    ? 'Terminating'
    : firstOf('Suspended', 'FailureTarget', 'SuccessCriteriaMet');
  return firstOf('Complete', 'Failed') ?? unfinished ?? 'Running';
}
