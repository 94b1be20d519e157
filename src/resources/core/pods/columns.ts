// A pod as `kubectl get` shows it.
import type { ContainerStateTerminated, ContainerStatus, Pod } from '#catalog/types/core.v1.ts';
import type { TableRowCondition } from '#catalog/types/meta.v1.ts';
import { hasCondition, hasFinished } from '../../../kind-helpers/pod-conditions.ts';
import { isSidecar } from '../../../kind-helpers/pod-containers.ts';
import { ageColumn, ageOf, nameColumn, textColumn, wide } from '../../../registry/columns.ts';
import type { Column } from '../../../registry/definition.ts';

const NONE = '<none>';

interface Progress {
  /** The state of the init container that the pod is waiting for, if there is one. */
  readonly waitingFor: string | undefined;
  readonly ready: number;
  /** The containers whose restarts count. */
  readonly counted: readonly ContainerStatus[];
  readonly isPastInit: boolean;
}

const whyEnded = ({ reason, signal, exitCode }: ContainerStateTerminated): string =>
  reason ?? (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);

const isRunningAndReady = ({ ready, state }: ContainerStatus): boolean =>
  ready && state.running !== undefined && !state.waiting?.reason && !state.terminated;

function progressOf({ spec, status }: Pod): Progress {
  const { initContainerStatuses: inits = [], containerStatuses = [] } = status;
  const sidecars = new Set(spec.initContainers?.filter(isSidecar).map(({ name }) => name));
  const hasSucceeded = ({ state }: ContainerStatus): boolean => state.terminated?.exitCode === 0;
  const index = inits.findIndex((each) => !hasSucceeded(each) && !(sidecars.has(each.name) && each.started));
  const passed = index < 0 ? inits : inits.slice(0, index);
  const reached = index < 0 ? inits : inits.slice(0, index + 1);

  const { terminated, waiting } = inits[index]?.state ?? {};
  const reason = waiting?.reason === 'PodInitializing' ? undefined : waiting?.reason;
  const step = terminated ? whyEnded(terminated) : (reason ?? `${index}/${spec.initContainers?.length ?? 0}`);
  const isPastInit = index < 0 || hasCondition(status, 'Initialized');
  const readySidecars = passed.filter((each) => each.ready && !hasSucceeded(each)).length;
  return {
    waitingFor: index < 0 ? undefined : `Init:${step}`,
    ready: readySidecars + (isPastInit ? containerStatuses.filter(isRunningAndReady).length : 0),
    counted: isPastInit ? [...reached.filter(({ name }) => sidecars.has(name)), ...containerStatuses] : reached,
    isPastInit,
  };
}

function readiness(pod: Pod): string {
  const { containers, initContainers = [] } = pod.spec;
  return `${progressOf(pod).ready}/${(containers?.length ?? 0) + initContainers.filter(isSidecar).length}`;
}

function summary(pod: Pod, showsFailure: boolean): string {
  const { metadata, status } = pod;
  if (metadata.deletionTimestamp && status.reason === 'NodeLost') return 'Unknown';
  if (metadata.deletionTimestamp && !hasFinished(status)) return 'Terminating';
  const isGated = status.conditions?.some(
    ({ type, reason }) => type === 'PodScheduled' && reason === 'SchedulingGated',
  );
  const { waitingFor, isPastInit } = progressOf(pod);
  const ofPod = waitingFor ?? (isGated ? 'SchedulingGated' : (status.reason ?? status.phase ?? ''));
  if (!isPastInit) return ofPod;

  const { containerStatuses = [] } = status;
  const reasons = containerStatuses.map(
    ({ state }) => state.waiting?.reason ?? (state.terminated && whyEnded(state.terminated)),
  );
  const reason = reasons.find(Boolean) ?? ofPod;
  if (reason !== 'Completed') return reason;
  const isRunning = containerStatuses.some(isRunningAndReady);
  if (isRunning && hasCondition(status, 'Ready')) return 'Running';
  const failed = containerStatuses.find(({ state }) => !state.waiting?.reason && state.terminated?.exitCode);
  if (showsFailure && failed?.state.terminated) return whyEnded(failed.state.terminated);
  return isRunning ? 'NotReady' : reason;
}

function restarts(pod: Pod): string {
  let [count, last] = [0, ''];
  for (const { restartCount, lastState } of progressOf(pod).counted) {
    const ended = lastState.terminated?.finishedAt ?? '';
    count += restartCount;
    if (ended > last) last = ended;
  }
  return count !== 0 && last ? `${count} (${ageOf(last)} ago)` : String(count);
}

function readinessGates({ spec: { readinessGates: gates }, status }: Pod): string {
  if (!gates) return NONE;
  const statuses = new Map(status.conditions?.toReversed().map((condition) => [condition.type, condition.status]));
  return `${gates.filter(({ conditionType }) => statuses.get(conditionType) === 'True').length}/${gates.length}`;
}

/** With `showsFailure`, a container that has completed does not hide a later one that has failed. */
export const podColumns = (showsFailure: boolean): Column<Pod>[] => [
  nameColumn,
  textColumn('Ready', readiness, 'How many of its containers are ready.'),
  textColumn(
    'Status',
    (pod: Pod) => summary(pod, showsFailure),
    'The state of the pod, or of the container that most needs attention.',
  ),
  textColumn('Restarts', restarts, 'How often its containers were restarted, and when that last happened.'),
  ageColumn,
  wide(textColumn('IP', ({ status }: Pod) => status.podIP ?? NONE)),
  wide(textColumn('Node', ({ spec }: Pod) => spec.nodeName ?? NONE)),
  wide(textColumn('Nominated Node', ({ status }: Pod) => status.nominatedNodeName ?? NONE)),
  wide(textColumn('Readiness Gates', readinessGates)),
];

export function podRowConditions({ status }: Pod): TableRowCondition[] | undefined {
  if (!hasFinished(status)) return undefined;
  const message = status.phase === 'Failed' ? 'The pod failed.' : 'The pod has completed successfully.';
  return [{ type: 'Completed', status: 'True', reason: status.phase, message }];
}
