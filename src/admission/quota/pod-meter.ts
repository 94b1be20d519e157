import type { Pod } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { qosClassOf } from '../../kind-helpers/pod-qos.ts';
import {
  isContainerResource,
  isExtendedResource,
  isHugePages,
  isNativeResource,
  isPodLevelResource,
} from '../../kind-helpers/pod-resource-names.ts';
import { type Amounts, podTotals } from '../../kind-helpers/pod-resources.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { Quantity } from '../../machinery/quantity.ts';
import { type Meter, selectsClass } from './meter.ts';

/** A quota on one of these makes every container state it. Sorted. */
const MUST_BE_STATED = [
  ['cpu', 'requests', 'cpu'],
  ['limits.cpu', 'limits', 'cpu'],
  ['limits.memory', 'limits', 'memory'],
  ['memory', 'requests', 'memory'],
  ['requests.cpu', 'requests', 'cpu'],
  ['requests.memory', 'requests', 'memory'],
] as const;

/** Some releases resize a pod by a plain update. */
const sizesOf = ({ spec }: Pod) => spec.containers?.map(({ resources }) => resources);

const hasDeadline = ({ spec }: Pod): boolean => spec.activeDeadlineSeconds !== undefined;

/** A pod that outstays its grace period is taken to be on a lost node, and must not block its replacement. */
function isOver({ metadata: { deletionTimestamp, deletionGracePeriodSeconds = 0 }, status }: Pod): boolean {
  if (status.phase === 'Failed' || status.phase === 'Succeeded') return true;
  return Boolean(
    deletionTimestamp && Date.now() > Date.parse(deletionTimestamp) + Number(deletionGracePeriodSeconds) * 1000,
  );
}

const looksAcrossNamespaces = ({ spec: { affinity } }: Pod): boolean =>
  [affinity?.podAffinity, affinity?.podAntiAffinity]
    .flatMap((rules) => [
      ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
    ])
    .some(({ namespaces, namespaceSelector }) => namespaces ?? namespaceSelector);

const hasLimitQuota = (name: string): boolean => isContainerResource(name) && !isHugePages(name);

const podMeter: Meter<Pod> = {
  counts(name) {
    if (name.startsWith('limits.')) return hasLimitQuota(name.slice('limits.'.length));
    if (name.startsWith('requests.'))
      return isContainerResource(name.slice('requests.'.length)) || !isNativeResource(name);
    return name === 'pods' || isContainerResource(name);
  },

  usage(pod) {
    const usage: Amounts = new Map();
    if (isOver(pod)) return usage;
    usage.set('pods', Quantity.of(1));
    for (const [name, amount] of podTotals(pod, 'requests')) {
      if (isContainerResource(name)) usage.set(name, amount);
      if (isContainerResource(name) || isExtendedResource(name)) usage.set(`requests.${name}`, amount);
    }
    for (const [name, amount] of podTotals(pod, 'limits')) if (hasLimitQuota(name)) usage.set(`limits.${name}`, amount);
    return usage;
  },

  isIn(pod, scope) {
    switch (scope.scopeName) {
      case 'Terminating':
        return hasDeadline(pod);
      case 'NotTerminating':
        return !hasDeadline(pod);
      case 'BestEffort':
        return qosClassOf(pod) === 'BestEffort';
      case 'NotBestEffort':
        return qosClassOf(pod) !== 'BestEffort';
      case 'PriorityClass':
        return selectsClass(scope, pod.spec.priorityClassName);
      case 'CrossNamespacePodAffinity':
        return looksAcrossNamespaces(pod);
      default:
        return false;
    }
  },

  omissions({ spec: { resources, containers, initContainers = [] } }, names) {
    if (Object.keys({ ...resources?.requests, ...resources?.limits }).some(isPodLevelResource)) return undefined;
    const all = [...(containers ?? []), ...initContainers];
    const omissions = MUST_BE_STATED.filter(([name]) => names.includes(name)).flatMap(([name, bound, resource]) => {
      const silent = all.filter((container) => container.resources[bound]?.[resource] === undefined);
      return silent.length > 0
        ? `${name} for: ${silent
            .map((container) => container.name)
            .sort()
            .join(',')}`
        : [];
    });
    return omissions.length > 0 ? `must specify ${omissions.join('; ')}` : undefined;
  },

  isCharged: (pod, old, subresource) =>
    subresource === 'resize' || hasDeadline(pod) !== hasDeadline(old) || !deepEqual(sizesOf(pod), sizesOf(old)),
};

/** With a DeviceClass's name after it, an extended resource that needs no declaring. */
export const CLASS_RESOURCE = 'deviceclass.resource.kubernetes.io/';

const podMeterWithClasses: Meter<Pod> = {
  ...podMeter,
  counts: (name) => podMeter.counts(name) || name.startsWith(`requests.${CLASS_RESOURCE}`),
  usage(pod) {
    const usage = podMeter.usage(pod);
    if (isOver(pod)) return usage;
    for (const [name, amount] of podTotals(pod, 'requests'))
      if (name.startsWith(CLASS_RESOURCE)) usage.set(`requests.${name}`, amount);
    return usage;
  },
};

export const podMeterOf = ({ features }: Environment): Meter<Pod> =>
  features.has('ExtendedResourceQuota') ? podMeterWithClasses : podMeter;
