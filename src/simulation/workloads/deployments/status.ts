// A Deployment's status and its conditions, which `kubectl rollout`, Helm and kstatus read.
import type { Deployment, DeploymentCondition, DeploymentStatus } from '#catalog/types/apps.v1.ts';
import { quote } from '../../../machinery/errors/status-error.ts';
import { now } from '../../../machinery/time.ts';
import { conditionOf, withoutCondition } from '../../conditions.ts';
import { nameOf, sumOf, timeOf } from '../../objects.ts';
import { allOf, availableIn, minAvailable, type Sets, sizeOf } from './sizes.ts';

const PROGRESSING = 'Progressing';
const [COMPLETE, TIMED_OUT, PAUSED] = ['NewReplicaSetAvailable', 'ProgressDeadlineExceeded', 'DeploymentPaused'];
const NO_DEADLINE = 2 ** 31 - 1;

const hasDeadline = ({ spec }: Deployment): boolean => (spec.progressDeadlineSeconds ?? NO_DEADLINE) !== NO_DEADLINE;

/** A condition that keeps its status and its reason is left as it is, unless it is to be `renewed`. */
function withCondition(
  status: DeploymentStatus,
  next: Pick<DeploymentCondition, 'type' | 'status' | 'reason' | 'message'>,
  renewed = false,
): DeploymentStatus {
  const old = conditionOf(status, next.type);
  const isSame = old?.status === next.status;
  if (isSame && old.reason === next.reason && !renewed) return status;
  const times = { lastUpdateTime: now(), lastTransitionTime: isSame ? old.lastTransitionTime : now() };
  return { ...status, conditions: [...withoutCondition(status.conditions, next.type), { ...next, ...times }] };
}

export const withProgress = (
  deployment: Deployment,
  status: string,
  reason: string,
  message: string,
): DeploymentStatus =>
  hasDeadline(deployment)
    ? withCondition(deployment.status, { type: PROGRESSING, status, reason, message })
    : deployment.status;

export const reportsProgress = ({ status }: Deployment): boolean => conditionOf(status, PROGRESSING) !== undefined;

/** Time spent paused must not count towards the deadline. */
export function withPause(deployment: Deployment): DeploymentStatus {
  const { spec, status } = deployment;
  const reason = conditionOf(status, PROGRESSING)?.reason;
  if (reason === TIMED_OUT || Boolean(spec.paused) === (reason === PAUSED)) return status;
  return spec.paused
    ? withProgress(deployment, 'Unknown', PAUSED, 'Deployment is paused')
    : withProgress(deployment, 'Unknown', 'DeploymentResumed', 'Deployment is resumed');
}

export function countedStatus(deployment: Deployment, sets: Sets): DeploymentStatus {
  const all = allOf(sets);
  const available = sumOf(all, availableIn);
  const countsTerminating = all.some(({ status }) => status.terminatingReplicas !== undefined);
  const status = {
    ...deployment.status,
    observedGeneration: deployment.metadata.generation,
    replicas: sumOf(all, ({ status }) => status.replicas),
    updatedReplicas: sets.current?.status.replicas ?? 0,
    readyReplicas: sumOf(all, ({ status }) => status.readyReplicas),
    availableReplicas: available,
    unavailableReplicas: Math.max(sumOf(all, sizeOf) - available, 0),
    terminatingReplicas: countsTerminating ? sumOf(all, ({ status }) => status.terminatingReplicas) : undefined,
  };
  return withCondition(
    status,
    available >= minAvailable(deployment)
      ? {
          type: 'Available',
          status: 'True',
          reason: 'MinimumReplicasAvailable',
          message: 'Deployment has minimum availability.',
        }
      : {
          type: 'Available',
          status: 'False',
          reason: 'MinimumReplicasUnavailable',
          message: 'Deployment does not have minimum availability.',
        },
  );
}

export const isComplete = (deployment: Deployment, status: DeploymentStatus): boolean =>
  [status.updatedReplicas, status.replicas, status.availableReplicas].every(
    (count = 0) => count === sizeOf(deployment),
  );

function hasAdvanced(before: DeploymentStatus, after: DeploymentStatus): boolean {
  const measures = ({
    replicas = 0,
    updatedReplicas = 0,
    readyReplicas = 0,
    availableReplicas = 0,
  }: DeploymentStatus): number[] => [updatedReplicas, updatedReplicas - replicas, readyReplicas, availableReplicas];
  const earlier = measures(before);
  return measures(after).some((measure, index) => measure > (earlier[index] ?? 0));
}

/** Infinite for a rollout that has ended, in either way. */
export function msToDeadline(deployment: Deployment, status: DeploymentStatus): number {
  const progress = conditionOf(status, PROGRESSING);
  if (!progress || progress.reason === COMPLETE || progress.reason === TIMED_OUT) return Infinity;
  return timeOf(progress.lastUpdateTime) + (deployment.spec.progressDeadlineSeconds ?? Infinity) * 1000 - Date.now();
}

function judgeProgress(deployment: Deployment, { current }: Sets, status: DeploymentStatus): DeploymentStatus {
  if (!hasDeadline(deployment)) return { ...status, conditions: withoutCondition(status.conditions, PROGRESSING) };
  if (status.replicas === status.updatedReplicas && conditionOf(status, PROGRESSING)?.reason === COMPLETE)
    return status;
  const subject = current ? `ReplicaSet ${quote(nameOf(current))}` : `Deployment ${quote(nameOf(deployment))}`;
  const saying = (holds: string, reason: string, what: string, renewed?: boolean): DeploymentStatus =>
    withCondition(status, { type: PROGRESSING, status: holds, reason, message: `${subject} ${what}.` }, renewed);
  if (isComplete(deployment, status)) return saying('True', COMPLETE, 'has successfully progressed');
  if (hasAdvanced(deployment.status, status)) return saying('True', 'ReplicaSetUpdated', 'is progressing', true);
  return msToDeadline(deployment, status) <= 0 ? saying('False', TIMED_OUT, 'has timed out progressing') : status;
}

export function rolloutStatus(deployment: Deployment, sets: Sets): DeploymentStatus {
  const status = judgeProgress(deployment, sets, countedStatus(deployment, sets));
  const [failure] = allOf(sets)
    .toReversed()
    .flatMap((set) => conditionOf(set.status, 'ReplicaFailure') ?? []);
  return failure
    ? withCondition(status, failure)
    : { ...status, conditions: withoutCondition(status.conditions, 'ReplicaFailure') };
}
