import type { Entry, ServedForm } from '../storage/entry.ts';

type Make = (entry: Entry) => Uint8Array;

function find(entry: Entry, form: object): ServedForm | undefined {
  let { served } = entry;
  while (served && served.form !== form) served = served.next;
  return served;
}

/**
 * Encodings that were costly to make, kept on their entries within a budget. A full cache takes no more: a list that
 * is larger than the budget would otherwise push out each of its items before asking for it again.
 */
export class ServedForms {
  private holders: WeakRef<ServedForm>[] = [];
  private bytes = 0;
  private fullSince = 0;

  constructor(
    private readonly budgetBytes = 128 << 20,
    private readonly keepWhenFullMs = 60_000,
  ) {}

  /** `form` stands for the encoding, and is compared by identity. */
  get(entry: Entry, form: object, make: Make): Uint8Array {
    return find(entry, form)?.bytes ?? this.add(entry, form, make);
  }

  /** It is remembered even when the bytes are not. */
  sizeOf(entry: Entry, form: object, make: Make): number {
    return find(entry, form)?.size ?? this.add(entry, form, make).length;
  }

  private add(entry: Entry, form: object, make: Make): Uint8Array {
    const bytes = make(entry);
    const hasRoom = this.hasRoom();
    const served = find(entry, form) ?? { form, size: bytes.length, bytes: undefined, next: entry.served };
    if (served.next === entry.served) entry.served = served;
    if (hasRoom) {
      served.bytes = bytes;
      this.holders.push(new WeakRef(served));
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
      const served = holder.deref();
      if (served) served.bytes = undefined;
    }
    [this.holders, this.bytes, this.fullSince] = [[], 0, 0];
    return true;
  }
}
