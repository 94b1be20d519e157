// Keeps the EndpointSlices of each Service that has a selector.
import type { Pod, Service } from '#catalog/types/core.v1.ts';
import type { Endpoint, EndpointSlice } from '#catalog/types/discovery.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { keyOf } from '../../registry/repository.ts';
import { ENDPOINT_SLICE, NODE, SERVICE } from '../kinds.ts';
import { controlledBy, controllerOf, isDeleted, nameOf, uidOf, withMetadata } from '../objects.ts';
import { ZONE_LABEL } from '../placement.ts';
import { isReady } from '../pods.ts';
import type { Cluster } from '../runtime/cluster.ts';
import { inBatches } from '../runtime/writer.ts';
import { refusalOf } from '../workloads/pod-control.ts';
import { type Backends, backendsOf, followBackends, hostnameOf, labelsOf, selectorOf, targetOf } from './backends.ts';

const SERVICE_LABEL = 'kubernetes.io/service-name';
const MANAGER_LABEL = 'endpointslice.kubernetes.io/managed-by';
const MANAGER = 'endpointslice-controller.k8s.io';
const MAX_ENDPOINTS = 100;

const serviceKeys = ({ metadata: { labels, namespace } }: EndpointSlice): string[] =>
  labels?.[MANAGER_LABEL] === MANAGER ? [keyOf(labels[SERVICE_LABEL] ?? '', namespace)] : [];

/** What one slice is to hold, and the stored one that already holds most of it. */
interface Content extends Pick<EndpointSlice, 'ports' | 'endpoints'> {
  readonly slice?: EndpointSlice;
}

/** An endpoint stays in the slice that it is in, so that a change to one pod is a change to one slice. */
function contentsOf(
  ports: Backends['ports'],
  wanted: readonly Endpoint[],
  slices: readonly EndpointSlice[],
): Content[] {
  const unplaced = new Map(wanted.map((endpoint) => [endpoint.targetRef?.uid, endpoint]));
  function take(uid: string | undefined): Endpoint[] {
    const endpoint = unplaced.get(uid);
    unplaced.delete(uid);
    return endpoint ? [endpoint] : [];
  }
  const contents: (Content & { endpoints: Endpoint[] })[] = slices
    .filter((slice) => deepEqual(slice.ports ?? [], ports))
    .map((slice) => ({
      slice,
      ports,
      endpoints: (slice.endpoints ?? []).flatMap(({ targetRef }) => take(targetRef?.uid)),
    }));
  for (const endpoint of unplaced.values()) {
    const roomy = contents.find(({ endpoints }) => endpoints.length < MAX_ENDPOINTS);
    if (!roomy?.endpoints.push(endpoint)) contents.push({ ports, endpoints: [endpoint] });
  }
  return contents.filter(({ endpoints }) => endpoints.length > 0);
}

export function keepEndpointSlices(cluster: Cluster): void {
  const { writer } = cluster.actor('endpointslice-controller');
  const slices = cluster.mirror(ENDPOINT_SLICE);
  const loop = cluster.loopOver(SERVICE, async (service, key) => {
    const refusal = isDeleted(service) ? undefined : await refusalOf(sync(service, key));
    if (refusal) throw refusal;
  });
  followBackends(cluster, loop);
  slices.follow((current, previous) => loop.addAll(serviceKeys((previous ?? current) as EndpointSlice)));

  function endpointOf(pod: Pod, service: Service): Endpoint {
    const [serving, terminating] = [isReady(pod), isDeleted(pod)];
    const { nodeName } = pod.spec;
    return {
      addresses: [pod.status.podIP ?? ''],
      conditions: { ready: service.spec.publishNotReadyAddresses || (serving && !terminating), serving, terminating },
      hostname: hostnameOf(pod, service),
      targetRef: targetOf(pod),
      nodeName,
      zone: cluster.mirror(NODE).get(nodeName)?.metadata.labels?.[ZONE_LABEL],
    };
  }

  async function sync(service: Service, key: string): Promise<void> {
    const stored = slices
      .index(serviceKeys)
      .get(key)
      .filter((slice) => !isDeleted(slice));
    const own = stored.filter((slice) => controllerOf(slice)?.uid === uidOf(service));
    const contents = backendsOf(cluster, loop, service).flatMap(({ ports, pods }) =>
      contentsOf(
        ports,
        pods.map((pod) => endpointOf(pod, service)),
        own,
      ),
    );
    // An empty one tells clients that the Service has been seen.
    if (contents.length === 0 && selectorOf(service)) contents.push({ ports: null, endpoints: null });

    const kept = new Set(contents.map(({ slice }) => slice));
    const spare = own.filter((slice) => !kept.has(slice));
    const labels = { ...labelsOf(service), [SERVICE_LABEL]: nameOf(service), [MANAGER_LABEL]: MANAGER };
    await inBatches(contents, async ({ slice = spare.pop(), ports, endpoints }) => {
      if (slice) {
        const wanted = withMetadata({ ...slice, ports, endpoints }, { labels });
        return deepEqual(wanted, slice) || writer.update(ENDPOINT_SLICE, wanted);
      }
      const metadata = {
        generateName: `${nameOf(service)}-`,
        namespace: service.metadata.namespace,
        labels,
        ownerReferences: [controlledBy(SERVICE, service)],
      };
      return writer.create(ENDPOINT_SLICE, { metadata, addressType: 'IPv4', ports, endpoints });
    });
    await inBatches([...spare, ...stored.filter((slice) => !own.includes(slice))], (slice) =>
      writer.delete(ENDPOINT_SLICE, slice),
    );
  }
}
