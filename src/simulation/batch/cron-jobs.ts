// Makes a CronJob's Jobs on time, and keeps its history short.
import type { CronJob, CronJobStatus, Job } from '#catalog/types/batch.v1.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { formatTime } from '../../machinery/time.ts';
import { CRON_JOB, JOB } from '../kinds.ts';
import { controlledBy, isDeleted, nameOf, referenceTo, timeOf, uidOf } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { Dependents } from '../runtime/dependents.ts';
import { refusalOf } from '../workloads/pod-control.ts';
import { endOf } from './job-status.ts';
import { parseSchedule } from './schedule.ts';

/** The name is the same for one time, so that no time gets two Jobs. */
function jobAt(cronJob: CronJob, time: number): Job {
  const { metadata, spec } = cronJob.spec.jobTemplate;
  return {
    metadata: {
      name: `${nameOf(cronJob)}-${Math.floor(time / 60_000)}`,
      namespace: cronJob.metadata.namespace,
      labels: metadata.labels,
      annotations: { ...metadata.annotations, 'batch.kubernetes.io/cronjob-scheduled-timestamp': formatTime(time) },
      ownerReferences: [controlledBy(CRON_JOB, cronJob)],
    },
    spec,
    status: {},
  };
}

function expiredJobs({ spec }: CronJob, jobs: readonly Job[]): Job[] {
  const limits = { Complete: spec.successfulJobsHistoryLimit, Failed: spec.failedJobsHistoryLimit };
  const newestFirst = jobs.toSorted((a, b) => timeOf(b.status.startTime) - timeOf(a.status.startTime));
  return Object.entries(limits).flatMap(([type, limit = Infinity]) =>
    newestFirst.filter((job) => endOf(job)?.type === type).slice(limit),
  );
}

export function runCronJobs(cluster: Cluster): void {
  const { writer, events } = cluster.actor('cronjob-controller');
  const loop = cluster.loopOver(CRON_JOB, sync);
  const jobs = new Dependents(cluster, { owner: CRON_JOB, dependent: JOB, loop, writer, selectorOf: () => undefined });

  async function deleteJobs(cronJob: CronJob, doomed: readonly Job[]): Promise<void> {
    for (const job of doomed) {
      await writer.delete(JOB, job, { propagationPolicy: 'Background' });
      events.normal(CRON_JOB, cronJob, 'SuccessfulDelete', `Deleted job ${nameOf(job)}`);
    }
  }

  function observedStatus(cronJob: CronJob): CronJobStatus {
    const { status } = cronJob;
    const owned = jobs.of(cronJob);
    const running = new Set(owned.filter((job) => !endOf(job)).map(uidOf));
    const successes = [status.lastSuccessfulTime, ...owned.map((job) => job.status.completionTime)];
    return {
      ...status,
      active: status.active?.filter(({ uid = '' }) => running.has(uid)),
      lastSuccessfulTime: successes.filter(Boolean).sort().at(-1),
    };
  }

  /** Resolves to the status with the Job of that time, unless one that still runs forbids it. */
  async function startJob(cronJob: CronJob, status: CronJobStatus, time: number): Promise<CronJobStatus> {
    const { concurrencyPolicy } = cronJob.spec;
    const wanted = jobAt(cronJob, time);
    let { active = [] } = status;
    let job = jobs.of(cronJob).find((each) => nameOf(each) === nameOf(wanted));
    if (!job && active.length > 0 && concurrencyPolicy === 'Forbid') return status;
    if (!job && concurrencyPolicy === 'Replace') {
      await deleteJobs(
        cronJob,
        jobs.of(cronJob).filter((each) => active.some(({ uid }) => uid === uidOf(each))),
      );
      active = [];
    }
    if (!job) {
      job = await writer.create(JOB, wanted);
      events.normal(CRON_JOB, cronJob, 'SuccessfulCreate', `Created job ${nameOf(job)}`);
    }
    const reference = referenceTo(JOB, job);
    const isNew = !endOf(job) && !active.some(({ uid }) => uid === reference.uid);
    return { ...status, active: isNew ? [...active, reference] : active, lastScheduleTime: formatTime(time) };
  }

  async function sync(stored: CronJob, key: string): Promise<void> {
    const cronJob = await writer.setStatus(CRON_JOB, stored, observedStatus(stored));
    const { metadata, spec, status } = cronJob;
    await deleteJobs(
      cronJob,
      expiredJobs(
        cronJob,
        jobs.of(cronJob).filter((job) => !isDeleted(job)),
      ),
    );
    const schedule = spec.suspend || isDeleted(cronJob) ? undefined : parseSchedule(spec.schedule, spec.timeZone);
    if (!schedule) return;

    const [now, since] = [Date.now(), timeOf(status.lastScheduleTime ?? metadata.creationTimestamp)];
    const due = schedule.last(since, now);
    loop.after(key, schedule.next(due ?? since) - now);
    if (due === undefined || Math.floor((now - due) / 1000) > (spec.startingDeadlineSeconds ?? Infinity)) return;
    const refusal = await refusalOf(
      startJob(cronJob, status, due).then((next) => writer.setStatus(CRON_JOB, cronJob, next)),
    );
    if (!refusal) return;
    if (refusal.reason !== 'Conflict')
      events.warning(CRON_JOB, cronJob, 'FailedCreate', `Error creating job: ${messageOf(refusal)}`);
    throw refusal;
  }
}
