// Without the gate MultiCIDRServiceAllocator, a cluster IP is held by a bit, which commits with its Service.
import type { Service } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import type { Transaction } from '../../../contracts/views.ts';
import { clusterIpsOf } from '../../../kind-helpers/service-types.ts';
import { addressCount, type Cidr, familyOf, formatCidr, formatIp, parseCidr, parseIp } from '../../../machinery/ip.ts';
import { reservedAddresses } from './address-ranges.ts';
import { bitmapsOf, bytesOf, StoredBitmap } from './stored-bitmap.ts';

/** Of the primary range and the secondary. */
const NAMES = ['serviceips', 'secondaryserviceips'];
/** Only so much of an IPv6 range is used. */
const MAX_IPV6_COUNT = 65536;

export const usesAddressBitmaps = ({ features }: Environment): boolean => !features.has('MultiCIDRServiceAllocator');

/** The lowest bit is the address after the network's own. */
const addressAt = ({ network: { bits, value } }: Cidr, offset: number): string =>
  formatIp({ bits, value: value + 1n + BigInt(offset) });

/** Calls `listener` for each address whose bit changes from now on. */
export function followAddressBits({ views }: Environment, listener: (address: string, isHeld: boolean) => void): void {
  const view = bitmapsOf(views);
  const last = new Map(NAMES.map((name) => [name, bytesOf(view.get(name))]));
  view.followKeys((name) => {
    const before = last.get(name);
    if (!before) return;
    const stored = view.get(name);
    const [cidr, after] = [parseCidr(stored?.range ?? ''), bytesOf(stored)];
    last.set(name, after);
    for (let index = 0; cidr && index < Math.max(before.length, after.length); index++) {
      const byte = after[index] ?? 0;
      const changed = byte ^ (before[index] ?? 0);
      for (let bit = 0; changed >> bit; bit++)
        if ((changed >> bit) & 1) listener(addressAt(cidr, index * 8 + bit), ((byte >> bit) & 1) === 1);
    }
  });
}

export class AddressBitmap {
  private readonly bits: StoredBitmap;

  /** Of each range, or of the one of `family`. */
  static all(env: Environment, transaction: Transaction, family?: string): AddressBitmap[] {
    return NAMES.flatMap((name, index) => {
      const cidr = parseCidr(env.settings.serviceIpRanges[index] ?? '');
      const isWanted = cidr && (!family || familyOf(cidr.network) === family);
      return isWanted ? new AddressBitmap(env, transaction, name, cidr) : [];
    });
  }

  /** Those that are stored, for whatever ranges. */
  static stored(env: Environment, transaction: Transaction): AddressBitmap[] {
    const view = bitmapsOf(env.views);
    return NAMES.flatMap((name) => {
      // One that is absent must still be so at the commit.
      const cidr = parseCidr((view.get(name) ?? transaction.read(view, name))?.range ?? '');
      return cidr ? new AddressBitmap(env, transaction, name, cidr) : [];
    });
  }

  private constructor(
    private readonly env: Environment,
    transaction: Transaction,
    name: string,
    readonly cidr: Cidr,
  ) {
    const isIpv4 = cidr.network.bits === 32;
    const count = Math.min(Number(addressCount(cidr)), isIpv4 ? Infinity : MAX_IPV6_COUNT);
    const shape = { name, range: formatCidr(cidr), size: count - (isIpv4 ? 2 : 1), reserved: reservedAddresses(count) };
    this.bits = new StoredBitmap(env.views, transaction, shape);
    if (this.bits.isNew) this.repair();
  }

  covers(address: string): boolean {
    return this.bits.covers(this.offsetOf(address));
  }

  has(address: string): boolean {
    return this.bits.has(this.offsetOf(address));
  }

  set(address: string, isHeld: boolean): void {
    this.bits.set(this.offsetOf(address), isHeld);
  }

  findFree(isSkipped?: (address: string) => boolean): string | undefined {
    const offset = this.bits.findFree(isSkipped && ((each) => isSkipped(addressAt(this.cidr, each))));
    return offset === undefined ? undefined : addressAt(this.cidr, offset);
  }

  /** Holds the address of every Service. Returns the addresses that are held for none. */
  repair(): string[] {
    const services = this.env.views.of<Service>('v1', 'services').list();
    const used = new Set(services.flatMap(({ spec }) => clusterIpsOf(spec).map((address) => this.offsetOf(address))));
    for (const offset of used) this.bits.set(offset, true);
    return [...this.bits.held()].filter((offset) => !used.has(offset)).map((offset) => addressAt(this.cidr, offset));
  }

  save(): void {
    this.bits.save();
  }

  private offsetOf(address: string): number {
    const ip = parseIp(address);
    const { bits, value } = this.cidr.network;
    return ip?.bits === bits ? Number(ip.value - value - 1n) : -1;
  }
}
