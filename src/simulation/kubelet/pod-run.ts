// One step in the life of a pod: from the status that it has to the next. This writes nothing.
import type { Container, ContainerStatus, Pod, PodStatus } from '#catalog/types/core.v1.ts';
import { hasFinished } from '../../kind-helpers/pod-conditions.ts';
import { isSidecar } from '../../kind-helpers/pod-containers.ts';
import { now } from '../../machinery/time.ts';
import type { Features } from '../../releases/features.ts';
import { nameOf, timeOf, uidOf } from '../objects.ts';
import { advance, type Situation, stopped, unstarted, waiting } from './container.ts';
import { conditionsOf, letsOthersStart, phaseOf } from './pod-status.ts';
import type { Script } from './scripts.ts';

/** What a pod finds on its node. */
export interface Surroundings {
  readonly features: Features;
  readonly hostIP: string;
  /** Absent while its volumes cannot be mounted. */
  readonly podIP: string | undefined;
  scriptOf(container: Container, isInit: boolean): Script;
  configProblem(container: Container): string | undefined;
  /** Since the container came to this state. */
  elapsedMs(status: ContainerStatus): number;
  wakeIn(delayMs: number): void;
}

export const fullName = (pod: Pod): string => `${nameOf(pod)}_${pod.metadata.namespace}(${uidOf(pod)})`;

function containerStatuses(pod: Pod, around: Surroundings): PodStatus {
  const { spec, status } = pod;
  const { initContainers = [], restartPolicy: podPolicy = 'Always' } = spec;
  const tracksResources = around.features.has('InPlacePodVerticalScaling');
  let mayStart = around.podIP !== undefined;

  function next(
    container: Container,
    known: ContainerStatus[] | undefined,
    isInit: boolean,
    restartPolicy: string,
    runs: Situation['runs'],
  ): ContainerStatus {
    const last = known?.find(({ name }) => name === container.name) ?? unstarted(container);
    if (!mayStart && !last.containerID)
      return waiting(last, initContainers.length > 0 ? 'PodInitializing' : 'ContainerCreating');
    const advanced = advance(last, {
      ...{ container, restartPolicy, runs, podName: fullName(pod), wakeIn: around.wakeIn },
      script: around.scriptOf(container, isInit),
      elapsedMs: around.elapsedMs(last),
      configProblem: () => around.configProblem(container),
    });
    const { resources } = container;
    return tracksResources && advanced.containerID
      ? { ...advanced, allocatedResources: resources.requests, resources }
      : advanced;
  }

  const initContainerStatuses = initContainers.map((container) => {
    const policy = container.restartPolicy ?? (podPolicy === 'Never' ? 'Never' : 'OnFailure');
    const advanced = next(
      container,
      status.initContainerStatuses,
      true,
      policy,
      isSidecar(container) ? 'always' : 'at once',
    );
    mayStart &&= letsOthersStart(container, advanced);
    return isSidecar(container) ? advanced : { ...advanced, ready: letsOthersStart(container, advanced) };
  });
  return {
    initContainerStatuses,
    containerStatuses: (spec.containers ?? []).map((container) => {
      const policy = container.restartPolicy ?? podPolicy;
      return next(container, status.containerStatuses, false, policy, policy === 'Always' ? 'always' : 'briefly');
    }),
    ephemeralContainerStatuses: spec.ephemeralContainers?.map((container) => ({
      ...next(container, status.ephemeralContainerStatuses, true, 'Never', 'always'),
      ready: false,
    })),
  };
}

/** Stops whatever still runs. */
export function endedStatus(pod: Pod, running: PodStatus, phase?: string): PodStatus {
  const isServer = (pod.spec.restartPolicy ?? 'Always') === 'Always';
  const status = {
    ...running,
    initContainerStatuses: running.initContainerStatuses?.map((each) => stopped(each, true)),
    containerStatuses: running.containerStatuses?.map((each) => stopped(each, isServer)),
    ephemeralContainerStatuses: running.ephemeralContainerStatuses?.map((each) => stopped(each, true)),
  };
  status.phase =
    phase ??
    (status.containerStatuses?.every(({ state }) => state.terminated?.exitCode === 0) ? 'Succeeded' : 'Failed');
  return { ...status, conditions: conditionsOf(pod, status) };
}

export function nextStatus(pod: Pod, around: Surroundings): PodStatus {
  const { features, hostIP, podIP } = around;
  const status: PodStatus = {
    ...pod.status,
    ...containerStatuses(pod, around),
    observedGeneration: features.has('PodObservedGenerationTracking') ? pod.metadata.generation : undefined,
    hostIP,
    hostIPs: features.has('PodHostIPs') ? [{ ip: hostIP }] : undefined,
    podIP,
    podIPs: podIP ? [{ ip: podIP }] : undefined,
    startTime: pod.status.startTime ?? now(),
  };
  status.phase = phaseOf(pod, status);
  if (hasFinished(status)) return endedStatus(pod, status, status.phase);

  const leftMs = timeOf(status.startTime) + Number(pod.spec.activeDeadlineSeconds ?? Infinity) * 1000 - Date.now();
  if (leftMs <= 0)
    return endedStatus(
      pod,
      {
        ...status,
        reason: 'DeadlineExceeded',
        message: 'Pod was active on the node longer than the specified deadline',
      },
      'Failed',
    );
  around.wakeIn(leftMs);
  return { ...status, conditions: conditionsOf(pod, status) };
}
