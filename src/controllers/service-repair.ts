// A Service commits with its allocations, but anyone may delete an IPAddress, and the range of node ports may change.
import type { Service } from '#catalog/types/core.v1.ts';
import type { IPAddress } from '#catalog/types/networking.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { clusterIpsOf } from '../kinds/service-types.ts';
import { NETWORKING_VERSION } from '../resources/networking/checks.ts';
import { addressName, ipAddressFor } from '../resources/networking/services/cluster-ips.ts';
import { PortBitmap } from '../resources/networking/services/port-bitmap.ts';
import type { ControllerContext } from './index.ts';
import { tryTo } from './keep-reconciled.ts';

export async function repairServiceAllocations(env: Environment, context: ControllerContext): Promise<void> {
  const services = env.views.of<Service>('v1', 'services');
  const addresses = env.views.of<IPAddress>(NETWORKING_VERSION, 'ipaddresses');

  const missingFor = (service: Service | undefined): IPAddress[] =>
    clusterIpsOf(service?.spec ?? {})
      .map(addressName)
      .flatMap((name) => (service && !addresses.has(name) ? ipAddressFor(service, name) : []));

  const restore = ({ name = '', namespace }: { name?: string; namespace?: string }): Promise<void> =>
    env.client.transact((transaction) => {
      for (const address of missingFor(transaction.read(services, name, namespace)))
        transaction.put(addresses, address);
    });

  // The write starts before any request can see the address as free.
  const unfollow = addresses.follow((current, previous) => {
    const parent = previous?.spec.parentRef;
    if (current || parent?.resource !== 'services') return;
    if (services.has(parent.name ?? '', parent.namespace)) tryTo('restore an IPAddress', context, restore(parent));
  });
  context.signal.addEventListener('abort', unfollow);

  const lacking = services.list().filter((service) => missingFor(service).length > 0);
  await Promise.all([
    ...lacking.map(({ metadata }) => restore(metadata)),
    env.client.transact((transaction) => new PortBitmap(env, transaction, true).save()),
  ]);
}
