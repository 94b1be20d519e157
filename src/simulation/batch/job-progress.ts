// How far a Job has come, going by its status and by the pods that this does not count yet. It writes nothing.
import type { Job } from '#catalog/types/batch.v1.ts';
import type { Pod } from '#catalog/types/core.v1.ts';
import { containerStatusesOf } from '../../kind-helpers/pod-containers.ts';
import { conditionOf } from '../conditions.ts';
import { countOf, sumOf, timeOf, uidOf } from '../objects.ts';
import { isActive } from '../pods.ts';
import { verdictOn } from './failure-policy.ts';
import { indexOf, parseIndexes } from './indexes.ts';
import { failuresAfter, hasFailed, isIndexed, isTracked } from './job-pod.ts';

export interface Progress {
  readonly active: readonly Pod[];
  /** Those that have just ended. */
  readonly newlySucceeded: readonly Pod[];
  readonly newlyFailed: readonly Pod[];
  readonly succeeded: number;
  readonly failed: number;
  readonly completedIndexes: ReadonlySet<number>;
  readonly failedIndexes: ReadonlySet<number>;
}

/** How a Job is going to end, once its pods have. */
export interface Ending {
  readonly succeeds: boolean;
  readonly reason?: string;
  readonly message?: string;
}

export function progressOf(job: Job, pods: readonly Pod[]): Progress {
  const { spec, status } = job;
  const { completions = 0, backoffLimitPerIndex } = spec;
  const { succeeded: uncountedSucceeded = [], failed: uncountedFailed = [] } = status.uncountedTerminatedPods ?? {};
  const noted = new Set([...uncountedSucceeded, ...uncountedFailed]);
  const unnoted = pods.filter(
    (pod) => isTracked(pod) && !noted.has(uidOf(pod)) && (!isIndexed(job) || indexOf(pod) < completions),
  );
  const newlySucceeded = unnoted.filter((pod) => pod.status.phase === 'Succeeded');
  const newlyFailed = unnoted.filter((pod) => hasFailed(job, pod));

  const completedIndexes = parseIndexes(status.completedIndexes, completions);
  const failedIndexes = parseIndexes(status.failedIndexes, completions);
  for (const pod of isIndexed(job) ? newlySucceeded : [])
    if (!failedIndexes.has(indexOf(pod))) completedIndexes.add(indexOf(pod));
  for (const pod of backoffLimitPerIndex === undefined ? [] : newlyFailed) {
    const isFinal = verdictOn(job, pod).action === 'FailIndex' || failuresAfter(job, pod) > (backoffLimitPerIndex ?? 0);
    if (isFinal && !completedIndexes.has(indexOf(pod))) failedIndexes.add(indexOf(pod));
  }
  return {
    active: pods.filter(isActive),
    newlySucceeded,
    newlyFailed,
    succeeded: isIndexed(job)
      ? completedIndexes.size
      : (status.succeeded ?? 0) + uncountedSucceeded.length + newlySucceeded.length,
    failed:
      (status.failed ?? 0) +
      uncountedFailed.length +
      countOf(newlyFailed, (pod) => verdictOn(job, pod).action !== 'Ignore'),
    completedIndexes,
    failedIndexes,
  };
}

export const msToDeadline = ({ spec, status }: Job): number =>
  spec.suspend || !status.startTime
    ? Infinity
    : timeOf(status.startTime) + Number(spec.activeDeadlineSeconds ?? Infinity) * 1000 - Date.now();

/** With `restartPolicy: OnFailure` pods do not fail, so the restarts of their containers count. */
function hasRestartedTooOften({ spec }: Job, active: readonly Pod[]): boolean {
  if (spec.template.spec.restartPolicy !== 'OnFailure') return false;
  const restarts = sumOf(
    active.flatMap(({ status }) => containerStatusesOf(status)),
    ({ restartCount }) => restartCount,
  );
  return restarts >= Math.max(spec.backoffLimit ?? 6, 1);
}

function failureOf(
  job: Job,
  { active, newlyFailed, failed, succeeded, failedIndexes }: Progress,
): [reason: string, message?: string] | undefined {
  const { backoffLimit = 6, maxFailedIndexes = Infinity, completions = 0 } = job.spec;
  const fatal = newlyFailed.map((pod) => verdictOn(job, pod)).find(({ action }) => action === 'FailJob');
  if (fatal) return ['PodFailurePolicy', fatal.message];
  if (failed > backoffLimit || hasRestartedTooOften(job, active))
    return ['BackoffLimitExceeded', 'Job has reached the specified backoff limit'];
  if (msToDeadline(job) <= 0) return ['DeadlineExceeded', 'Job was active longer than specified deadline'];
  if (failedIndexes.size > maxFailedIndexes)
    return ['MaxFailedIndexesExceeded', 'Job has exceeded the specified maximal number of failed indexes'];
  return failedIndexes.size > 0 && failedIndexes.size + succeeded >= completions
    ? ['FailedIndexes', 'Job has failed indexes']
    : undefined;
}

function successOf(
  { spec }: Job,
  { active, succeeded, completedIndexes }: Progress,
): [reason: string, message: string] | undefined {
  const matched = (spec.successPolicy?.rules ?? []).findIndex(({ succeededIndexes, succeededCount }) => {
    const wanted =
      succeededIndexes === undefined ? completedIndexes : parseIndexes(succeededIndexes, spec.completions ?? 0);
    return countOf([...wanted], (index) => completedIndexes.has(index)) >= (succeededCount ?? wanted.size);
  });
  if (matched >= 0) return ['SuccessPolicy', `Matched rules at index ${matched}`];
  return succeeded >= (spec.completions ?? 1) && active.length === 0
    ? ['CompletionsReached', 'Reached expected number of succeeded pods']
    : undefined;
}

export function endingOf(job: Job, progress: Progress): Ending | undefined {
  for (const type of ['SuccessCriteriaMet', 'FailureTarget']) {
    const { status, reason, message } = conditionOf(job.status, type) ?? {};
    if (status === 'True') return { succeeds: type === 'SuccessCriteriaMet', reason, message };
  }
  const failure = failureOf(job, progress);
  const [reason, message] = failure ?? successOf(job, progress) ?? [];
  return reason ? { succeeds: !failure, reason, message } : undefined;
}
