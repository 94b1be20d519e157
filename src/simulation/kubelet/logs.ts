// What `kubectl logs` gets from a simulated container.
import { PassThrough, type Readable } from 'node:stream';
import type { ContainerStatus, Pod, PodLogOptions } from '#catalog/types/core.v1.ts';
import { containerStatusesOf } from '../../kind-helpers/pod-containers.ts';
import { badRequest, quote } from '../../machinery/errors/status-error.ts';
import { POD } from '../kinds.ts';
import { keyFor, nameOf, timeOf } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';

const statusOf = (pod: Pod | undefined, container: string): ContainerStatus | undefined =>
  containerStatusesOf(pod?.status ?? {}).find(({ name }) => name === container);

/** When the run began whose log is asked for. Throws if there was none. */
function startOf(pod: Pod, container: string, previous: boolean | undefined): string {
  const { state = {}, lastState = {} } = statusOf(pod, container) ?? {};
  const run = previous ? lastState.terminated : (state.running ?? state.terminated ?? lastState.terminated);
  if (run) return run.startedAt ?? '';
  const named = `container ${quote(container)} in pod ${quote(nameOf(pod))}`;
  if (previous) throw badRequest(`previous terminated ${named} not found`);
  const { reason = 'ContainerCreating' } = state.waiting ?? {};
  throw badRequest(
    `${named} is waiting to start: ${reason === 'ImagePullBackOff' ? 'trying and failing to pull image' : reason}`,
  );
}

export class Logs {
  /** By a pod's key, the logs that are being followed, each with the id of its container. */
  private readonly followed = new Map<string, Map<PassThrough, string | undefined>>();

  constructor(cluster: Cluster) {
    cluster.mirror(POD).follow((pod, _, key) => {
      for (const [stream, id] of this.followed.get(key) ?? [])
        if (
          !containerStatusesOf(pod?.status ?? {}).some(({ containerID, state }) => containerID === id && state.running)
        )
          stream.end();
    });
  }

  /** All of `text` counts as printed when the container started. */
  open(pod: Pod, container: string, text: string, options: PodLogOptions): Readable {
    const { previous, timestamps, sinceTime, sinceSeconds, tailLines, limitBytes, follow } = options;
    const startedAt = startOf(pod, container, previous);
    const since = sinceSeconds ? Date.now() - Number(sinceSeconds) * 1000 : timeOf(sinceTime);
    const all = timeOf(startedAt) + 1000 > since ? (text.match(/[^\n]*\n|[^\n]+/g) ?? []) : [];
    const lines = all.slice(Math.max(all.length - Number(tailLines ?? Infinity), 0));
    const stamp = timestamps ? `${startedAt.replace('Z', '.000000000Z')} ` : '';
    const bytes = Buffer.from(lines.map((line) => stamp + line).join(''));
    const limit = Number(limitBytes ?? Infinity);

    const stream = new PassThrough();
    stream.write(bytes.subarray(0, limit));
    const status = statusOf(pod, container);
    if (!follow || previous || !status?.state.running || bytes.length >= limit) return stream.end();
    const key = keyFor(pod);
    const streams = (this.followed.get(key) ?? new Map()).set(stream, status.containerID);
    this.followed.set(key, streams);
    return stream.on('close', () => streams.delete(stream) && streams.size === 0 && this.followed.delete(key));
  }
}
