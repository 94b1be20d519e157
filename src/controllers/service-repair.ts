// A Service commits with its allocations. But anyone may delete an IPAddress, the ranges may change, and a server of
// another release keeps the cluster IPs elsewhere.
import type { Service } from '#catalog/types/core.v1.ts';
import type { IPAddress } from '#catalog/types/networking.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import type { Transaction } from '../contracts/views.ts';
import { clusterIpsOf } from '../kind-helpers/service-types.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { addressCount, parseCidr } from '../machinery/ip.ts';
import { AddressBitmap, usesAddressBitmaps } from '../resources/core/services/address-bitmap.ts';
import { addressName, ipAddressFor, isAllocatorsOwn } from '../resources/core/services/ip-address.ts';
import { CLAIM_MS, trackOtherRelease } from '../resources/core/services/other-release.ts';
import { PortBitmap } from '../resources/core/services/port-bitmap.ts';
import { NETWORKING_VERSION } from '../resources/networking/checks.ts';
import type { ControllerContext } from './controller.ts';
import { keepReconciled, tryTo } from './keep-reconciled.ts';

const REPAIR_INTERVAL_MS = 180_000;
const MAX_BITMAP_HOST_BITS = 20;

interface Bitmap<T> {
  /** Holds all that Services have. Returns what is held for none. */
  repair(): T[];
  set(held: T, isHeld: boolean): void;
  save(): void;
}

export async function repairServiceAllocations(env: Environment, context: ControllerContext): Promise<void> {
  const track = async (): Promise<unknown> => env.once(trackOtherRelease);
  await Promise.all([
    tryTo('follow the cluster IPs of other releases', context, track()),
    (usesAddressBitmaps(env) ? repairAddressBitmaps : repairIpAddresses)(env, context),
    keepRepaired('the node ports', env, context, (transaction) => [new PortBitmap(env, transaction)]),
  ]);
}

/** What is unused in two rounds in a row is let go. */
function keepRepaired<T>(
  what: string,
  env: Environment,
  context: ControllerContext,
  bitmapsIn: (transaction: Transaction) => Bitmap<T>[],
): Promise<void> {
  let suspects = new Set<T>();
  async function round(): Promise<void> {
    const leaked = await env.client.transact((transaction) =>
      bitmapsIn(transaction).flatMap((bitmap) => {
        const unused = bitmap.repair();
        for (const each of unused) if (suspects.has(each)) bitmap.set(each, false);
        bitmap.save();
        return unused.filter((each) => !suspects.has(each));
      }),
    );
    suspects = new Set(leaked);
  }
  return keepReconciled(`repair ${what}`, context, round, REPAIR_INTERVAL_MS);
}

function repairAddressBitmaps(env: Environment, context: ControllerContext): Promise<void> {
  for (const range of env.settings.serviceIpRanges) {
    const cidr = parseCidr(range);
    if (cidr && addressCount(cidr) > 2 ** MAX_BITMAP_HOST_BITS) {
      const least = cidr.network.bits - MAX_BITMAP_HOST_BITS;
      throw new StartError(`--service-cluster-ip-range ${range} is too large: the mask must be at least ${least}`);
    }
  }
  return keepRepaired('the cluster IPs', env, context, (transaction) => AddressBitmap.all(env, transaction));
}

async function repairIpAddresses(env: Environment, context: ControllerContext): Promise<void> {
  const services = env.views.of<Service>('v1', 'services');
  const addresses = env.views.of<IPAddress>(NETWORKING_VERSION, 'ipaddresses');
  const namesOf = (service: Service | undefined): string[] => clusterIpsOf(service?.spec ?? {}).map(addressName);

  /** The Service that it was made for does not have it. */
  function isOrphan(address: IPAddress): boolean {
    const { name = '', namespace } = address.spec.parentRef ?? {};
    return isAllocatorsOwn(address) && !namesOf(services.get(name, namespace)).includes(address.metadata.name ?? '');
  }

  const missingFor = (service: Service | undefined): IPAddress[] =>
    namesOf(service).flatMap((name) => {
      const address = addresses.get(name);
      return service && (!address || isOrphan(address)) ? ipAddressFor(service, name) : [];
    });

  const restore = ({ name = '', namespace }: { name?: string; namespace?: string }): Promise<void> =>
    env.client.transact((transaction) => {
      for (const address of missingFor(transaction.read(services, name, namespace)))
        transaction.put(addresses, address);
    });

  const isLeaked = (address: IPAddress): boolean =>
    isOrphan(address) && Date.parse(address.metadata.creationTimestamp ?? '') < Date.now() - CLAIM_MS;

  const release = ({ metadata: { name = '' } }: IPAddress): Promise<void> =>
    env.client.transact((transaction) => {
      const address = transaction.read(addresses, name);
      if (address && isLeaked(address)) transaction.delete(addresses, name);
    });

  // The write starts before any request can see the address as free.
  const unfollow = addresses.follow((current, previous) => {
    const parent = previous?.spec.parentRef;
    if (current || parent?.resource !== 'services') return;
    if (services.has(parent.name ?? '', parent.namespace)) void tryTo('restore an IPAddress', context, restore(parent));
  });
  context.signal.addEventListener('abort', unfollow);

  async function round(): Promise<void> {
    const lacking = services.list().filter((service) => missingFor(service).length > 0);
    await Promise.all(lacking.map(({ metadata }) => restore(metadata)));
    await Promise.all(addresses.list().filter(isLeaked).map(release));
  }
  await keepReconciled('repair the IPAddresses', context, round, REPAIR_INTERVAL_MS);
}
