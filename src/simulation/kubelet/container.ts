// The life of one container, which never runs. These functions write nothing.
import { randomUUID } from 'node:crypto';
import type { Container, ContainerStateTerminated, ContainerStatus } from '#catalog/types/core.v1.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { formatDuration, now } from '../../machinery/time.ts';
import { backoffMs } from '../runtime/backoff.ts';
import type { Script } from './scripts.ts';

/** How long the container of a pod that does not always restart runs, unless a script says. */
const MOMENT_MS = 20;
const CRASH_LOOP = 'CrashLoopBackOff';
const [KILLED, TERMINATED] = [137, 143];

/** What a container's next state depends on, besides its last one. */
export interface Situation {
  readonly container: Container;
  readonly script: Script;
  readonly restartPolicy: string;
  /** By default it runs until it is stopped, for a moment, or for no time at all. */
  readonly runs: 'always' | 'briefly' | 'at once';
  /** Such as `web_default(uid)`. */
  readonly podName: string;
  /** Since its last state began. */
  readonly elapsedMs: number;
  configProblem(): string | undefined;
  wakeIn(delayMs: number): void;
}

interface Ending {
  readonly afterMs: number;
  readonly exitCode: number;
  readonly reason?: string;
}

function endingOf({ script, runs }: Situation): Ending | undefined {
  const { outcome = script.exitCode !== undefined || runs !== 'always' ? 'Exit' : 'Ready', exitCode, afterMs } = script;
  if (outcome === 'OOMKilled') return { afterMs: afterMs ?? 0, exitCode: KILLED, reason: outcome };
  if (outcome === CRASH_LOOP) return { afterMs: afterMs ?? 0, exitCode: exitCode ?? 1 };
  // An image that is there is not pulled again, so the container goes on as it would without a script.
  const isUnaffected = outcome === 'ImagePullBackOff' && runs !== 'always';
  return outcome === 'Exit' || isUnaffected
    ? { afterMs: afterMs ?? (runs === 'briefly' ? MOMENT_MS : 0), exitCode: exitCode ?? 0 }
    : undefined;
}

function restarts({ container, restartPolicy }: Situation, exitCode: number): boolean {
  const isListed = container.restartPolicyRules?.some(
    ({ exitCodes }) => Boolean(exitCodes?.values?.includes(exitCode)) === (exitCodes?.operator === 'In'),
  );
  return isListed || restartPolicy === 'Always' || (restartPolicy === 'OnFailure' && exitCode !== 0);
}

export const waiting = (status: ContainerStatus, reason: string, message?: string): ContainerStatus => ({
  ...status,
  state: { waiting: { reason, message } },
  ready: false,
  started: false,
});

export const unstarted = ({ name, image = '' }: Container): ContainerStatus => ({
  name,
  state: {},
  lastState: {},
  ready: false,
  restartCount: 0,
  image,
  imageID: '',
  started: false,
});

function terminated(status: ContainerStatus, { exitCode, reason }: Omit<Ending, 'afterMs'>): ContainerStatus {
  const { containerID, state } = status;
  const end: ContainerStateTerminated = {
    exitCode,
    reason: reason ?? (exitCode === 0 ? 'Completed' : 'Error'),
    startedAt: state.running?.startedAt ?? now(),
    finishedAt: now(),
    containerID,
  };
  return { ...status, state: { terminated: end }, ready: false, started: false };
}

/** A server stops cleanly when it is told to, and work that is cut short fails. */
export const stopped = (status: ContainerStatus, isServer: boolean): ContainerStatus =>
  status.state.running ? terminated(status, { exitCode: isServer ? 0 : TERMINATED }) : status;

function start(status: ContainerStatus, situation: Situation): ContainerStatus {
  const {
    container: { image = '' },
    script,
  } = situation;
  if (script.outcome === 'ImagePullBackOff')
    return waiting({ ...status, image }, script.outcome, `Back-off pulling image ${quote(image)}`);
  const problem = situation.configProblem();
  if (problem) return waiting(status, 'CreateContainerConfigError', problem);
  const started = {
    ...status,
    state: { running: { startedAt: now() } },
    restartCount: status.restartCount + Number(status.containerID !== undefined),
    image,
    imageID: `simulated://${image}`,
    containerID: `simulated://${randomUUID()}`,
    started: true,
  };
  return run(started, { ...situation, elapsedMs: 0 });
}

function run(status: ContainerStatus, situation: Situation): ContainerStatus {
  const { container, script, elapsedMs, podName } = situation;
  const ending = endingOf(situation);
  const leftMs = (ending?.afterMs ?? script.afterMs ?? 0) - elapsedMs;
  if (leftMs > 0) situation.wakeIn(leftMs);
  if (!ending) return { ...status, ready: script.outcome !== 'NeverReady' && leftMs <= 0 };
  if (leftMs > 0) return { ...status, ready: script.outcome !== CRASH_LOOP };

  const ended = terminated(status, ending);
  if (!restarts(situation, ending.exitCode)) return ended;
  const delayMs = backoffMs(status.restartCount + 1);
  situation.wakeIn(delayMs);
  const message = `back-off ${formatDuration(BigInt(delayMs) * 1_000_000n)} restarting failed container=${container.name} pod=${podName}`;
  return waiting({ ...ended, lastState: ended.state }, CRASH_LOOP, message);
}

export function advance(status: ContainerStatus, situation: Situation): ContainerStatus {
  const { state, image, restartCount } = status;
  const hasNewImage = image !== (situation.container.image ?? '');
  if (state.terminated) return status;
  if (state.running)
    return hasNewImage
      ? start({ ...status, lastState: stopped(status, true).state }, situation)
      : run(status, situation);
  // Once its script is gone it is tried at once, however long the back-off has become.
  const waits =
    state.waiting?.reason === CRASH_LOOP &&
    !hasNewImage &&
    endingOf(situation)?.exitCode === status.lastState.terminated?.exitCode;
  const leftMs = waits ? backoffMs(restartCount + 1) - situation.elapsedMs : 0;
  if (leftMs <= 0) return start(status, situation);
  situation.wakeIn(leftMs);
  return status;
}
