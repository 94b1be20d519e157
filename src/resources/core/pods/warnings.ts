// What is valid in a pod or a template, and probably not what its author wants.

import type { Container, ContainerPort, PodSpec, PodTemplateSpec } from '#catalog/types/core.v1.ts';
import { CONTAINER_APP_ARMOR, CONTAINER_SECCOMP, POD_SECCOMP } from '../../../kind-helpers/pod-annotations.ts';
import { CONTAINER_LISTS, containersOf } from '../../../kind-helpers/pod-containers.ts';
import { hasFraction, type ResourceList } from '../../../kind-helpers/pod-resources.ts';
import { quote } from '../../../machinery/errors/status-error.ts';
import { ipWarnings } from '../../../machinery/validation/ip.ts';
import type { Features } from '../../../releases/features.ts';
import { appArmorDeprecation } from './profiles.ts';
import { warnAboutScheduling } from './scheduling-warnings.ts';
import type { Warn } from './volume-warnings.ts';
import { MAX_COMPARED, warnAboutVolumes } from './volume-warnings.ts';

/** More would not fit in the headers of the answer. */
const MAX_WARNINGS = 256;

const USE_SYSCTLS = 'non-functional in v1.11+; use the "sysctls" field instead';
const USE_SECCOMP_FIELD = 'non-functional in v1.27+; use the "seccompProfile" field instead';
const DEAD_ANNOTATIONS = Object.entries({
  'scheduler.alpha.kubernetes.io/critical-pod': 'non-functional in v1.16+; use the "priorityClassName" field instead',
  'security.alpha.kubernetes.io/sysctls': USE_SYSCTLS,
  'security.alpha.kubernetes.io/unsafe-sysctls': USE_SYSCTLS,
});

/** `root` comes before every path: `''` for a pod, and such as `spec.template.` for a template. */
export function podWarnings(pod: PodTemplateSpec, root: string, features: Features): string[] {
  const warnings: string[] = [];
  const warn: Warn = (message) => {
    if (warnings.length < MAX_WARNINGS) warnings.push(message);
  };
  const { spec } = pod;
  const path = `${root}spec`;
  warnAboutScheduling(spec, path, warn);
  warnAboutAnnotations(pod, root, warn, features);
  warnAboutVolumes(spec.volumes ?? [], path, warn, features);
  warnAboutRepeats(spec.hostAliases, 'ip', `${path}.hostAliases`, warn);
  warnAboutRepeats(spec.imagePullSecrets, 'name', `${path}.imagePullSecrets`, warn);
  spec.imagePullSecrets?.forEach(({ name }, index) => {
    if (!name) warn(`${path}.imagePullSecrets[${index}].name: invalid empty name ""`);
  });
  warnAboutFractions(spec.overhead, `${path}.overhead`, warn);
  warnAboutContainers(spec, path, warn, () => warnings.length >= MAX_WARNINGS);
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0)
    warn(`${path}.terminationGracePeriodSeconds: must be >= 0; negative values are invalid and will be treated as 1`);
  for (const [index, ip] of spec.dnsConfig?.nameservers?.entries() ?? [])
    ipWarnings(`${path}.dnsConfig.nameservers[${index}]`, ip).forEach(warn);
  for (const [index, { ip }] of spec.hostAliases?.entries() ?? [])
    ipWarnings(`${path}.hostAliases[${index}].ip`, ip).forEach(warn);
  return warnings;
}

function warnAboutAnnotations(
  { metadata: { annotations }, spec }: PodTemplateSpec,
  root: string,
  warn: Warn,
  features: Features,
): void {
  if (!annotations) return;
  const warnIfSet = (key: string, why: string): void => {
    if (annotations[key] !== undefined) warn(`${root}metadata.annotations[${key}]: ${why}`);
  };
  for (const [key, why] of DEAD_ANNOTATIONS) warnIfSet(key, why);
  if (!spec.securityContext?.seccompProfile) warnIfSet(POD_SECCOMP, USE_SECCOMP_FIELD);
  for (const { name, securityContext } of containersOf(spec)) {
    if (!securityContext?.seccompProfile) warnIfSet(CONTAINER_SECCOMP + name, USE_SECCOMP_FIELD);
    // A pod was told when its annotation was copied to the field.
    const hasField = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile;
    if (root && features.has('AppArmorFields') && !hasField && annotations[CONTAINER_APP_ARMOR + name] !== undefined)
      warn(appArmorDeprecation(root, name));
  }
}

function warnAboutRepeats<Key extends string>(
  items: readonly Partial<Record<Key, string>>[] | undefined,
  key: Key,
  path: string,
  warn: Warn,
): void {
  if (!items) return;
  const seen = new Set<string>();
  items.forEach((item, index) => {
    const value = item[key] ?? '';
    if (seen.has(value)) warn(`${path}[${index}].${key}: duplicate ${key} ${quote(value)}`);
    seen.add(value);
  });
}

function warnAboutFractions(list: ResourceList | undefined, path: string, warn: Warn): void {
  for (const name of ['memory', 'ephemeral-storage']) {
    const quantity = list?.[name];
    if (quantity && hasFraction(quantity))
      warn(`${path}[${name}]: fractional byte value ${quote(quantity)} is invalid, must be an integer`);
  }
}

type PlacedPort = { port: ContainerPort; path: string };

function warnAboutContainers(spec: PodSpec, specPath: string, warn: Warn, isFull: () => boolean): void {
  const ports: PlacedPort[] = [];
  for (const list of CONTAINER_LISTS) {
    spec[list]?.forEach((container, index) => {
      const path = `${specPath}.${list}[${index}]`;
      warnAboutFractions(container.resources.limits, `${path}.resources.limits`, warn);
      warnAboutFractions(container.resources.requests, `${path}.resources.requests`, warn);
      warnAboutHiddenEnv(container, path, warn);
      for (const [place, port] of container.ports?.entries() ?? [])
        ports.push({ port, path: `${path}.ports[${place}]` });
    });
  }
  warnAboutPorts(ports, warn, isFull);
}

function warnAboutHiddenEnv({ env }: Container, path: string, warn: Warn): void {
  const seen = new Set<string>();
  env?.forEach(({ name, value = '' }, index) => {
    // A second definition that builds on the first is on purpose.
    if (seen.has(name) && (value === `$(${name})` || !value.includes(`$(${name})`)))
      warn(`${path}.env[${index}]: hides previous definition of ${quote(name)}, which may be dropped when using apply`);
    seen.add(name);
  });
}

function clash(left: ContainerPort, right: ContainerPort): string | undefined {
  if (left.containerPort !== right.containerPort || left.protocol !== right.protocol) return undefined;
  if (left.hostPort === right.hostPort && left.hostIP === right.hostIP) return 'duplicate';
  if (!left.hostPort || !right.hostPort) return 'overlapping';
  return left.hostPort === right.hostPort && !(left.hostIP && right.hostIP) ? 'dangerously ambiguous' : undefined;
}

function warnAboutPorts(ports: readonly PlacedPort[], warn: Warn, isFull: () => boolean): void {
  const named = new Map<string, string>();
  ports.forEach(({ port, path }, index) => {
    if (isFull()) return;
    const { name = '', hostPort, hostIP, containerPort, protocol } = port;
    if (hostIP && !hostPort)
      warn(
        `${path}: hostIP set without hostPort: {Name:${name} HostPort:0 ContainerPort:${containerPort} Protocol:${protocol} HostIP:${hostIP}}`,
      );
    for (const other of ports.slice(Math.max(index - MAX_COMPARED, 0), index)) {
      const kind = clash(port, other.port);
      if (kind) warn(`${path}: ${kind} port definition with ${other.path}`);
    }
    const first = named.get(name);
    if (first)
      warn(
        `${path}: duplicate port name ${quote(name)} with ${first}, services and probes that select ports by name will use ${first}`,
      );
    else if (name) named.set(name, path);
  });
}
