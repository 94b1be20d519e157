import { randomInt } from 'node:crypto';
import type { RangeAllocation } from '#catalog/types/core.v1.ts';
import type { AmendmentPart, Transaction, View, Views } from '../../../contracts/views.ts';

export interface BitmapShape {
  /** Its key under `ranges`. */
  readonly name: string;
  /** What its bits stand for, as kube-apiserver spells it. */
  readonly range: string;
  readonly size: number;
  /** So many of the lowest are left, for as long as can be, to those who name what they want. */
  readonly reserved: number;
}

export const bitmapsOf = (views: Views): View<RangeAllocation> => views.hidden('ranges', 'v1', 'RangeAllocation');

/** Lowest byte first. */
export const bytesOf = (stored: RangeAllocation | undefined): Buffer =>
  Buffer.from(stored?.data ?? '', 'base64').reverse();

type Changes = readonly [offset: number, isHeld: boolean][];

function partOf(changes: Changes, part: AmendmentPart | undefined): Changes {
  if (!part) return changes;
  return changes.filter(([, isHeld]) => isHeld === (part !== 'release')).map(([offset]) => [offset, part === 'take']);
}

/** What is held of a range, as one transaction sees it. It is stored as kube-apiserver does, as a big-endian number. */
export class StoredBitmap {
  /** Nothing was stored for this range, so it starts empty. */
  readonly isNew: boolean;
  /** Lowest byte first. */
  private readonly bytes: Buffer;
  private readonly view: View<RangeAllocation>;
  private readonly stored: RangeAllocation | undefined;
  /** By offset, whether it was taken or given back. Absent once the whole must be unchanged at the commit. */
  private changes: Map<number, boolean> | undefined = new Map();

  constructor(
    views: Views,
    private readonly transaction: Transaction,
    private readonly shape: BitmapShape,
  ) {
    this.bytes = Buffer.alloc(Math.ceil(shape.size / 8));
    this.view = bitmapsOf(views);
    this.stored = this.view.get(shape.name);
    this.isNew = this.stored?.range !== shape.range;
    if (this.isNew) this.dependOnAll();
    else this.load(this.stored);
  }

  covers(offset: number): boolean {
    return offset >= 0 && offset < this.shape.size;
  }

  has(offset: number): boolean {
    return this.covers(offset) && (this.bytes.readUInt8(offset >> 3) & (1 << (offset & 7))) !== 0;
  }

  set(offset: number, isHeld: boolean): void {
    if (!this.covers(offset) || this.has(offset) === isHeld) return;
    this.bytes.writeUInt8(this.bytes.readUInt8(offset >> 3) ^ (1 << (offset & 7)), offset >> 3);
    if (!this.changes?.delete(offset)) this.changes?.set(offset, isHeld);
  }

  *held(): Generator<number> {
    this.dependOnAll();
    for (let index = 0; index < this.bytes.length; index++) {
      if (this.bytes[index] === 0) continue;
      for (let offset = index * 8; offset < index * 8 + 8; offset++) if (this.has(offset)) yield offset;
    }
  }

  findFree(isSkipped?: (offset: number) => boolean): number | undefined {
    const { size, reserved } = this.shape;
    return this.findAmong(reserved, size - reserved, isSkipped) ?? this.findAmong(0, reserved, isSkipped);
  }

  save(): void {
    const { stored, changes, transaction, view } = this;
    const { name, range } = this.shape;
    if (changes?.size)
      transaction.amend(view, name, '', (current, part) => {
        const wanted = partOf([...changes], part);
        return wanted.length > 0 ? this.repeat(wanted, current) : 'keep';
      });
    else if (!changes && (stored?.range !== range || (stored.data ?? '') !== this.data))
      transaction.put(view, { metadata: stored?.metadata ?? {}, range, data: this.data }, { key: name });
  }

  private get data(): string {
    const used = this.bytes.subarray(0, this.bytes.findLastIndex((byte) => byte !== 0) + 1);
    return Buffer.from(used).reverse().toString('base64');
  }

  private load(stored: RangeAllocation | undefined): void {
    bytesOf(stored).copy(this.bytes.fill(0));
  }

  private dependOnAll(): void {
    this.transaction.read(this.view, this.shape.name);
    this.changes = undefined;
  }

  /** Others may have taken other offsets meanwhile, which is no reason to call webhooks again. */
  private repeat(changes: Changes, current: RangeAllocation | undefined): RangeAllocation | 'retry' {
    if (current?.range !== this.shape.range) return 'retry';
    this.changes = undefined;
    this.load(current);
    for (const [offset, isHeld] of changes) {
      if (isHeld && this.has(offset)) return 'retry';
      this.set(offset, isHeld);
    }
    return { ...current, data: this.data };
  }

  private findAmong(first: number, count: number, isSkipped?: (offset: number) => boolean): number | undefined {
    const start = count > 0 ? randomInt(count) : 0;
    for (let step = 0; step < count; step++) {
      const offset = first + ((start + step) % count);
      if (!this.has(offset) && !isSkipped?.(offset)) return offset;
    }
    return undefined;
  }
}
