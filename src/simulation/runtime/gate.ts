import { setMaxListeners } from 'node:events';

function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Lets a restore happen while no controller is between reading and writing. */
export class Gate {
  private cancelling = newController();
  private readonly running = new Set<Promise<unknown>>();
  private closed: Promise<unknown> | undefined;

  constructor(private readonly stopping: AbortSignal) {
    stopping.addEventListener('abort', () => this.cancelling.abort());
  }

  /** Fires when the work that is under way must write no more. */
  get signal(): AbortSignal {
    return this.cancelling.signal;
  }

  /** Resolves to false if `work` was cancelled. */
  async run(work: () => Promise<unknown>): Promise<boolean> {
    while (this.closed !== undefined) await this.closed;
    const { signal } = this;
    const running = work();
    this.running.add(running);
    try {
      await running;
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      this.running.delete(running);
    }
    return !signal.aborted;
  }

  /** Cancels what is under way, and starts nothing until `work` is done. */
  async closeFor(work: () => Promise<void>): Promise<void> {
    while (this.closed !== undefined) await this.closed;
    this.cancelling.abort();
    const done = Promise.allSettled(this.running)
      .then(work)
      .finally(() => {
        if (!this.stopping.aborted) this.cancelling = newController();
        this.closed = undefined;
      });
    this.closed = done.catch(() => {});
    await done;
  }
}
