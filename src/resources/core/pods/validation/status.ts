import type { Container, ContainerStatus, Pod, PodIP, PodSpec, PodStatus } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import { containersOf } from '../../../../kind-helpers/pod-containers.ts';
import { parseIp } from '../../../../machinery/ip.ts';
import type { Int64 } from '../../../../machinery/json/value.ts';
import { getOwn } from '../../../../machinery/json/value.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../../../machinery/validation/formats.ts';
import { ipFormat } from '../../../networking/address-formats.ts';
import { checkId, checkRequired, forbidFields, shown } from './formats.ts';
import { isRestarted, restartsAll } from './restart-rules.ts';

const STATUSES = [
  ['containerStatuses', 'containers'],
  ['initContainerStatuses', 'initContainers'],
  ['ephemeralContainerStatuses', 'ephemeralContainers'],
] as const;

const checkGeneration = (generation: Int64 | undefined, check: Check): boolean =>
  check.at('observedGeneration').holds((generation ?? 0) >= 0, generation, 'must be a non-negative integer');

export function checkPodStatus(pod: Pod, check: Check, old: PodStatus, env: Environment): void {
  const { spec, status } = pod;
  const { nominatedNodeName, hostIP = '', hostIPs } = status;
  check.at('conditions').each(status.conditions, ({ type, observedGeneration }, at) => {
    checkGeneration(observedGeneration, at);
    at.at('Type').matches(type, qualifiedName);
  });
  if (nominatedNodeName && nominatedNodeName !== old.nominatedNodeName) {
    check.at('nominatedNodeName').matches(nominatedNodeName, dnsSubdomain);
    if (spec.nodeName && env.features.has('ClearingNominatedNodeNameAfterBinding'))
      check.at('nominatedNodeName').forbidden('may not be set on pods that are already bound to a node');
  }
  checkGeneration(status.observedGeneration, check);
  if (env.features.has('ImmutablePodQosClass')) check.at('qosClass').immutable(status.qosClass, old.qosClass);
  for (const pair of STATUSES) {
    const [statuses, list] = pair;
    // A rule that restarts all containers brings back any of them.
    if (list === 'ephemeralContainers' || !containersOf(spec).some(restartsAll))
      checkStayTerminated(pod, old, pair, check.at(statuses));
    check.at(statuses).each(status[statuses], (each, at) => {
      checkUser(each, at.at('user.linux'), spec, env);
      if (list !== 'ephemeralContainers') checkResourceHealth(each, at.at('allocatedResourcesStatus'), spec[list]);
      else forbidFields(each, ['allocatedResourcesStatus'], at, 'must not be specified in container status');
    });
  }
  checkClaimStatuses(status, check.at('resourceClaimStatuses'), spec, env);
  checkExtendedClaim(pod, check.at('extendedResourceClaimStatus'), env);
  checkIps(status.podIPs, old.podIPs, check.at('podIPs'), env);
  if (hostIPs?.[0])
    check.at('hostIPs[0].ip').holds(hostIPs[0].ip === hostIP, hostIPs[0].ip, 'must be equal to `hostIP`');
  checkIps(hostIPs, old.hostIPs, check.at('hostIPs'), env);
}

function checkStayTerminated(
  { spec, status }: Pod,
  old: PodStatus,
  [statuses, list]: (typeof STATUSES)[number],
  check: Check,
): void {
  if (!old[statuses]) return;
  const alive = new Set(status[statuses]?.filter(({ state }) => !state.terminated).map(({ name }) => name));
  const containers = new Map(spec[list]?.map((container) => [container.name, container]));
  check.each(old[statuses], ({ name, state: { terminated } }, at) => {
    if (!terminated || !alive.has(name)) return;
    if (list === 'ephemeralContainers' || !isRestarted(containers.get(name), spec, terminated.exitCode))
      at.at('state').forbidden('may not be transitioned to non-terminated state');
  });
}

function checkUser({ user }: ContainerStatus, check: Check, { os }: PodSpec, { features }: Environment): void {
  if (!user?.linux) return;
  if (os?.name === 'windows') {
    check.forbidden('cannot be set for a windows pod');
    return;
  }
  if (features.has('UnsignedReportedUids')) check.at('uid').between(user.linux.uid, 0, 2 ** 32 - 1);
  else checkId(user.linux.uid, check.at('uid'));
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
    at.at('resources').each(resources, ({ resourceID, health, message }, item) => {
      item.at('health').oneOf(health, ['Healthy', 'Unhealthy', 'Unknown']);
      if (message === '') item.at('message').required('must be non-empty if specified');
      item.at('message').maxBytes(message, 1024);
      item.at('resourceID').unique(resourceID, seen);
    });
  });
}

function checkClaimStatuses({ resourceClaimStatuses }: PodStatus, check: Check, spec: PodSpec, env: Environment): void {
  if (!resourceClaimStatuses) return;
  const [known, seen] = [new Set(spec.resourceClaims?.map(({ name }) => name)), new Set<string>()];
  check.each(resourceClaimStatuses, ({ name, resourceClaimName }, atStatus) => {
    const at = atStatus.at('name');
    at.holds(known.has(name), name, 'must match the name of an entry in `spec.resourceClaims`');
    at.unique(name, seen);
    const atClaim = env.features.has('PodStatusClaimPath') ? atStatus.at('resourceClaimName') : at;
    if (resourceClaimName !== undefined) atClaim.matches(resourceClaimName, dnsSubdomain);
  });
}

/** The claim that a scheduler made for the pod's extended resources. */
function checkExtendedClaim(
  { spec, status: { extendedResourceClaimStatus: claim } }: Pod,
  check: Check,
  env: Environment,
): void {
  if (!claim) return;
  const takesSeveral = env.features.has('RequestsOfOneExtendedResource');
  const containers = new Map(
    [...(spec.initContainers ?? []), ...(spec.containers ?? [])].map((each) => [each.name, each]),
  );
  const resources = new Set<string>();
  check.at('requestMappings').present(claim.requestMappings, 'at least one request mapping is required');
  check.at('requestMappings').each(claim.requestMappings, ({ containerName, resourceName, requestName }, at) => {
    const container = containers.get(containerName);
    if (!container)
      at.at('containerName').invalid(
        containerName,
        'must match the name of an entry in spec.initContainers.name or spec.containers.name',
      );
    else if (getOwn(container.resources.requests, resourceName) === undefined)
      at.at('resourceName').invalid(
        resourceName,
        'must match the extended resource name of an entry in spec.initContainers.resources.requests or spec.containers.resources.requests',
      );
    check.at('requestName').matches(requestName, dnsLabel);
    const key = JSON.stringify([containerName, resourceName, takesSeveral && requestName]);
    if (resources.has(key)) {
      at.at('containerName').duplicate(containerName);
      at.at('resourceName').duplicate(resourceName);
      if (takesSeveral) at.at('requestName').duplicate(requestName);
    }
    resources.add(key);
  });
  checkRequired(claim.resourceClaimName, dnsSubdomain, check.at('resourceClaimName'));
}

function checkIps(ips: PodIP[] | undefined, old: PodIP[] | undefined, check: Check, env: Environment): void {
  const format = ipFormat(
    env.features,
    old?.map(({ ip }) => ip),
  );
  check.each(ips, ({ ip }, at) => at.matches(ip, format));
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
