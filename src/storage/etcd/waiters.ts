const SWEEP_MS = 100;

export interface Waiter {
  /** Unknown until etcd has answered a call that was sent after the waiter arrived. */
  revision: number | undefined;
  readonly deadline: number;
  resolve(): void;
  reject(error: Error): void;
}

/** Those who wait for a revision, with one timer for all. */
export class Waiters {
  private all: Waiter[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly timedOut: () => Error) {}

  add(revision: number | undefined, deadline: number): Promise<void> {
    this.timer ??= setInterval(() => this.sweep(), SWEEP_MS);
    return new Promise((resolve, reject) => this.all.push({ revision, deadline, resolve, reject }));
  }

  withoutRevision(): Waiter[] {
    return this.all.filter(({ revision }) => revision === undefined);
  }

  /** For revisions that may no longer mean what they did. */
  forgetRevisions(): void {
    for (const waiter of this.all) waiter.revision = undefined;
  }

  release(reached: number): void {
    this.all = this.all.filter(({ revision = Infinity, resolve }) => revision > reached || resolve());
  }

  rejectAll(error: Error): void {
    clearInterval(this.timer);
    for (const { reject } of this.all.splice(0)) reject(error);
  }

  private sweep(): void {
    const now = performance.now();
    this.all = this.all.filter(({ deadline, reject }) => deadline > now || reject(this.timedOut()));
    if (this.all.length === 0) this.timer = void clearInterval(this.timer);
  }
}
