import type { Container, ContainerStatus, Pod, PodIP, PodSpec, PodStatus } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import { isSidecar } from '../../../../kind-helpers/pod-containers.ts';
import { parseIp } from '../../../../machinery/ip.ts';
import type { Int64 } from '../../../../machinery/json/value.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsSubdomain, qualifiedName } from '../../../../machinery/validation/formats.ts';
import { legacyIp } from '../../../../machinery/validation/ip.ts';
import { checkId, shown } from './formats.ts';

const STATUSES = [
  ['containerStatuses', 'containers'],
  ['initContainerStatuses', 'initContainers'],
  ['ephemeralContainerStatuses', 'ephemeralContainers'],
] as const;

const checkGeneration = (generation: Int64 | undefined, check: Check): boolean =>
  check.at('observedGeneration').holds((generation ?? 0) >= 0, generation, 'must be a non-negative integer');

export function checkPodStatus({ spec, status }: Pod, check: Check, old: PodStatus, env: Environment): void {
  const { nominatedNodeName, hostIP = '', hostIPs } = status;
  check.at('conditions').each(status.conditions, ({ type, observedGeneration }, at) => {
    checkGeneration(observedGeneration, at);
    at.at('Type').matches(type, qualifiedName);
  });
  if (nominatedNodeName && nominatedNodeName !== old.nominatedNodeName)
    check.at('nominatedNodeName').matches(nominatedNodeName, dnsSubdomain);
  checkGeneration(status.observedGeneration, check);
  if (env.features.has('ImmutablePodQosClass')) check.at('qosClass').immutable(status.qosClass, old.qosClass);
  for (const [statuses, list] of STATUSES) {
    checkStayTerminated(status[statuses], old[statuses], check.at(statuses), restartPolicies(spec, list));
    check.at(statuses).each(status[statuses], (each, at) => {
      checkUser(each, at.at('user.linux'), spec);
      checkResourceHealth(each, at.at('allocatedResourcesStatus'), spec[list]);
    });
  }
  checkClaimStatuses(status, check.at('resourceClaimStatuses'), spec);
  checkIps(status.podIPs, check.at('podIPs'), env);
  if (hostIPs?.[0])
    check.at('hostIPs[0].ip').holds(hostIPs[0].ip === hostIP, hostIPs[0].ip, 'must be equal to `hostIP`');
  checkIps(hostIPs, check.at('hostIPs'), env);
}

/** Says, by a container's name, when it is started again. */
function restartPolicies(spec: PodSpec, list: (typeof STATUSES)[number][1]): (name: string) => string | undefined {
  if (list === 'ephemeralContainers') return () => 'Never';
  const own = new Map(spec[list]?.map((container) => [container.name, container]));
  return (name) => {
    const container = own.get(name);
    if (container && (isSidecar(container) || container.restartPolicyRules)) return 'Always';
    return container?.restartPolicy ?? spec.restartPolicy;
  };
}

function checkStayTerminated(
  statuses: ContainerStatus[] | undefined,
  old: ContainerStatus[] | undefined,
  check: Check,
  policyOf: (name: string) => string | undefined,
): void {
  if (!old) return;
  const alive = new Set(statuses?.filter(({ state }) => !state.terminated).map(({ name }) => name));
  check.each(old, ({ name, state: { terminated } }, at) => {
    if (!terminated || !alive.has(name)) return;
    const policy = policyOf(name);
    if (policy === 'Never' || (policy === 'OnFailure' && terminated.exitCode === 0))
      at.at('state').forbidden('may not be transitioned to non-terminated state');
  });
}

function checkUser({ user }: ContainerStatus, check: Check, { os }: PodSpec): void {
  if (!user?.linux) return;
  if (os?.name === 'windows') {
    check.forbidden('cannot be set for a windows pod');
    return;
  }
  checkId(user.linux.uid, check.at('uid'));
  checkId(user.linux.gid, check.at('gid'));
  check.at('supplementalGroups').each(user.linux.supplementalGroups, checkId);
}

function checkResourceHealth(status: ContainerStatus, check: Check, containers: Container[] | null | undefined): void {
  if (!status.allocatedResourcesStatus) return;
  const own = containers?.find(({ name }) => name === status.name)?.resources;
  const claims = own?.claims?.map(({ name, request }) => `claim:${name}${request ? `/${request}` : ''}`);
  const known = new Set([...Object.keys(own?.requests ?? {}), ...(claims ?? [])]);
  check.each(status.allocatedResourcesStatus, ({ name, resources }, at) => {
    const wanted = name.startsWith('claim:')
      ? "resource claims in a format 'claim:<claimName>/<request>' or 'claim:<claimName>' if request is empty"
      : 'resource requests';
    if (own) at.at('name').holds(known.has(name), name, `must match one of the container's ${wanted}`);
    const seen = new Set<string>();
    at.at('resources').each(resources, ({ resourceID, health }, item) => {
      item.at('health').oneOf(health, ['Healthy', 'Unhealthy', 'Unknown']);
      item.at('resourceID').unique(resourceID, seen);
    });
  });
}

function checkClaimStatuses({ resourceClaimStatuses }: PodStatus, check: Check, spec: PodSpec): void {
  if (!resourceClaimStatuses) return;
  const [known, seen] = [new Set(spec.resourceClaims?.map(({ name }) => name)), new Set<string>()];
  check.each(resourceClaimStatuses, ({ name, resourceClaimName }, atStatus) => {
    const at = atStatus.at('name');
    at.holds(known.has(name), name, 'must match the name of an entry in `spec.resourceClaims`');
    at.unique(name, seen);
    if (resourceClaimName !== undefined) at.matches(resourceClaimName, dnsSubdomain);
  });
}

function checkIps(ips: PodIP[] | undefined, check: Check, env: Environment): void {
  check.each(ips, ({ ip }, at) => at.matches(ip, legacyIp));
  if (!ips || ips.length < 2) return;
  const sizes = ips.map(({ ip }) => parseIp(ip)?.bits);
  const unreadable = sizes.indexOf(undefined);
  if (unreadable >= 0)
    check.report(
      'InternalError',
      'Internal error',
      `failed to check for dual stack with error:invalid IP[${unreadable}]: ${ips[unreadable]?.ip ?? ''}`,
    );
  if (unreadable >= 0 || sizes.length > 2 || sizes[0] === sizes[1])
    check.invalid(shown(env, 'PodIP', ips), 'may specify no more than one IP for each IP family');
  const seen = new Set<string>();
  if (!env.features.has('RepeatedAddressesUnreported')) check.each(ips, ({ ip }, at) => at.unique(ip, seen));
}
