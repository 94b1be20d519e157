import type { Service } from '#catalog/types/core.v1.ts';
import { AddressPool, isInRange, LOAD_BALANCER_RANGE } from '../addresses.ts';
import { SERVICE } from '../kinds.ts';
import { isDeleted, uidOf } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';

const addressOf = (service: Service | undefined): string | undefined => service?.status.loadBalancer.ingress?.[0]?.ip;

/** Gives an address to each Service of the type LoadBalancer that has none, unless it names the class of another controller. */
export function giveLoadBalancerAddresses(cluster: Cluster): void {
  const { writer, events } = cluster.actor('service-controller');
  const pool = new AddressPool(LOAD_BALANCER_RANGE);
  cluster.mirror(SERVICE).follow((current, previous) => {
    const address = addressOf(current);
    if (current && address && isInRange(address, LOAD_BALANCER_RANGE)) pool.note(uidOf(current), address);
    else if (previous && (!current || addressOf(previous))) pool.release(uidOf(previous));
  });
  cluster.loopOver(SERVICE, async (service) => {
    const { spec, status } = service;
    if (spec.type !== 'LoadBalancer' || spec.loadBalancerClass || status.loadBalancer.ingress || isDeleted(service))
      return;
    await writer.setStatus(SERVICE, service, {
      ...status,
      loadBalancer: { ingress: [{ ip: pool.addressFor(uidOf(service)) }] },
    });
    events.normal(SERVICE, service, 'EnsuredLoadBalancer', 'Ensured load balancer');
  });
}
