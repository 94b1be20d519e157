import type { Eventually } from '../machinery/object.ts';

const MAX_ENTRIES = 8192;

/** Remembers values for a time. When it is full, the oldest goes. */
export class ExpiringCache<T extends object> {
  private readonly entries = new Map<string, { value: T; until: number }>();
  private readonly pending = new Map<string, Promise<T>>();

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

  /** Those who ask for one key at the same time share one `load`. A failure is not remembered. */
  obtain(key: string, load: () => Promise<T>, lifeMsOf: (value: T) => number): Eventually<T> {
    const known = this.get(key) ?? this.pending.get(key);
    if (known) return known;
    const loading = load()
      .then((value) => {
        this.set(key, value, lifeMsOf(value));
        return value;
      })
      .finally(() => this.pending.delete(key));
    this.pending.set(key, loading);
    return loading;
  }
}
