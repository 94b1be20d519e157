// A Job's conditions.
import type { Job, JobCondition, JobStatus } from '#catalog/types/batch.v1.ts';
import { now } from '../../machinery/time.ts';
import type { Features } from '../../releases/features.ts';
import { conditionOf, isTrue, setCondition, statusText } from '../conditions.ts';
import type { Ending } from './job-progress.ts';

/** The condition that says that it has ended, if it has. */
export const endOf = ({ status }: Job): JobCondition | undefined =>
  status.conditions?.find(({ type, status }) => (type === 'Complete' || type === 'Failed') && status === 'True');

function withCondition(status: JobStatus, type: string, holds: boolean, reason?: string, message?: string): JobStatus {
  if (conditionOf(status, type)?.status === statusText(holds)) return status;
  const condition = {
    type,
    status: statusText(holds),
    lastProbeTime: now(),
    lastTransitionTime: now(),
    reason,
    message,
  };
  return { ...status, conditions: setCondition(status.conditions, condition) };
}

/** A suspended Job has no start time, so that its deadline counts from when it is resumed. */
export function withSuspension({ spec }: Job, status: JobStatus): JobStatus {
  if (spec.suspend)
    return withCondition({ ...status, startTime: undefined }, 'Suspended', true, 'JobSuspended', 'Job suspended');
  return isTrue(status, 'Suspended') ? withCondition(status, 'Suspended', false, 'JobResumed', 'Job resumed') : status;
}

/** Earlier releases announce only the endings that a policy has decided. */
export const announcesEveryEnding = (features: Features): boolean =>
  features.has('JobSuccessCriteriaOnAnyJob') &&
  (features.has('JobManagedBy') || features.has('JobPodReplacementPolicy'));

export function withEndingAnnounced(
  status: JobStatus,
  { succeeds, reason, message }: Ending,
  features: Features,
): JobStatus {
  if (!announcesEveryEnding(features) && !reason?.endsWith('Policy')) return status;
  return withCondition(status, succeeds ? 'SuccessCriteriaMet' : 'FailureTarget', true, reason, message);
}

export const withEnd = (status: JobStatus, { succeeds, reason, message }: Ending): JobStatus =>
  withCondition(
    { ...status, completionTime: succeeds ? now() : undefined },
    succeeds ? 'Complete' : 'Failed',
    true,
    reason,
    message,
  );
