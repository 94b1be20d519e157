// The addresses that the simulation gives out. All are on loopback, so nothing that dials one leaves the machine.

export interface Range {
  /** The three bytes after `127.`, as a number. */
  readonly first: number;
  readonly size: number;
}

/** 127.1.0.0/16 */
export const NODE_RANGE: Range = { first: 1 << 16, size: 1 << 16 };
/** 127.97.0.0/16, after the cluster IPs of a local server. */
export const LOAD_BALANCER_RANGE: Range = { first: 97 << 16, size: 1 << 16 };
/** 127.128.0.0/10 */
export const POD_RANGE: Range = { first: 128 << 16, size: 1 << 22 };

export function isInRange(ip: string, { first, size }: Range): boolean {
  const [, ...bytes] = /^127\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})$/.exec(ip) ?? [];
  const value = bytes.reduce((sum, byte) => sum * 256 + Number(byte), 0);
  return value >= first && value < first + size;
}

/** Who has which address. The stored objects decide: `note` is told of each change to them. */
export class AddressPool {
  private readonly holders = new Map<string, string>();
  private readonly addresses = new Map<string, string>();
  private last = 0;

  constructor(private readonly range: Range) {}

  /** The same one for a holder until it is released. */
  addressFor(holder: string): string {
    const held = this.addresses.get(holder);
    if (held && this.holders.get(held) === holder) return held;
    const { first, size } = this.range;
    for (let tried = 0; tried < size; tried++) {
      this.last = (this.last + 1) % size;
      const value = first + this.last;
      const address = `127.${value >> 16}.${(value >> 8) & 255}.${value & 255}`;
      if ((value & 255) === 0 || (value & 255) === 255 || this.holders.has(address)) continue;
      this.note(holder, address);
      return address;
    }
    throw new Error('no address is left');
  }

  note(holder: string, address: string): void {
    if (this.addresses.get(holder) !== address) this.release(holder);
    this.addresses.set(holder, address);
    this.holders.set(address, holder);
  }

  release(holder: string): void {
    const address = this.addresses.get(holder) ?? '';
    if (this.holders.get(address) === holder) this.holders.delete(address);
    this.addresses.delete(holder);
  }
}
