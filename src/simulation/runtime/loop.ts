import { MAX_TIMER_MS } from '../../machinery/time.ts';
import type { Logger } from '../../observability/log.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import type { Gate } from './gate.ts';

/** A sync looks at several thousand objects in a millisecond, so with this it takes a small share of the thread. */
const OBJECTS_PER_MS_OF_REST = 50;
/** While so many syncs wait, what one would write now is soon out of date. */
const BUSY_BACKLOG = 64;
const MAX_BUSY_REST_MS = 1000;

export interface LoopParts {
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly gate: Gate;
  /** How many keys wait, in all loops. */
  backlog(): number;
}

/** A controller's queue, with timers. */
export class Loop {
  readonly waiting = new Set<string>();
  private readonly queue: WorkQueue;
  private readonly timers = new Map<string, { dueAt: number; timer: NodeJS.Timeout }>();
  /** For a key that rests, whether it has been added meanwhile. */
  private readonly resting = new Map<string, boolean>();

  constructor(
    what: string,
    private readonly context: LoopParts,
    sync: (key: string) => Promise<unknown>,
  ) {
    this.queue = new WorkQueue(what, context, async (key) => {
      this.waiting.delete(key);
      clearTimeout(this.timers.get(key)?.timer);
      this.timers.delete(key);
      if (!(await context.gate.run(() => sync(key))) && !context.signal.aborted) this.add(key);
    });
    context.signal.addEventListener('abort', () => {
      for (const { timer } of this.timers.values()) clearTimeout(timer);
    });
  }

  add(key: string): void {
    if (this.resting.has(key)) return void this.resting.set(key, true);
    this.waiting.add(key);
    this.queue.add(key);
  }

  addAll(keys: Iterable<string>): void {
    for (const key of keys) this.add(key);
  }

  /** The earliest time holds, until the key's next sync. That must ask again if it is still early. */
  after(key: string, delayMs: number): void {
    const dueAt = performance.now() + delayMs;
    const earlier = this.timers.get(key);
    if (dueAt >= (earlier?.dueAt ?? Infinity) || this.context.signal.aborted) return;
    clearTimeout(earlier?.timer);
    const timer = setTimeout(() => this.add(key), Math.min(Math.max(Math.ceil(delayMs), 1), MAX_TIMER_MS)).unref();
    this.timers.set(key, { dueAt, timer });
  }

  /** Keeps the next sync off for longer the more objects this one looks at, so that many changes share its cost. */
  rest(key: string, objects: number): void {
    const backlog = this.context.backlog();
    const restMs =
      objects / OBJECTS_PER_MS_OF_REST +
      (backlog < BUSY_BACKLOG ? 0 : Math.min(backlog, objects * 10, MAX_BUSY_REST_MS));
    if (restMs < 1 || this.resting.has(key)) return;
    this.resting.set(key, false);
    setTimeout(() => {
      const wasAdded = this.resting.get(key);
      this.resting.delete(key);
      if (wasAdded) this.add(key);
    }, restMs).unref();
  }

  settled(): Promise<void> {
    return this.queue.settled();
  }
}
