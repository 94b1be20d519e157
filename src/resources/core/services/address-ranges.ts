// Finds free cluster IPs. It only proposes: an address is held once its IPAddress object is committed.
import { randomInt } from 'node:crypto';
import type { ServiceCIDR } from '#catalog/types/networking.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import type { View } from '../../../contracts/views.ts';
import { addressCount, type Cidr, familyOf, formatIp, type Ip, parseCidr, parseIp } from '../../../machinery/ip.ts';
import type { KubeObject } from '../../../machinery/object.ts';
import { NETWORKING_VERSION } from '../../networking/checks.ts';

const GUESSES = 32;
/** The most that `randomInt` takes. */
const MAX_SPREAD = 2 ** 48 - 1;

/**
 * Consecutive addresses. While it is sparse, a few guesses find a free one. When they all miss, the band is hardly
 * larger than the number of its holders, so it lists what is free, once, and keeps that list current.
 */
class Band {
  private free: Set<string> | undefined;
  private cursor: Iterator<string> | undefined;

  constructor(
    private readonly first: Ip,
    private readonly size: bigint,
    private readonly held: View<KubeObject>,
  ) {}

  has({ bits, value }: Ip): boolean {
    return bits === this.first.bits && value >= this.first.value && value < this.first.value + this.size;
  }

  findFree(isSkipped?: (name: string) => boolean): string | undefined {
    const size = Math.min(Number(this.size), MAX_SPREAD);
    if (size <= 0) return undefined;
    if (!this.free) {
      for (let guess = 0; guess < GUESSES; guess++) {
        const name = this.nameAt(randomInt(size));
        if (!this.held.has(name) && !isSkipped?.(name)) return name;
      }
      const names = Array.from({ length: size }, (_, offset) => this.nameAt(offset));
      this.free = new Set(names.filter((name) => !this.held.has(name)));
    }
    // Going round the list gives writes that are under way together different addresses.
    for (let left = this.free.size; left > 0; left--) {
      let next = this.cursor?.next();
      if (!next || next.done) {
        this.cursor = this.free.values();
        next = this.cursor.next();
      }
      if (!isSkipped?.(next.value)) return next.value;
    }
    return undefined;
  }

  note(name: string, isHeld: boolean): void {
    const ip = this.free && parseIp(name);
    if (!ip || !this.has(ip)) return;
    if (isHeld) this.free?.delete(name);
    else this.free?.add(name);
  }

  private nameAt(offset: number): string {
    return formatIp({ bits: this.first.bits, value: this.first.value + BigInt(offset) });
  }
}

/** How many of a range's lowest addresses are given out last. */
export const reservedAddresses = (count: number): number => (count <= 16 ? 0 : Math.min(Math.max(count / 16, 16), 256));

export class AddressRange {
  /** The upper band comes first: the lower one is left, for as long as can be, to those who name their address. */
  readonly bands: readonly Band[];

  constructor(
    readonly cidr: Cidr,
    held: View<KubeObject>,
  ) {
    const { bits, value } = cidr.network;
    const count = addressCount(cidr);
    // Neither the network's own address nor IPv4's broadcast address is given out.
    const usable = count - (bits === 32 ? 2n : 1n);
    const lower = BigInt(reservedAddresses(Number(count)));
    this.bands = [
      new Band({ bits, value: value + 1n + lower }, usable - lower, held),
      new Band({ bits, value: value + 1n }, lower, held),
    ];
  }

  has(ip: Ip): boolean {
    return this.bands.some((band) => band.has(ip));
  }

  findFree(isSkipped?: (name: string) => boolean): string | undefined {
    return this.bands[0]?.findFree(isSkipped) ?? this.bands[1]?.findFree(isSkipped);
  }
}

/** One that no controller has judged yet counts as ready. */
const isReady = ({ metadata, status }: ServiceCIDR): boolean =>
  !metadata.deletionTimestamp && (status.conditions?.find(({ type }) => type === 'Ready')?.status ?? 'True') === 'True';

/** For `env.once`. The result gives the ranges of a family that are open for allocation. */
export function trackRanges({ views }: Environment): (family: string) => AddressRange[] {
  const cidrs = views.of<ServiceCIDR>(NETWORKING_VERSION, 'servicecidrs');
  const held = views.of(NETWORKING_VERSION, 'ipaddresses');
  let ranges: AddressRange[] | undefined;
  cidrs.follow(() => {
    ranges = undefined;
  });
  held.follow((current, previous) => {
    const name = (current ?? previous)?.metadata.name ?? '';
    for (const { bands } of ranges ?? []) for (const band of bands) band.note(name, current !== undefined);
  });
  return (family) => {
    ranges ??= cidrs
      .list()
      .filter(isReady)
      .flatMap(({ spec }) => spec.cidrs ?? [])
      .flatMap((text) => parseCidr(text) ?? [])
      .map((cidr) => new AddressRange(cidr, held));
    return ranges.filter(({ cidr }) => familyOf(cidr.network) === family);
  };
}
