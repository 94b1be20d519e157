// Releases before 1.33 hold a cluster IP by a bit, and later ones by an IPAddress. Servers of both kinds can share an
// etcd, so where the other kind has left its records, an address is held and let go in both ways, in one transaction.
import type { Service } from '#catalog/types/core.v1.ts';
import type { IPAddress } from '#catalog/types/networking.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import type { Transaction } from '../../../contracts/views.ts';
import { clusterIpsOf } from '../../../kind-helpers/service-types.ts';
import { NETWORKING_VERSION } from '../../networking/checks.ts';
import { AddressBitmap, followAddressBits, usesAddressBitmaps } from './address-bitmap.ts';
import { addressName, ipAddressFor } from './ip-address.ts';

/** kube-apiserver takes an address before it writes the Service, so one without a Service may yet get it. */
export const CLAIM_MS = 60_000;
/** The earlier release has these kinds in no other version, and cannot read the stored ones. */
const ALPHA_VERSION = 'networking.k8s.io/v1alpha1';

/** The other release's records, as one write sees them. */
export interface OtherRecords {
  has(address: string): boolean;
  take(address: string, service: Service): void;
  release(address: string): void;
}

/**
 * The addresses that a server of another release may be using. Its records alone cannot tell, since nobody lets go of
 * them once that release has stopped. So they count only while they are new, and after that the Service does.
 */
class AddressesInUse {
  private readonly claimedAt = new Map<string, number>();
  private holders: Map<string, number> | undefined;

  constructor(private readonly env: Environment) {}

  has(address: string): boolean {
    return this.isHeld(address) || performance.now() - (this.claimedAt.get(address) ?? -Infinity) < CLAIM_MS;
  }

  note(address: string, isClaimed: boolean): void {
    for (const [each, at] of this.claimedAt) {
      if (performance.now() - at < CLAIM_MS) break;
      this.claimedAt.delete(each);
    }
    this.claimedAt.delete(address);
    if (isClaimed && !this.isHeld(address)) this.claimedAt.set(address, performance.now());
  }

  private isHeld(address: string): boolean {
    this.holders ??= this.followServices();
    return this.holders.has(address);
  }

  private followServices(): Map<string, number> {
    const holders = new Map<string, number>();
    const count = (service: Service | undefined, step: number): void => {
      for (const address of clusterIpsOf(service?.spec ?? {}).map(addressName)) {
        const total = (holders.get(address) ?? 0) + step;
        if (total > 0) holders.set(address, total);
        else holders.delete(address);
        this.claimedAt.delete(address);
      }
    };
    this.env.views.of<Service>('v1', 'services').follow((current, previous) => {
      count(previous, -1);
      count(current, 1);
    });
    return holders;
  }
}

/** For `env.once`, from the start. */
export function trackOtherRelease(env: Environment): AddressesInUse | undefined {
  if (!env.views.isShared) return undefined;
  const inUse = new AddressesInUse(env);
  const note = (address: string, isClaimed: boolean): void => inUse.note(address, isClaimed);
  if (usesAddressBitmaps(env)) env.views.hidden('ipaddresses', ALPHA_VERSION, 'IPAddress').followKeys(note);
  else followAddressBits(env, note);
  return inUse;
}

/** `undefined` unless another release has been on this etcd. */
export function otherRecords(env: Environment, transaction: Transaction): OtherRecords | undefined {
  const inUse = env.once(trackOtherRelease);
  const records = inUse && (usesAddressBitmaps(env) ? ipAddresses : bitmaps)(env, transaction);
  return records && { ...records, has: (address) => inUse.has(address) };
}

function bitmaps(env: Environment, transaction: Transaction): Omit<OtherRecords, 'has'> | undefined {
  const stored = AddressBitmap.stored(env, transaction);
  function set(address: string, isHeld: boolean): void {
    const bitmap = stored.find((each) => each.covers(address));
    bitmap?.set(address, isHeld);
    bitmap?.save();
  }
  if (stored.length === 0) return undefined;
  return { take: (address) => set(address, true), release: (address) => set(address, false) };
}

function ipAddresses({ views }: Environment, transaction: Transaction): Omit<OtherRecords, 'has'> | undefined {
  if (views.hidden('servicecidrs', ALPHA_VERSION, 'ServiceCIDR').keys().length === 0) return undefined;
  const view = views.hidden<IPAddress>('ipaddresses', ALPHA_VERSION, 'IPAddress');
  return {
    // A kind that the release does not serve is stored as JSON, which later ones read.
    take: (address, service) =>
      transaction.put(view, { apiVersion: NETWORKING_VERSION, kind: 'IPAddress', ...ipAddressFor(service, address) }),
    release: (address) => transaction.delete(view, address),
  };
}
