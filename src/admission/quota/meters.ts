import type { PersistentVolumeClaim, Service } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { Amounts } from '../../kind-helpers/pod-resources.ts';
import { storageClassOf } from '../../kind-helpers/storage-class.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { Quantity } from '../../machinery/quantity.ts';
import { deviceClaimMeterOf } from './device-meter.ts';
import { type Meter, selectsClass } from './meter.ts';
import { podMeterOf } from './pod-meter.ts';

const BY_STORAGE_CLASS = '.storageclass.storage.k8s.io/';

const NEVER_COUNTED = ['bindings', 'events', 'events.events.k8s.io', 'localsubjectaccessreviews.authorization.k8s.io'];
/** These were counted, under their bare names, before `count/` existed. */
const COUNTED_BY_NAME = ['configmaps', 'replicationcontrollers', 'resourcequotas', 'secrets'];

const serviceMeter: Meter<Service> = {
  counts: (name) => ['services', 'services.loadbalancers', 'services.nodeports'].includes(name),
  usage({ spec: { type, ports = [], allocateLoadBalancerNodePorts } }) {
    const isBalanced = type === 'LoadBalancer';
    const exposed = isBalanced || type === 'NodePort' ? ports : [];
    const nodePorts = exposed.filter(({ nodePort }) => nodePort || allocateLoadBalancerNodePorts !== false);
    return new Map([
      ['services', Quantity.of(1)],
      ['services.loadbalancers', Quantity.of(isBalanced ? 1 : 0)],
      ['services.nodeports', Quantity.of(nodePorts.length)],
    ]);
  },
};

const attributeClassesOf = ({ spec, status }: PersistentVolumeClaim): (string | undefined)[] =>
  [
    spec.volumeAttributesClassName,
    status.currentVolumeAttributesClassName,
    status.modifyVolumeStatus?.targetVolumeAttributesClassName,
  ].filter(Boolean);

const volumeClaimMeter: Meter<PersistentVolumeClaim> = {
  counts: (name) =>
    ['persistentvolumeclaims', 'requests.storage'].some((own) => name === own || name.endsWith(BY_STORAGE_CLASS + own)),
  usage(claim) {
    const asked = Quantity.parse(claim.spec.resources.requests?.storage ?? '0');
    // A claim that was shrunk after a failed expansion may still hold the larger size.
    const allocated = Quantity.parse(claim.status.allocatedResources?.storage ?? '0');
    const size = (allocated.compare(asked) > 0 ? allocated : asked).roundedUpTo(0);
    const storageClass = storageClassOf(claim);
    const usage: Amounts = new Map();
    for (const prefix of storageClass ? ['', storageClass + BY_STORAGE_CLASS] : [''])
      usage.set(`${prefix}persistentvolumeclaims`, Quantity.of(1)).set(`${prefix}requests.storage`, size);
    return usage;
  },
  isIn(claim, scope) {
    const [first, ...others] = attributeClassesOf(claim);
    return scope.scopeName === 'VolumeAttributesClass' && [first, ...others].some((name) => selectsClass(scope, name));
  },
  isCharged: (claim, old, subresource) =>
    !subresource ||
    claim.status.allocatedResources?.storage !== old.status.allocatedResources?.storage ||
    attributeClassesOf(claim).join() !== attributeClassesOf(old).join(),
};

type MeterOf<T extends KubeObject> = (env: Environment) => Meter<T>;

// Each is given only objects of the resource that it is listed under.
const METERS = new Map(
  Object.entries({
    persistentvolumeclaims: () => volumeClaimMeter,
    pods: podMeterOf,
    services: () => serviceMeter,
    'resourceclaims.resource.k8s.io': deviceClaimMeterOf,
  }),
) as ReadonlyMap<string, MeterOf<KubeObject>>;

/** `resource` is such as `deployments.apps`. */
export function meterFor(resource: string, env: Environment): Meter<KubeObject> | undefined {
  if (NEVER_COUNTED.includes(resource)) return undefined;
  const own = METERS.get(resource)?.(env);
  const names = [`count/${resource}`, ...(COUNTED_BY_NAME.includes(resource) ? [resource] : [])];
  return {
    ...own,
    counts: (name) => names.includes(name) || (own?.counts(name) ?? false),
    usage: (object) =>
      new Map([...names.map((name) => [name, Quantity.of(1)] as const), ...(own?.usage(object) ?? [])]),
  };
}
