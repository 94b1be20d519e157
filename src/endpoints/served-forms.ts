import type { Entry } from '../storage/entry.ts';

/**
 * Encodings that were costly to make, kept on their entries within a budget. A full cache takes no more: a list that
 * is larger than the budget would otherwise push out each of its items before asking for it again.
 */
export class ServedForms {
  private holders: WeakRef<Entry>[] = [];
  private bytes = 0;
  private fullSince = 0;

  constructor(
    private readonly budgetBytes = 32 << 20,
    private readonly keepWhenFullMs = 60_000,
  ) {}

  /** `form` stands for the encoding, and is compared by identity. */
  get(entry: Entry, form: object, make: () => Uint8Array): Uint8Array {
    for (let served = entry.served; served; served = served.next) if (served.form === form) return served.bytes;
    const bytes = make();
    if (this.hasRoom()) {
      if (!entry.served) this.holders.push(new WeakRef(entry));
      entry.served = { form, bytes, next: entry.served };
      this.bytes += bytes.length;
    }
    return bytes;
  }

  /** What was cached may since have been replaced or forgotten, so a cache that has long been full starts again. */
  private hasRoom(): boolean {
    if (this.bytes < this.budgetBytes) return true;
    this.fullSince ||= Date.now();
    if (Date.now() - this.fullSince < this.keepWhenFullMs) return false;
    for (const holder of this.holders) {
      const entry = holder.deref();
      if (entry) entry.served = undefined;
    }
    [this.holders, this.bytes, this.fullSince] = [[], 0, 0];
    return true;
  }
}
