// What the name of a compute resource, such as `cpu` or `example.com/gpu`, says about it.
import { qualifiedName } from '../machinery/validation/formats.ts';

const FOR_CONTAINERS = ['cpu', 'memory', 'ephemeral-storage'];

/** What a quota counts. */
const COUNTED = [
  'pods',
  'resourcequotas',
  'services',
  'replicationcontrollers',
  'secrets',
  'configmaps',
  'persistentvolumeclaims',
  'services.nodeports',
  'services.loadbalancers',
];

export const isHugePages = (name: string): boolean => name.startsWith('hugepages-');

export const isContainerResource = (name: string): boolean => FOR_CONTAINERS.includes(name) || isHugePages(name);

/** What `spec.resources` can hold for a pod as a whole. */
export const isPodLevelResource = (name: string): boolean => name === 'cpu' || name === 'memory' || isHugePages(name);

/** A name without a domain that a quota can limit. */
export const isQuotaResource = (name: string): boolean =>
  isContainerResource(name) ||
  COUNTED.includes(name) ||
  name === 'requests.storage' ||
  (name.startsWith('requests.') && isContainerResource(name.slice('requests.'.length))) ||
  (name.startsWith('limits.') && FOR_CONTAINERS.includes(name.slice('limits.'.length)));

export const isStandardResource = (name: string): boolean => isQuotaResource(name) || name === 'storage';

export const isNativeResource = (name: string): boolean => !name.includes('/') || name.includes('kubernetes.io/');

/** One that a node or a device plugin adds. A quota must be able to name it with `requests.` in front. */
export const isExtendedResource = (name: string): boolean =>
  !isNativeResource(name) && !name.startsWith('requests.') && qualifiedName(`requests.${name}`).length === 0;

export const isIntegerResource = (name: string): boolean => COUNTED.includes(name) || isExtendedResource(name);

/** Whether a request may be lower than its limit. */
export const canOvercommit = (name: string): boolean => isNativeResource(name) && !isHugePages(name);
