import type { Pod } from '#catalog/types/core.v1.ts';
import { containerStatusesOf } from '../../kind-helpers/pod-containers.ts';
import { uidOf } from '../objects.ts';

/** No container can have this name. */
const DELETION = '';

/** When each container came to the state that it is in. Scripts count in milliseconds, and a status only has seconds. */
export class StateClock {
  private readonly byPod = new Map<string, Map<string, { state: string; since: number }>>();

  observe(pod: Pod): void {
    const states = this.byPod.get(uidOf(pod)) ?? new Map();
    const note = (name: string, state: string): unknown =>
      states.get(name)?.state === state || states.set(name, { state, since: performance.now() });
    for (const { name, containerID, state } of containerStatusesOf(pod.status))
      note(name, `${containerID} ${Boolean(state.running)}`);
    note(DELETION, String(pod.metadata.deletionTimestamp !== undefined));
    this.byPod.set(uidOf(pod), states);
  }

  elapsedMs(pod: Pod, container: string): number {
    const since = this.byPod.get(uidOf(pod))?.get(container)?.since;
    return since === undefined ? 0 : performance.now() - since;
  }

  sinceDeletionMs(pod: Pod): number {
    return this.elapsedMs(pod, DELETION);
  }

  forget(pod: Pod): void {
    this.byPod.delete(uidOf(pod));
  }
}
