import type { Collection } from '../storage/collection.ts';
import type { Entry, ServedForm } from '../storage/entry.ts';

function find(entry: Entry, form: object): ServedForm | undefined {
  let { served } = entry;
  while (served && served.form !== form) served = served.next;
  return served;
}

/**
 * The one budget for bytes that are kept only to be served again: protobuf, other versions, custom objects after pruning
 * and defaults, and OpenAPI documents. An object's encodings stay on its entry until that is replaced. A full budget
 * takes no more: a list that is larger would otherwise push out each item before asking for it again.
 *
 * A `form` stands for an encoding, and is compared by identity. Bytes must have a buffer of their own.
 */
export class ServedForms {
  private readonly collections = new Map<Collection, () => void>();
  private readonly documents = new FinalizationRegistry<number>((size) => {
    this.bytesLeft += size;
  });
  private fullSince: number | undefined;

  constructor(
    private bytesLeft: number = 384 << 20,
    private readonly keepWhenFullMs = 10 * 60_000,
  ) {}

  get(entry: Entry, form: object): Uint8Array | undefined {
    return find(entry, form)?.bytes;
  }

  /** While there is no room for the bytes, their size is still remembered. */
  sizeOf(entry: Entry, form: object): number | undefined {
    const known = find(entry, form);
    return known && (known.bytes || this.bytesLeft <= 0) ? known.size : undefined;
  }

  /** Returns `bytes`. */
  addRead(collection: Collection, entry: Entry, form: object, bytes: Uint8Array): Uint8Array {
    if (this.bytesLeft <= 0) this.restartIfLongFull();
    this.add(collection, entry, form, bytes);
    return bytes;
  }

  /** `make` is called only if its result will be kept. */
  addWritten(collection: Collection, entry: Entry, form: object, make: () => Uint8Array): void {
    if (this.bytesLeft > 0 && !find(entry, form)) this.add(collection, entry, form, make());
  }

  /** Counts `size` for as long as `document` lives. It is too costly to make twice, so objects' encodings give way. */
  addDocument(document: object, size: number): void {
    this.bytesLeft -= size;
    this.documents.register(document, size);
    for (const collection of this.collections.keys()) if (this.bytesLeft < 0) this.dropAll(collection);
  }

  dropAll(collection: Collection): void {
    const unsubscribe = this.collections.get(collection);
    if (!unsubscribe) return;
    unsubscribe();
    this.collections.delete(collection);
    collection.scan({ from: '' }, Infinity, (entry) => {
      this.drop(entry);
      return true;
    });
  }

  private add(collection: Collection, entry: Entry, form: object, made: Uint8Array): void {
    const known = find(entry, form);
    if (known?.bytes || collection.get(entry.key) !== entry) return;
    if (!this.collections.has(collection))
      this.collections.set(
        collection,
        collection.subscribe(({ previous }) => previous && this.drop(previous)),
      );
    const bytes = this.bytesLeft > 0 ? made : undefined;
    this.bytesLeft -= bytes?.length ?? 0;
    if (known) known.bytes = bytes;
    else entry.served = { form, size: made.length, bytes, next: entry.served };
  }

  private drop(entry: Entry): void {
    for (let { served } = entry; served; served = served.next) this.bytesLeft += served.bytes?.length ?? 0;
    entry.served = undefined;
  }

  /** What was once made may no longer be asked for. */
  private restartIfLongFull(): void {
    this.fullSince ??= performance.now();
    if (performance.now() - this.fullSince < this.keepWhenFullMs) return;
    this.fullSince = undefined;
    for (const collection of this.collections.keys()) this.dropAll(collection);
  }
}
