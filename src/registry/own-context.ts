import type { Context } from '../contracts/context.ts';
import { timedOut } from '../machinery/errors/status-error.ts';
import { type Pace, paceOf } from '../turns/pace.ts';

export const DEFAULT_TIMEOUT_MS = 60_000;

const OWN_WRITES = paceOf('own writes');

/** For a write of the server's own, which no client can give up on. */
export class OwnContext implements Context {
  readonly deadline: number = performance.now() + DEFAULT_TIMEOUT_MS;
  readonly pace: Pace = OWN_WRITES;

  get signal(): AbortSignal {
    return AbortSignal.timeout(Math.max(Math.ceil(this.deadline - performance.now()), 0));
  }

  throwIfCancelled(): void {
    if (performance.now() > this.deadline) throw timedOut();
  }
}
