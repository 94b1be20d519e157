import type { CronJob, CronJobSpec } from '#catalog/types/batch.v1.ts';
import { scheduleProblem } from '../../machinery/cron.ts';
import { showSelector } from '../../machinery/selectors/convert.ts';
import { timeZoneProblem } from '../../machinery/time-zone.ts';
import type { Check } from '../../machinery/validation/check.ts';
import type { Format } from '../../machinery/validation/formats.ts';
import { ageColumn, ageOf, countColumn, nameColumn, textColumn, withFeature } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { checkCounts, isNewGeneration, nameWarnings } from '../apps/workload.ts';
import { containerColumns, selectorColumn } from '../apps/workload-columns.ts';
import { defaultPodTemplate, dropGatedTemplateFields } from '../core/pods/template.ts';
import { defaultFailurePolicy } from './job-policies.ts';
import { checkJobSpec, jobSpecWarnings } from './job-spec.ts';

/** A Job's name has 63 bytes, of which the controller takes 11 for the time. */
const MAX_NAME_BYTES = 52;

const ZONE_IN_SCHEDULE =
  'cannot use TZ or CRON_TZ in spec.schedule, use timeZone instead, see https://kubernetes.io/docs/concepts/workloads/controllers/cron-jobs/ for more details';

export const cronJobs: ResourceDefinition = defineResource<CronJob>('batch/v1', 'cronjobs', {
  defaults({ spec }, features) {
    spec.concurrencyPolicy ??= 'Allow';
    spec.suspend ??= false;
    spec.successfulJobsHistoryLimit ??= 3;
    spec.failedJobsHistoryLimit ??= 1;
    defaultFailurePolicy(spec.jobTemplate.spec);
    defaultPodTemplate(spec.jobTemplate.spec.template, features);
  },
  prepare({ spec }, old, { env }) {
    if (!env.features.has('WorkloadWithJob') && !old?.spec.jobTemplate.spec.scheduling)
      spec.jobTemplate.spec.scheduling = undefined;
    dropGatedTemplateFields(spec.jobTemplate.spec.template, old?.spec.jobTemplate.spec.template, env.features);
  },
  generation: ({ spec }) => spec,
  validate({ metadata: { name = '' }, spec }, check, old, { env }) {
    if (!old && Buffer.byteLength(name) > MAX_NAME_BYTES)
      check.at('metadata.name').invalid(name, `must be no more than ${MAX_NAME_BYTES} characters`);
    const at = check.at('spec');
    const mayNameZone = !env.features.has('CronJobScheduleZoneRefused') || Boolean(old?.spec.schedule.includes('TZ'));
    checkSchedule(spec, at.at('schedule'), mayNameZone);
    if (spec.timeZone !== undefined && spec.timeZone !== old?.spec.timeZone)
      at.at('timeZone').matches(spec.timeZone, timeZone);
    checkCounts(spec, at, ['startingDeadlineSeconds', 'successfulJobsHistoryLimit', 'failedJobsHistoryLimit']);
    at.at('concurrencyPolicy').oneOf(spec.concurrencyPolicy, ['Allow', 'Forbid', 'Replace']);

    const [job, atJob] = [spec.jobTemplate.spec, at.at('jobTemplate.spec')];
    checkJobSpec(job, atJob, old?.spec.jobTemplate.spec, env);
    if (job.selector) atJob.at('selector').invalid(showSelector(job.selector), '`selector` will be auto-generated');
    if (job.manualSelector) atJob.at('manualSelector').unsupported(true, ['nil', 'false']);
  },
  warnings: (cronJob, old, write) => [
    ...(old ? [] : nameWarnings(cronJob.metadata)),
    ...(isNewGeneration(cronJob, old)
      ? jobSpecWarnings(cronJob.spec.jobTemplate.spec, 'spec.jobTemplate.spec', write)
      : []),
    ...(cronJob.spec.schedule.includes('TZ') ? [ZONE_IN_SCHEDULE] : []),
  ],
  subresources: { status: { recheckMetadata: 'nothing' } },
  columns: [
    nameColumn,
    textColumn('Schedule', ({ spec }) => spec.schedule),
    withFeature(
      'CronJobTimezoneColumn',
      textColumn('Timezone', ({ spec }) => spec.timeZone ?? '<none>'),
    ),
    { ...textColumn('Suspend', ({ spec }) => (spec.suspend ? 'True' : 'False')), type: 'boolean' },
    countColumn('Active', ({ status }) => status.active?.length),
    textColumn('Last Schedule', ({ status }) => (status.lastScheduleTime ? ageOf(status.lastScheduleTime) : '<none>')),
    ageColumn,
    ...containerColumns<CronJob>(({ spec }) => spec.jobTemplate.spec.template),
    selectorColumn(({ spec }) => spec.jobTemplate.spec.selector),
  ],
});

function checkSchedule({ schedule, timeZone: zone }: CronJobSpec, check: Check, mayNameZone: boolean): void {
  if (!check.present(schedule)) return;
  const problem = scheduleProblem(schedule);
  if (problem) check.invalid(schedule, problem);
  if (!schedule.includes('TZ')) return;
  if (!mayNameZone) check.invalid(schedule, 'cannot use TZ or CRON_TZ in schedule, use timeZone field instead');
  else if (zone !== undefined) check.invalid(schedule, 'cannot use both timeZone field and TZ or CRON_TZ in schedule');
}

const timeZone: Format = (name) => {
  if (name === '') return ['timeZone must be nil or non-empty string'];
  const problem = timeZoneProblem(name);
  const unknown = problem ? [problem] : [];
  if (name.toLowerCase() !== 'local') return unknown;
  return ['timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones', ...unknown];
};
