// Keeps the Endpoints of each Service that has a selector, for clients that do not read EndpointSlices.
import type { EndpointAddress, EndpointSubset, Pod, Service } from '#catalog/types/core.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { ENDPOINTS, SERVICE } from '../kinds.ts';
import { isDeleted, withMetadata } from '../objects.ts';
import { isReady } from '../pods.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { saysTheSame } from '../runtime/writer.ts';
import { refusalOf } from '../workloads/pod-control.ts';
import { type Backends, backendsOf, followBackends, hostnameOf, labelsOf, selectorOf, targetOf } from './backends.ts';

const MANAGER_LABEL = 'endpoints.kubernetes.io/managed-by';
const MANAGER = 'endpoint-controller';
const MAX_ADDRESSES = 1000;

function subsetOf(service: Service, { ports, pods }: Backends): EndpointSubset[] {
  const { publishNotReadyAddresses: takesAll } = service.spec;
  const listed = pods.filter((pod) => takesAll || !isDeleted(pod)).slice(0, MAX_ADDRESSES);
  if (listed.length === 0 || (ports.length === 0 && service.spec.ports)) return [];
  const addressOf = (pod: Pod): EndpointAddress => ({
    ip: pod.status.podIP ?? '',
    hostname: hostnameOf(pod, service),
    nodeName: pod.spec.nodeName,
    targetRef: targetOf(pod),
  });
  const addresses = listed.filter((pod) => takesAll || isReady(pod)).map(addressOf);
  return [{ addresses, notReadyAddresses: listed.filter((pod) => !takesAll && !isReady(pod)).map(addressOf), ports }];
}

export function keepEndpoints(cluster: Cluster): void {
  const { writer } = cluster.actor(MANAGER);
  const [services, all] = [cluster.mirror(SERVICE), cluster.mirror(ENDPOINTS)];
  const loop = cluster.loop('sync Endpoints', async (key) => {
    const [service, stored] = [services.get(key), all.get(key)];
    if (!service) return stored?.metadata.labels?.[MANAGER_LABEL] === MANAGER && writer.delete(ENDPOINTS, stored);
    if (!selectorOf(service)) return undefined;
    const { name, namespace } = service.metadata;
    const subsets = backendsOf(cluster, loop, service).flatMap((backends) => subsetOf(service, backends));
    const labels = { ...labelsOf(service), [MANAGER_LABEL]: MANAGER };
    if (stored && saysTheSame(stored.subsets, subsets) && deepEqual(stored.metadata.labels, labels)) return undefined;
    const refusal = await refusalOf(
      stored
        ? writer.update(ENDPOINTS, withMetadata({ ...stored, subsets }, { labels }))
        : writer.create(ENDPOINTS, { metadata: { name, namespace, labels }, subsets }),
    );
    if (refusal) throw refusal;
    return undefined;
  });
  for (const mirror of [services, all]) mirror.follow((_: unknown, __: unknown, key: string) => loop.add(key));
  followBackends(cluster, loop);
}
