// A cluster IP is held by the IPAddress object of that name, which commits with its Service, or else by a bit.
import type { Service } from '#catalog/types/core.v1.ts';
import type { IPAddress } from '#catalog/types/networking.v1.ts';
import type { View } from '../../../contracts/views.ts';
import { clusterIpsOf, isHeadless, takesClusterIp } from '../../../kind-helpers/service-types.ts';
import { internalError } from '../../../machinery/errors/status-error.ts';
import { type Cidr, formatCidr, formatIp, parseIp } from '../../../machinery/ip.ts';
import { Check } from '../../../machinery/validation/check.ts';
import type { Write } from '../../../registry/definition.ts';
import { NETWORKING_VERSION } from '../../networking/checks.ts';
import { AddressBitmap, usesAddressBitmaps } from './address-bitmap.ts';
import { trackRanges } from './address-ranges.ts';
import { addressName, ipAddressFor } from './ip-address.ts';
import { otherRecords } from './other-release.ts';

const OTHER_NETWORK = 'the provided network does not match the current range';

const addressesOf = ({ env }: Write): View<IPAddress> => env.views.of(NETWORKING_VERSION, 'ipaddresses');

const outOfRange = (address: string, cidr: Cidr): string =>
  `the provided IP (${address}) is not in the valid range. The range of valid IPs is ${formatCidr(cidr)}`;

/** The addresses of one family, as one write sees them. They are in their canonical form. */
interface Pool {
  /** The first range. */
  readonly cidr: Cidr | undefined;
  whyNotCovered(address: string): string | undefined;
  has(address: string): boolean;
  findFree(isSkipped?: (address: string) => boolean): string | undefined;
  take(address: string, service: Service): void;
}

function objectPool(family: string, write: Write): Pool {
  const ranges = write.env.once(trackRanges)(family);
  const cidr = ranges[0]?.cidr;
  return {
    cidr,
    whyNotCovered(address) {
      const ip = parseIp(address);
      if (ip && ranges.some((range) => range.has(ip))) return undefined;
      return write.dryRun && cidr ? outOfRange(address, cidr) : OTHER_NETWORK;
    },
    has: (address) => addressesOf(write).has(address),
    findFree: (isSkipped) =>
      ranges.reduce<string | undefined>((found, range) => found ?? range.findFree(isSkipped), undefined),
    take: (address, service) => write.transaction.put(addressesOf(write), ipAddressFor(service, address)),
  };
}

function bitmapPool(family: string, { env, transaction }: Write): Pool {
  const [bitmap] = AddressBitmap.all(env, transaction, family);
  return {
    cidr: bitmap?.cidr,
    whyNotCovered(address) {
      if (!bitmap) return OTHER_NETWORK;
      return bitmap.covers(address) ? undefined : outOfRange(address, bitmap.cidr);
    },
    has: (address) => bitmap?.has(address) ?? false,
    findFree: (isSkipped) => bitmap?.findFree(isSkipped),
    take(address) {
      bitmap?.set(address, true);
      bitmap?.save();
    },
  };
}

function poolOf(family: string, write: Write): Pool {
  const own = (usesAddressBitmaps(write.env) ? bitmapPool : objectPool)(family, write);
  const other = otherRecords(write.env, write.transaction);
  if (!other) return own;
  return {
    ...own,
    has: (address) => own.has(address) || other.has(address),
    findFree: () => own.findFree(other.has),
    take(address, service) {
      own.take(address, service);
      other.take(address, service);
    },
  };
}

function chooseAddress(pool: Pool, { dryRun }: Write): string {
  // A dry run shows the one address that no Service can have.
  const address = dryRun ? pool.cidr && formatIp(pool.cidr.network) : pool.findFree();
  if (!address) throw internalError('failed to allocate a serviceIP: range is full');
  return address;
}

/** A dry run is not told whether an address is taken. */
const whyUnavailable = (address: string, pool: Pool, { dryRun }: Write): string | undefined =>
  pool.whyNotCovered(address) ?? (!dryRun && pool.has(address) ? 'provided IP is already allocated' : undefined);

/** Gives each of the Service's families an address, and lets go of those that it no longer needs. */
export function allocateClusterIps(service: Service, old: Service | undefined, write: Write): void {
  const { metadata, spec } = service;
  const families = takesClusterIp(spec) ? (spec.ipFamilies ?? []) : [];
  if (old) releaseClusterIps(old, write, families.length);
  // Validation refuses a change to or from headless, and of any address that was held.
  if (isHeadless(spec) || (old && isHeadless(old.spec))) return;

  const held = old ? clusterIpsOf(old.spec).length : 0;
  for (const [index, family] of families.entries()) {
    if (index < held) continue;
    const pool = poolOf(family, write);
    const asked = spec.clusterIPs?.[index];
    const problem = asked && whyUnavailable(addressName(asked), pool, write);
    if (problem) {
      const check = Check.root().at('spec.clusterIPs');
      const shown = families.map((_, i) => spec.clusterIPs?.[i] ?? '');
      check.invalid(shown, `failed to allocate IP ${asked}: ${problem}`);
      throw check.toError('', 'Service', metadata.name ?? '');
    }
    const address = asked ?? chooseAddress(pool, write);
    if (!asked) spec.clusterIPs = [...(spec.clusterIPs ?? []), address];
    spec.clusterIP ??= address;
    pool.take(addressName(address), service);
  }
}

/** All but the first `kept`. An IPAddress that names another holder is left alone. */
export function releaseClusterIps({ metadata, spec }: Service, write: Write, kept = 0): void {
  for (const name of clusterIpsOf(spec).slice(kept).map(addressName)) {
    otherRecords(write.env, write.transaction)?.release(name);
    if (usesAddressBitmaps(write.env)) {
      for (const bitmap of AddressBitmap.all(write.env, write.transaction, name.includes(':') ? 'IPv6' : 'IPv4')) {
        bitmap.set(name, false);
        bitmap.save();
      }
      continue;
    }
    const addresses = addressesOf(write);
    const parent = write.transaction.read(addresses, name)?.spec.parentRef;
    if (parent?.resource === 'services' && parent.name === metadata.name && parent.namespace === metadata.namespace) {
      write.transaction.delete(addresses, name);
    }
  }
}
