// Runs a Job's pods, and counts each exactly once: it is noted in the status, let go, and then added to a total.
import type { Job, JobStatus } from '#catalog/types/batch.v1.ts';
import type { Pod } from '#catalog/types/core.v1.ts';
import { hasFinished } from '../../kind-helpers/pod-conditions.ts';
import { now } from '../../machinery/time.ts';
import { isTrue } from '../conditions.ts';
import { JOB, POD } from '../kinds.ts';
import { controllerOf, countOf, groupBy, isDeleted, keyFor, uidOf, withMetadata } from '../objects.ts';
import { isActive, isReady, isTerminating } from '../pods.ts';
import type { Actor, Cluster } from '../runtime/cluster.ts';
import { Dependents } from '../runtime/dependents.ts';
import type { Loop } from '../runtime/loop.ts';
import { inBatches } from '../runtime/writer.ts';
import { MAX_AT_ONCE, PodControl, refusalOf } from '../workloads/pod-control.ts';
import { verdictOn } from './failure-policy.ts';
import { formatIndexes, indexOf } from './indexes.ts';
import { missingPods, surplusPods } from './job-plan.ts';
import { failuresAfter, failuresBefore, isIndexed, isTracked, TRACKING } from './job-pod.ts';
import { type Ending, endingOf, msToDeadline, type Progress, progressOf } from './job-progress.ts';
import { announcesEveryEnding, endOf, withEnd, withEndingAnnounced, withSuspension } from './job-status.ts';

const isOurs = ({ spec }: Job): boolean =>
  (spec.managedBy ?? 'kubernetes.io/job-controller') === 'kubernetes.io/job-controller';
const countsByIndex = ({ spec }: Job): boolean => spec.backoffLimitPerIndex !== undefined;
const backoffKey = (job: Job, pod: Pod): string => (countsByIndex(job) ? `${uidOf(job)} ${indexOf(pod)}` : uidOf(job));

export class JobController {
  private readonly actor: Actor;
  private readonly control: PodControl;
  private readonly loop: Loop;
  private readonly pods: Dependents<Job, Pod>;

  constructor(private readonly cluster: Cluster) {
    this.actor = cluster.actor('job-controller');
    this.control = new PodControl(this.actor, JOB);
    this.loop = cluster.loopOver(JOB, (job, key) => this.sync(job, key));
    const {
      loop,
      actor: { writer },
    } = this;
    this.pods = new Dependents(cluster, {
      owner: JOB,
      dependent: POD,
      loop,
      writer,
      selectorOf: ({ spec }) => spec.selector,
    });
    this.releaseOrphans();
  }

  /** No Job will count a pod that has lost its own. */
  private releaseOrphans(): void {
    const [jobs, pods] = [this.cluster.mirror(JOB), this.cluster.mirror(POD)];
    const isOrphan = (pod: Pod | undefined): pod is Pod => {
      const owner = pod && isTracked(pod) ? (controllerOf(pod) ?? { kind: JOB.kind, name: '', uid: '' }) : undefined;
      return owner?.kind === JOB.kind && jobs.get(owner.name, pod?.metadata.namespace)?.metadata.uid !== owner.uid;
    };
    const orphans = this.cluster.loop("release a Job's pod", (key) => this.release([pods.get(key)].filter(isOrphan)));
    pods.follow((pod, _, key) => isOrphan(pod) && orphans.add(key));
    jobs.follow((current, previous) => previous && !current && orphans.addAll(this.pods.of(previous).map(keyFor)));
  }

  private release(pods: readonly Pod[]): Promise<void> {
    return inBatches(pods.filter(isTracked), (pod) =>
      this.actor.writer.edit(POD, pod, (live) =>
        withMetadata(live, { finalizers: live.metadata.finalizers?.filter((each) => each !== TRACKING) }),
      ),
    );
  }

  private async sync(stored: Job, key: string): Promise<void> {
    if (!isOurs(stored)) return;
    const claimed = await this.pods.claim(stored);
    if (endOf(stored)) return this.release(claimed);
    const job =
      stored.spec.suspend || stored.status.startTime
        ? stored
        : { ...stored, status: { ...stored.status, startTime: now() } };
    const progress = progressOf(job, claimed);
    const ending = endingOf(job, progress);
    const ended = this.endedPods(job, claimed, progress, ending);
    for (const pod of progress.newlySucceeded) this.cluster.backoff.reset(backoffKey(job, pod));
    for (const pod of progress.newlyFailed) this.cluster.backoff.fail(backoffKey(job, pod), uidOf(pod));

    const noted = await this.actor.writer.setStatus(JOB, stored, this.notedStatus(job, ended, progress, ending));
    await this.release(ended);
    const refusal = await refusalOf(
      ending ? this.control.delete(job, progress.active) : this.adjustPods(job, key, claimed, progress),
    );
    const written = await this.actor.writer.setStatus(JOB, noted, this.countedStatus(noted, ending));
    this.report(stored, written);
    if (!ending) this.loop.after(key, msToDeadline(job));
    if (refusal) throw refusal;
  }

  /** The pods to count and let go now. */
  private endedPods(job: Job, pods: readonly Pod[], progress: Progress, ending: Ending | undefined): Pod[] {
    const { newlyFailed, completedIndexes, failedIndexes } = progress;
    const failed = new Set(newlyFailed);
    const byIndex = groupBy(countsByIndex(job) ? pods : [], indexOf);
    // Only this pod knows how often its index has failed, until the next one has been made.
    const holdsCount = (pod: Pod): boolean =>
      countsByIndex(job) &&
      failed.has(pod) &&
      !completedIndexes.has(indexOf(pod)) &&
      !failedIndexes.has(indexOf(pod)) &&
      !byIndex
        .get(indexOf(pod))
        ?.some((other) => other !== pod && isTracked(other) && failuresBefore(other) >= failuresAfter(job, pod));
    const hasEnded = (pod: Pod): boolean => (hasFinished(pod.status) || failed.has(pod)) && !holdsCount(pod);
    return pods.filter((pod) => isTracked(pod) && (ending || isDeleted(job) || hasEnded(pod))).slice(0, MAX_AT_ONCE);
  }

  private notedStatus(job: Job, ended: readonly Pod[], progress: Progress, ending: Ending | undefined): JobStatus {
    const { succeeded = [], failed = [] } = job.status.uncountedTerminatedPods ?? {};
    const [hasSucceeded, hasFailed] = [new Set(progress.newlySucceeded), new Set(progress.newlyFailed)];
    const isCutShort = (pod: Pod): boolean => ending?.succeeds === false && !hasFinished(pod.status);
    const failures = ended.filter((pod) =>
      hasFailed.has(pod) ? verdictOn(job, pod).action !== 'Ignore' : isCutShort(pod),
    );
    const successes = isIndexed(job) ? [] : ended.filter((pod) => hasSucceeded.has(pod));
    const status = {
      ...job.status,
      uncountedTerminatedPods: {
        succeeded: [...succeeded, ...successes.map(uidOf)],
        failed: [...new Set([...failed, ...failures.map(uidOf)])],
      },
      ...(isIndexed(job) && {
        succeeded: progress.succeeded,
        completedIndexes: formatIndexes(progress.completedIndexes),
      }),
      ...(countsByIndex(job) && { failedIndexes: formatIndexes(progress.failedIndexes) }),
    };
    return ending ? withEndingAnnounced(status, ending, this.cluster.env.features) : status;
  }

  private async adjustPods(job: Job, key: string, pods: readonly Pod[], progress: Progress): Promise<void> {
    if (isDeleted(job)) return;
    const surplus = surplusPods(job, progress).slice(0, MAX_AT_ONCE);
    // Let go first, so that they do not count as failures.
    await this.release(surplus);
    if (surplus.length > 0) return this.control.delete(job, surplus);
    const due = missingPods(job, pods, progress).filter((pod) => {
      const leftMs = this.cluster.backoff.leftMs(backoffKey(job, pod));
      if (leftMs > 0) this.loop.after(key, leftMs);
      return leftMs === 0;
    });
    await this.control.create(job, due);
  }

  private countedStatus(job: Job, ending: Ending | undefined): JobStatus {
    const { features } = this.cluster.env;
    const pods = this.pods.of(job);
    const tracked = new Set(pods.filter(isTracked).map(uidOf));
    const active = pods.filter(isActive);
    const terminating = countOf(pods, isTerminating);
    const status = {
      ...job.status,
      active: active.length,
      ready: countOf(active, isReady),
      uncountedTerminatedPods: { ...job.status.uncountedTerminatedPods },
    };
    if (features.has('JobPodReplacementPolicy')) status.terminating = terminating;
    for (const outcome of ['succeeded', 'failed'] as const) {
      const noted = status.uncountedTerminatedPods[outcome] ?? [];
      status[outcome] = (status[outcome] ?? 0) + countOf(noted, (uid) => !tracked.has(uid));
      status.uncountedTerminatedPods[outcome] = noted.filter((uid) => tracked.has(uid));
    }
    if (!ending) return withSuspension(job, status);
    const isOver = tracked.size + active.length === 0 && (terminating === 0 || !announcesEveryEnding(features));
    return isOver ? withEnd(status, ending) : status;
  }

  private report(before: Job, after: Job): void {
    const { events } = this.actor;
    const end = endOf(after);
    const isSuspended = isTrue(after.status, 'Suspended');
    if (end?.type === 'Complete') events.normal(JOB, after, 'Completed', 'Job completed');
    else if (end) events.warning(JOB, after, end.reason ?? '', end.message ?? '');
    else if (isSuspended !== isTrue(before.status, 'Suspended'))
      events.normal(JOB, after, isSuspended ? 'Suspended' : 'Resumed', isSuspended ? 'Job suspended' : 'Job resumed');
  }
}
