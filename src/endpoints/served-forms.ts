import type { Collection } from '../storage/collection.ts';
import type { Budget, Entry, ServedForm } from '../storage/entry.ts';

function find(entry: Entry, form: object): ServedForm | undefined {
  let { served } = entry;
  while (served && served.form !== form) served = served.next;
  return served;
}

function drop(entry: Entry): void {
  for (let { served } = entry; served; served = served.next) served.budget.bytesLeft += served.bytes?.length ?? 0;
  entry.served = undefined;
}

/**
 * Encodings that were costly to make, kept on their entries until those are replaced. What reads make has a budget of
 * its own, which bounds how much memory a list can add. A full budget takes no more: a list that is larger would
 * otherwise push out each item before asking for it again.
 *
 * A `form` stands for an encoding, and is compared by identity. Bytes must have a buffer of their own.
 */
export class ServedForms {
  private readonly collections = new Set<Collection>();
  private fullSince: number | undefined;

  constructor(
    private readonly forReads: Budget = { bytesLeft: 128 << 20 },
    private readonly forWrites: Budget = { bytesLeft: 256 << 20 },
    private readonly keepWhenFullMs = 10 * 60_000,
  ) {}

  get(entry: Entry, form: object): Uint8Array | undefined {
    return find(entry, form)?.bytes;
  }

  /** While there is no room for the bytes, their size is still remembered. */
  sizeOf(entry: Entry, form: object): number | undefined {
    const known = find(entry, form);
    return known && (known.bytes || this.forReads.bytesLeft <= 0) ? known.size : undefined;
  }

  /** Returns `bytes`. */
  addRead(collection: Collection, entry: Entry, form: object, bytes: Uint8Array): Uint8Array {
    if (this.forReads.bytesLeft <= 0) this.restartIfLongFull();
    this.add(collection, entry, form, bytes, this.forReads);
    return bytes;
  }

  /** `make` is called only if its result will be kept. */
  addWritten(collection: Collection, entry: Entry, form: object, make: () => Uint8Array): void {
    if (this.forWrites.bytesLeft > 0 && !find(entry, form)) this.add(collection, entry, form, make(), this.forWrites);
  }

  private add(collection: Collection, entry: Entry, form: object, made: Uint8Array, budget: Budget): void {
    const known = find(entry, form);
    if (known?.bytes || collection.get(entry.key) !== entry) return;
    this.follow(collection);
    const bytes = budget.bytesLeft > 0 ? made : undefined;
    budget.bytesLeft -= bytes?.length ?? 0;
    if (known) known.bytes = bytes;
    else entry.served = { form, budget, size: made.length, bytes, next: entry.served };
  }

  private follow(collection: Collection): void {
    if (this.collections.has(collection)) return;
    this.collections.add(collection);
    collection.subscribe(({ previous }) => previous && drop(previous));
  }

  /** What reads once made may no longer be asked for. */
  private restartIfLongFull(): void {
    this.fullSince ??= performance.now();
    if (performance.now() - this.fullSince < this.keepWhenFullMs) return;
    this.fullSince = undefined;
    for (const collection of this.collections)
      collection.scan({ from: '' }, Infinity, (entry) => {
        if (entry.served?.budget === this.forReads || entry.served?.next) drop(entry);
        return true;
      });
  }
}
