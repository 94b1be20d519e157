// The pods behind a Service, as both kinds of endpoints list them.
import type { ObjectReference, Pod, Service, ServicePort } from '#catalog/types/core.v1.ts';
import type { EndpointPort } from '#catalog/types/discovery.v1.ts';
import { hasFinished } from '../../kind-helpers/pod-conditions.ts';
import { containersOf } from '../../kind-helpers/pod-containers.ts';
import { isHeadless } from '../../kind-helpers/service-types.ts';
import { compareText } from '../../machinery/text-order.ts';
import { POD, SERVICE } from '../kinds.ts';
import { groupBy, keyFor, nameOf } from '../objects.ts';
import type { Cluster } from '../runtime/cluster.ts';
import type { Loop } from '../runtime/loop.ts';
import { labelTerms, type Selector, selectedBy, selectorsIn } from '../runtime/selection.ts';

/** Pods that serve on the same ports. */
export interface Backends {
  readonly ports: (EndpointPort & { port: number })[];
  readonly pods: readonly Pod[];
}

/** Absent for a Service whose endpoints are not the controllers' to keep. */
export const selectorOf = ({ spec }: Service): Selector =>
  spec.selector && spec.type !== 'ExternalName' ? { matchLabels: spec.selector } : undefined;

function targetPortOf({ targetPort, protocol }: ServicePort, { spec }: Pod): number | undefined {
  if (typeof targetPort === 'number') return targetPort;
  return containersOf(spec)
    .flatMap(({ ports = [] }) => ports)
    .find((port) => port.name === targetPort && port.protocol === protocol)?.containerPort;
}

const portsOf = ({ spec }: Service, pod: Pod): Backends['ports'] =>
  (spec.ports ?? []).flatMap((each) => {
    const port = targetPortOf(each, pod);
    return port === undefined
      ? []
      : { name: each.name ?? '', protocol: each.protocol, port, appProtocol: each.appProtocol };
  });

/** For each pod, this is dear beside what other controllers do. */
const COST_OF_POD = 5;

export function backendsOf(cluster: Cluster, loop: Loop, service: Service): Backends[] {
  const pods = selectedBy(cluster.mirror(POD).index(labelTerms), service.metadata.namespace, selectorOf(service))
    .filter(({ status }) => status.podIP && !hasFinished(status))
    .sort((a, b) => compareText(a.status.podIP, b.status.podIP));
  loop.rest(keyFor(service), pods.length * COST_OF_POD);
  const groups = groupBy(pods, (pod) => service.spec.ports?.map((port) => targetPortOf(port, pod)).join());
  return [...groups.values()].map((same) => ({ ports: portsOf(service, same[0] as Pod), pods: same }));
}

/** Has each Service synced when one of its pods changes. */
export function followBackends(cluster: Cluster, loop: Loop): void {
  const selecting = selectorsIn(cluster.mirror(SERVICE), selectorOf);
  cluster.mirror(POD).follow((current, previous) => {
    for (const pod of [current, previous]) if (pod?.status.podIP) loop.addAll(selecting(pod).map(keyFor));
  });
}

export const targetOf = ({ metadata: { namespace, name, uid } }: Pod): ObjectReference => ({
  kind: POD.kind,
  namespace,
  name,
  uid,
});

export const hostnameOf = ({ spec }: Pod, service: Service): string | undefined =>
  spec.subdomain === nameOf(service) ? spec.hostname : undefined;

export const labelsOf = ({ metadata, spec }: Service): Record<string, string> => ({
  ...metadata.labels,
  ...(isHeadless(spec) && { 'service.kubernetes.io/headless': '' }),
});
