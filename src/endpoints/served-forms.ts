import type { Collection } from '../storage/collection.ts';
import type { Entry, ServedForm } from '../storage/entry.ts';

function find(entry: Entry, form: object): ServedForm | undefined {
  let { served } = entry;
  while (served && served.form !== form) served = served.next;
  return served;
}

/**
 * Encodings that were costly to make, kept on their entries within a budget until those are replaced. A full cache
 * takes no more: a list that is larger than the budget would otherwise push out each item before asking for it again.
 * A `form` stands for an encoding, and is compared by identity.
 */
export class ServedForms {
  private readonly collections = new Set<Collection>();
  private bytes = 0;
  private fullSince = 0;

  constructor(
    private readonly budgetBytes = 128 << 20,
    private readonly keepWhenFullMs = 10 * 60_000,
  ) {}

  get(entry: Entry, form: object): Uint8Array | undefined {
    return find(entry, form)?.bytes;
  }

  /** While there is no room for the bytes, their size is still remembered. */
  sizeOf(entry: Entry, form: object): number | undefined {
    const known = find(entry, form);
    return known && (known.bytes || this.bytes >= this.budgetBytes) ? known.size : undefined;
  }

  /** What is cached may no longer be asked for, so a cache that has long been full starts again. */
  hasRoom(): boolean {
    if (this.bytes < this.budgetBytes) return true;
    this.fullSince ||= Date.now();
    if (Date.now() - this.fullSince < this.keepWhenFullMs) return false;
    for (const collection of this.collections) collection.scan({ from: '' }, Infinity, (entry) => this.drop(entry));
    this.fullSince = 0;
    return true;
  }

  /** Returns `bytes`, which must have a buffer of their own. */
  add(collection: Collection, entry: Entry, form: object, bytes: Uint8Array): Uint8Array {
    if (collection.get(entry.key) !== entry) return bytes;
    this.follow(collection);
    const kept = this.hasRoom() ? bytes : undefined;
    const known = find(entry, form);
    this.bytes += (kept?.length ?? 0) - (known?.bytes?.length ?? 0);
    if (known) known.bytes = kept;
    else entry.served = { form, size: bytes.length, bytes: kept, next: entry.served };
    return bytes;
  }

  private follow(collection: Collection): void {
    if (this.collections.has(collection)) return;
    this.collections.add(collection);
    collection.subscribe(({ previous }) => previous && this.drop(previous));
  }

  private drop(entry: Entry): true {
    for (let { served } = entry; served; served = served.next) this.bytes -= served.bytes?.length ?? 0;
    entry.served = undefined;
    return true;
  }
}
