import { hasReason, messageOf } from '../machinery/errors/status-error.ts';
import type { Logger } from '../observability/log.ts';
import { paceOf } from '../turns/pace.ts';

/** Enough to share a sync, and few enough to leave the thread to requests. */
const AT_ONCE = 16;
const RETRY_MS = { first: 20, longest: 30_000 };

/** Runs `work` for each key that is added: never twice at once, and again if the key was added meanwhile or it failed. */
export class WorkQueue {
  private readonly waiting = new Set<string>();
  /** Whether each must be run again. */
  private readonly running = new Map<string, boolean>();
  private readonly retries = new Map<string, { delayMs: number; timer: NodeJS.Timeout }>();
  private readonly workers = new Set<Promise<void>>();

  constructor(
    private readonly what: string,
    private readonly context: { readonly log: Logger; readonly signal: AbortSignal },
    private readonly work: (key: string) => Promise<unknown>,
  ) {
    context.signal.addEventListener('abort', () => {
      for (const { timer } of this.retries.values()) clearTimeout(timer);
    });
  }

  add(key: string): void {
    if (this.running.has(key)) this.running.set(key, true);
    else this.waiting.add(key);
    if (this.workers.size >= Math.min(AT_ONCE, this.running.size + this.waiting.size)) return;
    // A change is announced while the store is still publishing, which is no time to write.
    const worker: Promise<void> = Promise.resolve().then(() => this.drain(worker));
    this.workers.add(worker);
  }

  /** Resolves when nothing is left but what has failed. */
  async settled(): Promise<void> {
    while (this.workers.size > 0) await Promise.all(this.workers);
  }

  private async drain(worker: Promise<void>): Promise<void> {
    const pace = paceOf(this.what);
    for (const key of this.waiting) {
      if (this.context.signal.aborted) break;
      this.waiting.delete(key);
      this.running.set(key, false);
      await this.attempt(key);
      if (this.running.get(key)) this.waiting.add(key);
      this.running.delete(key);
      if (!pace.hasTime()) await pace.nextTurn();
    }
    this.workers.delete(worker);
  }

  private async attempt(key: string): Promise<void> {
    const earlier = this.retries.get(key);
    clearTimeout(earlier?.timer);
    this.retries.delete(key);
    try {
      await this.work(key);
    } catch (error) {
      if (this.context.signal.aborted) return;
      const isRace = ['NotFound', 'AlreadyExists', 'Conflict'].some((reason) => hasReason(error, reason));
      if (!isRace && !earlier) this.context.log.error(`Unable to ${this.what}`, { key, err: messageOf(error) });
      const delayMs = earlier ? Math.min(earlier.delayMs * 2, RETRY_MS.longest) : RETRY_MS.first;
      this.retries.set(key, { delayMs, timer: setTimeout(() => this.add(key), delayMs).unref() });
    }
  }
}
