import type { ContainerStatus, Pod, PodStatus } from '#catalog/types/core.v1.ts';
import { containerStatusesOf } from '../../kind-helpers/pod-containers.ts';
import { POD } from '../kinds.ts';
import type { Recorder } from '../runtime/events.ts';
import { fullName } from './pod-run.ts';

function reportContainer(
  events: Recorder,
  pod: Pod,
  { name, state, containerID }: ContainerStatus,
  before: ContainerStatus | undefined,
): void {
  const { reason, message = '' } = state.waiting ?? {};
  const hasStarted = containerID !== before?.containerID;
  if (hasStarted) events.normal(POD, pod, 'Started', `Started container ${name}`);
  if (reason === before?.state.waiting?.reason && !hasStarted) return;
  if (reason === 'CrashLoopBackOff')
    events.warning(POD, pod, 'BackOff', `Back-off restarting failed container ${name} in pod ${fullName(pod)}`);
  else if (reason === 'CreateContainerConfigError') events.warning(POD, pod, 'Failed', `Error: ${message}`);
  else if (reason === 'ImagePullBackOff') {
    events.normal(POD, pod, 'BackOff', message);
    events.warning(POD, pod, 'Failed', `Error: ${reason}`);
  }
}

/** Says what has happened to a pod's containers, now that it has gone from its status to `next`. */
export function reportChanges(events: Recorder, pod: Pod, next: PodStatus): void {
  const earlier = containerStatusesOf(pod.status);
  for (const status of containerStatusesOf(next))
    reportContainer(
      events,
      pod,
      status,
      earlier.find(({ name }) => name === status.name),
    );
}
