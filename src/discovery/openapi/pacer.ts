import { setImmediate } from 'node:timers/promises';

const [LEAST_SLICE_MS, MOST_SLICE_MS] = [4, 20];

/** Lets the event loop turn during long work. Builds that run at once share one slice of each turn. */
export class Pacer {
  private sliceEnd = 0;
  private nextTurn: Promise<void> | undefined;

  /** Await this between steps. */
  pause(): Promise<void> | undefined {
    const pausedAt = performance.now();
    if (pausedAt < this.sliceEnd) return undefined;
    this.nextTurn ??= setImmediate().then(() => {
      this.nextTurn = undefined;
      // As long as the rest of the turn took, so that a busy server still gets its documents made.
      const now = performance.now();
      this.sliceEnd = now + Math.min(Math.max(now - pausedAt, LEAST_SLICE_MS), MOST_SLICE_MS);
    });
    return this.nextTurn;
  }
}
