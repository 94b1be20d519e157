// Any controller may run a Job, so the server holds its status to the life cycle that clients expect.
import type { Job, JobCondition, JobStatus } from '#catalog/types/batch.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { type Check, Verbatim } from '../../machinery/validation/check.ts';
import type { Write } from '../../registry/definition.ts';
import { checkCounts } from '../apps/workload.ts';
import { countIndexes, firstSharedIndex } from './indexes.ts';
import { reportInvalid } from './job-policies.ts';

type Facts = JobStatus & Record<'Complete' | 'Failed' | 'FailureTarget' | 'SuccessCriteriaMet' | 'finished', boolean>;

/** Most rules apply only to a write that changes what they are about, since a change of the spec can break them. */
type Changed = (...facts: (keyof Facts)[]) => boolean;

export const hasCondition = ({ conditions }: JobStatus, wanted: string): boolean =>
  conditions?.some(({ type, status }) => type === wanted && status === 'True') ?? false;

const factsOf = (status: JobStatus): Facts => ({
  ...status,
  Complete: hasCondition(status, 'Complete'),
  Failed: hasCondition(status, 'Failed'),
  FailureTarget: hasCondition(status, 'FailureTarget'),
  SuccessCriteriaMet: hasCondition(status, 'SuccessCriteriaMet'),
  finished: hasCondition(status, 'Complete') || hasCondition(status, 'Failed'),
});

export function checkJobStatus(job: Job, root: Check, old: Job, { env }: Write): void {
  const check = root.at('status');
  const [now, before] = [factsOf(job.status), factsOf(old.status)];
  const changed: Changed = (...facts) => facts.some((fact) => !deepEqual(now[fact], before[fact]));
  checkCounts(now, check, ['active', 'succeeded', 'failed', 'ready', 'terminating']);
  checkUncounted(now, check.at('uncountedTerminatedPods'));
  if (env.features.has('JobManagedBy')) checkConditions(now, before, check.at('conditions'), changed);
  const isForAnyJob =
    env.features.has('JobSuccessCriteriaOnAnyJob') &&
    (env.features.has('JobManagedBy') ||
      env.features.has('JobPodReplacementPolicy') ||
      Boolean(before.SuccessCriteriaMet));
  if (env.features.has('JobSuccessCriteriaValidation'))
    checkSuccessCriteria(job, now, before, check.at('conditions'), isForAnyJob);
  if (!env.features.has('JobManagedBy')) return;
  checkPods(job, now, before, check, changed);
  const isResumed = ({ type, status }: JobCondition): boolean => type === 'Suspended' && status === 'False';
  const resumes = hasCondition(old.status, 'Suspended') && job.status.conditions?.some(isResumed);
  checkTimes(job, now, before, check, changed);
  const mayRestart = job.spec.suspend || (resumes && env.features.has('JobResumeResetsStartTime'));
  if (before.startTime && changed('startTime') && !mayRestart)
    check.at('startTime').required('startTime cannot be removed for unsuspended job');
  checkIndexes(job, check, changed);
}

const refusing =
  (check: Check) =>
  (isBroken: unknown, what: string): void => {
    if (isBroken) reportInvalid(check, `cannot ${what}`);
  };

function checkConditions(now: Facts, before: Facts, check: Check, changed: Changed): void {
  const { Complete, Failed, FailureTarget, SuccessCriteriaMet } = now;
  const cannot = refusing(check);
  cannot(Complete && Failed && changed('Complete', 'Failed'), 'set Complete=True and Failed=true conditions');
  cannot(
    Complete && FailureTarget && changed('Complete', 'FailureTarget'),
    'set Complete=True and FailureTarget=true conditions',
  );
  cannot(
    Failed && !FailureTarget && changed('Failed', 'FailureTarget'),
    'set Failed=True condition without the FailureTarget=true condition',
  );
  cannot(
    Complete && !SuccessCriteriaMet && changed('Complete', 'SuccessCriteriaMet'),
    'set Complete=True condition without the SuccessCriteriaMet=true condition',
  );
  for (const type of ['Failed', 'Complete', 'FailureTarget'] as const)
    cannot(before[type] && !now[type], `disable the terminal ${type}=True condition`);
}

function checkSuccessCriteria({ spec }: Job, now: Facts, before: Facts, check: Check, isForAnyJob: boolean): void {
  const { Complete, Failed, FailureTarget, SuccessCriteriaMet } = now;
  const cannot = refusing(check);
  const needsPolicy = SuccessCriteriaMet && !isForAnyJob;
  cannot(needsPolicy && spec.completionMode !== 'Indexed', 'set SuccessCriteriaMet to NonIndexed Job');
  cannot(needsPolicy && !spec.successPolicy, 'set SuccessCriteriaMet=True for Job without SuccessPolicy');
  cannot(SuccessCriteriaMet && Failed, 'set SuccessCriteriaMet=True and Failed=true conditions');
  cannot(SuccessCriteriaMet && FailureTarget, 'set SuccessCriteriaMet=True and FailureTarget=true conditions');
  cannot(
    spec.successPolicy && Complete && !SuccessCriteriaMet,
    'set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True',
  );
  cannot(before.SuccessCriteriaMet && !SuccessCriteriaMet, 'disable the SuccessCriteriaMet=True condition');
  cannot(
    before.Complete && !before.SuccessCriteriaMet && SuccessCriteriaMet,
    'set SuccessCriteriaMet=True for Job already has Complete=true conditions',
  );
}

function checkUncounted({ uncountedTerminatedPods: uncounted = {} }: JobStatus, check: Check): void {
  const seen = new Set<string>();
  for (const outcome of ['succeeded', 'failed'] as const)
    check
      .at(outcome)
      .each(uncounted[outcome], (uid, at) => at.holds(uid !== '', uid, 'must not be empty') && at.unique(uid, seen));
}

function checkPods({ spec }: Job, now: Facts, before: Facts, check: Check, changed: Changed): void {
  const { active = 0, ready, failed = 0, succeeded = 0, uncountedTerminatedPods: uncounted = {} } = now;
  const atUncounted = check.at('uncountedTerminatedPods');
  if (now.finished) {
    for (const field of ['active', 'terminating'] as const) {
      if ((now[field] ?? 0) > 0 && changed('finished', field))
        check.at(field).invalid(now[field], `${field}>0 is invalid for finished job`);
    }
    if ((uncounted.succeeded ?? uncounted.failed) && changed('finished', 'uncountedTerminatedPods')) {
      const shown = JSON.stringify({ Succeeded: uncounted.succeeded ?? null, Failed: uncounted.failed ?? null });
      atUncounted.invalid(new Verbatim(shown), 'must be empty for finished job');
    }
  }
  if (ready !== undefined && ready > active && changed('ready', 'active'))
    check.at('ready').invalid(ready, 'cannot set more ready pods than active');

  check.at('failed').holds(failed >= (before.failed ?? 0), failed, 'cannot decrease the failed counter');
  const canShrink = spec.completionMode === 'Indexed' && spec.completions === spec.parallelism;
  check
    .at('succeeded')
    .holds(canShrink || succeeded >= (before.succeeded ?? 0), succeeded, 'cannot decrease the succeeded counter');
}

function checkTimes({ spec }: Job, now: Facts, before: Facts, check: Check, changed: Changed): void {
  const { startTime: start, completionTime: end } = now;
  const [atStart, atEnd] = [check.at('startTime'), check.at('completionTime')];
  if (changed('Complete', 'completionTime')) {
    if (now.Complete) atEnd.present(end, 'completionTime is required for Complete jobs');
    else atEnd.holds(!end, end, 'cannot set completionTime when there is no Complete=True condition');
  }
  if (start && end && end < start && changed('startTime', 'completionTime'))
    atEnd.invalid(end, 'must be equal to or after `startTime`');
  if (end && before.completionTime) atEnd.immutable(end, before.completionTime);

  const neverStarts = spec.suspend && spec.completions === 0;
  if (now.finished && !neverStarts && changed('finished', 'startTime'))
    atStart.present(start, 'startTime is required for finished job');
}

function checkIndexes({ spec, status }: Job, check: Check, changed: Changed): void {
  const { completions, completionMode, backoffLimitPerIndex } = spec;
  const { completedIndexes: completed, failedIndexes: failed } = status;
  const checkFormat = (field: 'completedIndexes' | 'failedIndexes'): void => {
    const problem = completions !== undefined && countIndexes(status[field] ?? '', completions);
    if (typeof problem === 'string') check.at(field).invalid(status[field], `error parsing ${field}: ${problem}`);
  };
  if (completed && changed('completedIndexes')) {
    checkFormat('completedIndexes');
    if (completionMode !== 'Indexed')
      check
        .at('completedIndexes')
        .invalid(completed, 'cannot set non-empty completedIndexes when non-indexed completion mode');
  }
  if (failed !== undefined && changed('failedIndexes')) {
    if (backoffLimitPerIndex !== undefined) checkFormat('failedIndexes');
    else
      check.at('failedIndexes').invalid(failed, 'cannot set non-null failedIndexes when backoffLimitPerIndex is null');
  }
  if (completed && failed && completions !== undefined && changed('completedIndexes', 'failedIndexes')) {
    const shared = firstSharedIndex(completed, failed, completions);
    if (shared !== undefined)
      check.at('failedIndexes').invalid(failed, `failedIndexes and completedIndexes overlap at index: ${shared}`);
  }
}
