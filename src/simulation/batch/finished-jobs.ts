import { JOB } from '../kinds.ts';
import { isDeleted, timeOf } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { endOf } from './job-status.ts';

/** Deletes a Job `ttlSecondsAfterFinished` after it has ended. */
export function deleteFinishedJobs(cluster: Cluster): void {
  const { writer } = cluster.actor('ttl-after-finished-controller');
  const loop = cluster.loopOver(JOB, async (job, key) => {
    const end = endOf(job);
    if (!end || isDeleted(job)) return;
    const leftMs = timeOf(end.lastTransitionTime) + (job.spec.ttlSecondsAfterFinished ?? Infinity) * 1000 - Date.now();
    if (leftMs > 0) loop.after(key, leftMs);
    else await writer.delete(JOB, job, { propagationPolicy: 'Foreground' });
  });
}
