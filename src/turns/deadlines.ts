import { MAX_TIMER_MS } from '../machinery/time.ts';

/** So that many deadlines close together cost few sweeps. */
const MIN_SWEEP_INTERVAL_MS = 10;

export interface Timed {
  /** On the clock of `performance.now()`. */
  readonly deadline: number;
  /** Where Deadlines keeps it, or -1. */
  slot: number;
}

/**
 * The requests under way. A timer for each would cost a small request a twentieth more, so one serves all. That is set
 * anew only for a deadline before the one it waits for.
 */
export class Deadlines<T extends Timed> {
  private readonly pending: T[] = [];
  private timer: NodeJS.Timeout | undefined;
  private sweepAt = Infinity;

  constructor(private readonly expire: (item: T) => void) {}

  get size(): number {
    return this.pending.length;
  }

  add(item: T): void {
    item.slot = this.pending.push(item) - 1;
    if (item.deadline < this.sweepAt) this.sweepBy(item.deadline);
  }

  remove(item: T): void {
    if (item.slot < 0) return;
    const last = this.pending.pop() as T;
    if (last !== item) this.pending[item.slot] = last;
    last.slot = item.slot;
    item.slot = -1;
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private sweepBy(time: number): void {
    clearTimeout(this.timer);
    this.sweepAt = time;
    const delay = Math.min(Math.max(time - performance.now(), MIN_SWEEP_INTERVAL_MS), MAX_TIMER_MS);
    this.timer = setTimeout(() => this.sweep(), delay).unref();
  }

  private sweep(): void {
    const now = performance.now();
    for (const item of this.pending.filter(({ deadline }) => deadline <= now)) {
      this.remove(item);
      this.expire(item);
    }
    this.sweepAt = Infinity;
    if (this.size > 0) this.sweepBy(this.pending.reduce((first, { deadline }) => Math.min(first, deadline), Infinity));
  }
}
