import type { Pace } from '../turns/pace.ts';

/** What work knows of the request that it is done for. Whatever waits, or takes long, is given one. */
export interface Context {
  /** On the clock of `performance.now()`. */
  readonly deadline: number;
  /** Fires when the client leaves or the deadline passes. It is made when first read, so read it only to wait. */
  readonly signal: AbortSignal;
  readonly pace: Pace;
  /** Throws a 504 once the signal would have fired. */
  throwIfCancelled(): void;
}
