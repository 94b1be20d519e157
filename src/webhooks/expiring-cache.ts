import type { Context } from '../contracts/context.ts';
import type { Eventually } from '../machinery/object.ts';

const MAX_ENTRIES = 8192;

interface Load<T> {
  readonly result: Promise<T>;
  readonly cancelling: AbortController;
  waiters: number;
}

/** Remembers values for a time. When it is full, the oldest goes. */
export class ExpiringCache<T extends object> {
  private readonly entries = new Map<string, { value: T; until: number }>();
  private readonly pending = new Map<string, Load<T>>();

  get(key: string): T | undefined {
    const entry = this.entries.get(key);
    return entry && performance.now() < entry.until ? entry.value : undefined;
  }

  set(key: string, value: T, lifeMs: number): void {
    this.entries.delete(key);
    if (lifeMs <= 0) return;
    if (this.entries.size >= MAX_ENTRIES) this.entries.delete(this.entries.keys().next().value as string);
    this.entries.set(key, { value, until: performance.now() + lifeMs });
  }

  /**
   * Those who ask for one key at the same time share one `load`, which is cancelled once all of them are. A failure is
   * not remembered.
   */
  obtain(
    key: string,
    load: (signal: AbortSignal) => Promise<T>,
    lifeMsOf: (value: T) => number,
    context?: Context,
  ): Eventually<T> {
    const known = this.get(key);
    if (known) return known;
    context?.throwIfCancelled();
    const loading = this.pending.get(key) ?? this.begin(key, load, lifeMsOf);
    loading.waiters++;
    if (!context) return loading.result;
    const leave = (): void => {
      if (--loading.waiters > 0) return;
      this.pending.delete(key);
      loading.cancelling.abort();
    };
    const { signal } = context;
    signal.addEventListener('abort', leave);
    return loading.result.finally(() => signal.removeEventListener('abort', leave));
  }

  private begin(key: string, load: (signal: AbortSignal) => Promise<T>, lifeMsOf: (value: T) => number): Load<T> {
    const cancelling = new AbortController();
    const result = load(cancelling.signal)
      .then((value) => {
        this.set(key, value, lifeMsOf(value));
        return value;
      })
      .finally(() => cancelling.signal.aborted || this.pending.delete(key));
    const loading = { result, cancelling, waiters: 0 };
    this.pending.set(key, loading);
    return loading;
  }
}
