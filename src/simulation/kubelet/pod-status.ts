// A pod's phase and conditions, as they follow from its containers.
import type { Container, ContainerStatus, Pod, PodCondition, PodStatus } from '#catalog/types/core.v1.ts';
import { hasFinished } from '../../kind-helpers/pod-conditions.ts';
import { isSidecar } from '../../kind-helpers/pod-containers.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { now } from '../../machinery/time.ts';
import { conditionOf, statusText } from '../conditions.ts';

type Verdict = Pick<PodCondition, 'status' | 'reason' | 'message'>;

/** Whether the containers after this init container may start. */
export const letsOthersStart = (container: Container, status: ContainerStatus | undefined): boolean =>
  isSidecar(container) ? status?.containerID !== undefined : status?.state.terminated?.exitCode === 0;

export function phaseOf({ spec }: Pod, { initContainerStatuses = [], containerStatuses = [] }: PodStatus): string {
  const hasFailed = ({ state }: ContainerStatus): boolean => Boolean(state.terminated?.exitCode);
  if (
    spec.initContainers?.some(
      (each, index) => !isSidecar(each) && initContainerStatuses[index]?.state.terminated?.exitCode,
    )
  )
    return 'Failed';
  if (containerStatuses.some(({ containerID }) => !containerID)) return 'Pending';
  if (containerStatuses.some(({ state }) => !state.terminated)) return 'Running';
  return containerStatuses.some(hasFailed) ? 'Failed' : 'Succeeded';
}

const unless = (names: readonly string[], reason: string, what: string): Verdict =>
  names.length === 0
    ? { status: 'True' }
    : { status: 'False', reason, message: `containers with ${what} status: [${names.join(' ')}]` };

function gatesVerdict({ spec }: Pod, status: PodStatus): Verdict {
  const problems = (spec.readinessGates ?? []).flatMap(({ conditionType }) => {
    const condition = conditionOf(status, conditionType);
    if (!condition) return `corresponding condition of pod readiness gate ${quote(conditionType)} does not exist.`;
    return condition.status === 'True'
      ? []
      : `the status of pod readiness gate ${quote(conditionType)} is not "True", but ${condition.status}`;
  });
  return problems.length === 0
    ? { status: 'True' }
    : { status: 'False', reason: 'ReadinessGatesNotReady', message: problems.join(', ') };
}

/** Those that a kubelet owns come after any others. */
export function conditionsOf(pod: Pod, status: PodStatus): PodCondition[] {
  const { phase, initContainerStatuses = [], containerStatuses = [], observedGeneration } = status;
  const { initContainers = [] } = pod.spec;
  const incomplete = initContainers.filter((each, index) => !letsOthersStart(each, initContainerStatuses[index]));
  const sidecars = initContainerStatuses.filter((_, index) => isSidecar(initContainers[index] as Container));
  const unready = [...sidecars, ...containerStatuses].filter(({ ready }) => !ready);
  const end = hasFinished(status)
    ? { status: 'False', reason: phase === 'Succeeded' ? 'PodCompleted' : 'PodFailed' }
    : undefined;
  const containers =
    end ??
    unless(
      unready.map(({ name }) => name),
      'ContainersNotReady',
      'unready',
    );
  const verdicts: Record<string, Verdict> = {
    PodReadyToStartContainers: { status: statusText(status.podIP && !end) },
    Initialized:
      phase === 'Succeeded'
        ? { status: 'True', reason: 'PodCompleted' }
        : unless(
            incomplete.map(({ name }) => name),
            'ContainersNotInitialized',
            'incomplete',
          ),
    Ready: containers.status === 'True' ? gatesVerdict(pod, status) : containers,
    ContainersReady: containers,
    PodScheduled: { status: 'True' },
  };
  const own = Object.entries(verdicts).map(([type, verdict]): PodCondition => {
    const old = conditionOf(status, type);
    return {
      type,
      observedGeneration,
      lastProbeTime: null,
      lastTransitionTime: old?.status === verdict.status ? old.lastTransitionTime : now(),
      ...verdict,
    };
  });
  return [...(status.conditions ?? []).filter(({ type }) => !Object.hasOwn(verdicts, type)), ...own];
}
