// What a container can learn about its own pod, through its environment or a volume.
import type { ObjectFieldSelector, ResourceFieldSelector } from '#catalog/types/core.v1.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { qualifiedName } from '../../../../machinery/validation/formats.ts';

export const FIELDS_FOR_ENV: readonly string[] = [
  'metadata.name',
  'metadata.namespace',
  'metadata.uid',
  'spec.nodeName',
  'spec.serviceAccountName',
  'status.hostIP',
  'status.hostIPs',
  'status.podIP',
  'status.podIPs',
];

export const FIELDS_FOR_FILES: readonly string[] = [
  'metadata.annotations',
  'metadata.labels',
  'metadata.name',
  'metadata.namespace',
  'metadata.uid',
];

/** These have names, and neither use takes them. */
const OTHER_FIELDS = ['spec.restartPolicy', 'spec.schedulerName', 'status.phase'];

const RESOURCES = [
  'limits.cpu',
  'limits.ephemeral-storage',
  'limits.memory',
  'requests.cpu',
  'requests.ephemeral-storage',
  'requests.memory',
];
const BYTE_DIVISORS = ['1', '1k', '1M', '1G', '1T', '1P', '1E', '1Ki', '1Mi', '1Gi', '1Ti', '1Pi', '1Ei'];
const HUGE_PAGES = /^(?:limits|requests)\.hugepages-/;

export function checkFieldRef(
  { apiVersion, fieldPath }: ObjectFieldSelector,
  check: Check,
  supported: readonly string[],
): void {
  const atPath = check.at('fieldPath');
  if (!atPath.present(fieldPath)) return;
  const unreadable = (why: string): void => atPath.invalid(fieldPath, `error converting fieldPath: ${why}`);
  const bracket = fieldPath.endsWith("']") ? fieldPath.slice(0, -2).indexOf("['") : -1;
  const field = fieldPath === 'spec.host' ? 'spec.nodeName' : fieldPath;

  if (apiVersion !== 'v1') {
    unreadable(`unsupported pod version: ${apiVersion}`);
  } else if (bracket > 0) {
    const [map, key] = [fieldPath.slice(0, bracket), fieldPath.slice(bracket + 2, -2)];
    if (map === 'metadata.labels') check.matches(key, qualifiedName);
    else if (map === 'metadata.annotations') check.matches(key.toLowerCase(), qualifiedName);
    else unreadable(`field label does not support subscript: ${fieldPath}`);
  } else if (FIELDS_FOR_ENV.includes(field) || FIELDS_FOR_FILES.includes(field) || OTHER_FIELDS.includes(field)) {
    atPath.oneOf(field, supported);
  } else {
    unreadable(`field label not supported: ${fieldPath}`);
  }
}

export function checkResourceFieldRef(selector: ResourceFieldSelector, check: Check, needsContainer: boolean): void {
  const { containerName, resource, divisor } = selector;
  const isHugePages = HUGE_PAGES.test(resource);
  if (needsContainer && !containerName) check.at('containerName').required();
  else if (check.at('resource').present(resource) && !isHugePages) check.at('resource').oneOf(resource, RESOURCES);

  if (divisor === '0' || !(isHugePages || RESOURCES.includes(resource))) return;
  const refuse = (values: string, kind: string): void =>
    check.at('divisor').invalid(resource, `only divisor's values ${values} are supported with the ${kind} resource`);
  if (!isHugePages && resource.endsWith('.cpu')) {
    if (divisor !== '1m' && divisor !== '1') refuse('1m and 1', 'cpu');
  } else if (!BYTE_DIVISORS.includes(divisor)) {
    refuse(
      BYTE_DIVISORS.join(', '),
      isHugePages ? 'hugepages' : resource.endsWith('.memory') ? 'memory' : 'local ephemeral storage',
    );
  }
}
