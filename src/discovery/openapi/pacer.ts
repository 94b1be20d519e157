import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 4;

/** Lets the event loop turn during long work. Builds that run at once share one slice of each turn. */
export class Pacer {
  private sliceEnd = 0;
  private nextTurn: Promise<void> | undefined;

  /** Await this between steps. */
  pause(): Promise<void> | undefined {
    if (performance.now() < this.sliceEnd) return undefined;
    this.nextTurn ??= setImmediate().then(() => {
      this.nextTurn = undefined;
      this.sliceEnd = performance.now() + SLICE_MS;
    });
    return this.nextTurn;
  }
}
