import type { Pod } from '#catalog/types/core.v1.ts';
import type { DeviceClass, ResourceClaim } from '#catalog/types/resource.v1.ts';
import type { DeviceRequest as BetaRequest } from '#catalog/types/resource.v1beta1.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { Amounts } from '../../kind-helpers/pod-resources.ts';
import { Quantity } from '../../machinery/quantity.ts';
import type { Meter } from './meter.ts';
import { CLASS_RESOURCE, podMeterOf } from './pod-meter.ts';

const DEVICES = 'resource.k8s.io/v1';
const BY_DEVICE_CLASS = '.deviceclass.resource.k8s.io/devices';
/** What a request for all matching devices can be given at most. */
const MAX_DEVICES = 32;

const deviceClaimMeter: Meter<ResourceClaim> = {
  counts: (name) => name.endsWith(BY_DEVICE_CLASS),
  usage({ spec }) {
    const usage: Amounts = new Map();
    for (const request of spec.devices.requests ?? []) {
      const { firstAvailable = [] } = request;
      // In v1beta1 a request has the fields of `exactly` itself.
      const beta = request as BetaRequest;
      const exactly = request.exactly ?? (beta.deviceClassName ? beta : undefined);
      // Any one of the alternatives may be chosen, so each class is charged its dearest.
      const dearest = new Map<string, Quantity>();
      for (const { deviceClassName, allocationMode, count = 1 } of exactly ? [exactly] : firstAvailable) {
        const devices = Quantity.of(allocationMode === 'All' ? MAX_DEVICES : count);
        const name = deviceClassName + BY_DEVICE_CLASS;
        if (devices.compare(dearest.get(name) ?? Quantity.zero) > 0) dearest.set(name, devices);
      }
      for (const [name, devices] of dearest) usage.set(name, devices.plus(usage.get(name) ?? Quantity.zero));
    }
    return usage;
  },
};

/** A pod can ask for the same devices as an extended resource, so a quota on that name counts claims too. */
export function deviceClaimMeterOf(env: Environment): Meter<ResourceClaim> {
  const { features, views } = env;
  if (!features.has('ExtendedResourceQuota') || !features.has('DRAExtendedResource')) return deviceClaimMeter;
  const classes = views.of<DeviceClass>(DEVICES, 'deviceclasses');
  const quotaNamesOf = (name: string): string[] =>
    [CLASS_RESOURCE + name, classes.get(name)?.spec.extendedResourceName].flatMap((each) =>
      each ? `requests.${each}` : [],
    );
  let counted: Set<string> | undefined;
  return {
    counts(name) {
      if (!name.startsWith('requests.')) return deviceClaimMeter.counts(name);
      counted ??= new Set(classes.keys().flatMap(quotaNamesOf));
      return counted.has(name) || deviceClaimMeter.counts(name);
    },
    usage(claim) {
      const usage = deviceClaimMeter.usage(claim);
      const extended: Amounts = new Map();
      for (const [byClass, devices] of usage)
        for (const name of quotaNamesOf(byClass.slice(0, -BY_DEVICE_CLASS.length)))
          extended.set(name, devices.plus(extended.get(name) ?? Quantity.zero));
      const pod = payingPod(claim, env);
      const paid = pod && podMeterOf(env).usage(pod);
      for (const [name, devices] of extended) {
        const rest = devices.minus(paid?.get(name) ?? Quantity.zero);
        if (rest.sign > 0) usage.set(name, rest);
      }
      return usage;
    },
  };
}

/** Of a claim that a scheduler made for a pod's extended resources. */
function owningPod({ metadata: { annotations, ownerReferences } }: ResourceClaim) {
  if (annotations?.['resource.kubernetes.io/extended-resource-claim'] !== 'true') return undefined;
  return ownerReferences?.find(
    ({ controller, apiVersion, kind }) => controller && apiVersion === 'v1' && kind === 'Pod',
  );
}

const rankOf = ({ metadata }: ResourceClaim): string => `${metadata.creationTimestamp} ${metadata.name}`;

/** The pod that has been charged for this claim's devices already. */
function payingPod(claim: ResourceClaim, { views, features }: Environment): Pod | undefined {
  const { name, namespace } = claim.metadata;
  const owner = owningPod(claim);
  const pod = owner && views.of<Pod>('v1', 'pods').get(owner.name, namespace);
  if (!owner || pod?.metadata.uid !== owner.uid) return undefined;
  const own = pod.status.extendedResourceClaimStatus;
  if (own) return own.resourceClaimName === name ? pod : undefined;
  if (!features.has('ExtendedResourceClaimExemptOnce')) return pod;
  // Until the pod names its claim, the oldest is taken to be it.
  const others = views.of<ResourceClaim>(DEVICES, 'resourceclaims').list(namespace);
  return others.some((other) => owningPod(other)?.uid === owner.uid && rankOf(other) < rankOf(claim)) ? undefined : pod;
}
