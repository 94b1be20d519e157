// Which pods a Job that has not ended is to have. It writes nothing.
import type { Job } from '#catalog/types/batch.v1.ts';
import type { Pod } from '#catalog/types/core.v1.ts';
import { groupBy } from '../objects.ts';
import { isTerminating } from '../pods.ts';
import { inDeletionOrder } from '../workloads/deletion-order.ts';
import { MAX_AT_ONCE } from '../workloads/pod-control.ts';
import { indexOf } from './indexes.ts';
import { failuresAfter, indexedPod, isIndexed, plainPod, waitsForPodsToEnd } from './job-pod.ts';
import type { Progress } from './job-progress.ts';

function wantedCount({ spec }: Job, { active, succeeded }: Progress): number {
  const { parallelism = 1, completions, suspend } = spec;
  if (suspend) return 0;
  // In a work queue, the first success says that no work is left for new pods.
  if (completions === undefined) return succeeded > 0 ? active.length : parallelism;
  return Math.max(Math.min(completions - succeeded, parallelism), 0);
}

export function surplusPods(job: Job, progress: Progress): Pod[] {
  const excess = progress.active.length - wantedCount(job, progress);
  if (excess <= 0 && !isIndexed(job)) return [];
  const ordered = inDeletionOrder(progress.active);
  const lastAt = new Map(ordered.map((pod) => [indexOf(pod), pod]));
  const isUseless = (pod: Pod): boolean =>
    isIndexed(job) && !(indexOf(pod) < (job.spec.completions ?? 0) && lastAt.get(indexOf(pod)) === pod);
  const useless = ordered.filter(isUseless);
  return [...useless, ...ordered.filter((pod) => !isUseless(pod)).slice(0, Math.max(excess - useless.length, 0))];
}

export function missingPods(job: Job, pods: readonly Pod[], progress: Progress): Pod[] {
  const { active, completedIndexes, failedIndexes } = progress;
  const present = [...active, ...(waitsForPodsToEnd(job) ? pods.filter(isTerminating) : [])];
  const count = Math.max(Math.min(wantedCount(job, progress) - present.length, MAX_AT_ONCE), 0);
  if (!isIndexed(job)) return Array(count).fill(plainPod(job));

  const taken = new Set(present.map(indexOf));
  const byIndex = groupBy(pods, indexOf);
  const missing: Pod[] = [];
  for (let index = 0; index < (job.spec.completions ?? 0) && missing.length < count; index++) {
    if (taken.has(index) || completedIndexes.has(index) || failedIndexes.has(index)) continue;
    missing.push(
      indexedPod(job, index, Math.max(0, ...(byIndex.get(index) ?? []).map((pod) => failuresAfter(job, pod)))),
    );
  }
  return missing;
}
