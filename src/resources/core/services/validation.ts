import type { Service, ServiceSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import {
  isExternallyAccessible,
  isHeadless,
  takesClusterIp,
  takesHealthCheckPort,
  takesNodePorts,
} from '../../../kind-helpers/service-types.ts';
import type { Check } from '../../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, portName, qualifiedName } from '../../../machinery/validation/formats.ts';
import { internalForm } from '../../../machinery/validation/internal-form.ts';
import { checkLabels } from '../../../machinery/validation/labels.ts';
import type { Features } from '../../../releases/features.ts';
import { cidrFormat, ipFormat } from '../../networking/address-formats.ts';
import { checkPortNumber, loadBalancerHostname, PROTOCOLS, reachableIp } from '../../networking/checks.ts';
import { checkFamilyChange, checkFamilyFields } from './ip-families.ts';

export const TOPOLOGY_HINTS = 'service.kubernetes.io/topology-aware-hints';
export const TOPOLOGY_MODE = 'service.kubernetes.io/topology-mode';
export const TRAFFIC_POLICIES = ['Cluster', 'Local'];
const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';
const ONLY_LOAD_BALANCERS = "may only be used when `type` is 'LoadBalancer'";

function checkExternalName(spec: ServiceSpec, check: Check): void {
  for (const field of ['clusterIPs', 'ipFamilies', 'ipFamilyPolicy'] as const) {
    if (spec[field] !== undefined) check.at(field).forbidden('may not be set for ExternalName services');
  }
  const name = spec.externalName?.replace(/\.$/, '');
  if (check.at('externalName').present(name)) check.at('externalName').matches(name, dnsSubdomain);
}

function checkPorts({ type, ports = [] }: ServiceSpec, check: Check, { catalog }: Environment): void {
  const [names, numbers, nodePorts] = [new Set<string>(), new Set<string>(), new Set<string>()];
  check.each(ports, ({ name, port, protocol, targetPort, appProtocol, nodePort }, at) => {
    if (name) {
      at.at('name').matches(name, dnsLabel);
      at.at('name').unique(name, names);
    } else if (ports.length > 1) at.at('name').required();
    checkPortNumber(port, at.at('port'));
    at.at('protocol').oneOf(protocol, PROTOCOLS);
    if (typeof targetPort === 'number') checkPortNumber(targetPort, at.at('targetPort'));
    else at.at('targetPort').matches(targetPort, portName);
    if (appProtocol !== undefined) at.at('appProtocol').matches(appProtocol, qualifiedName);

    if (nodePort && type === 'ClusterIP') at.at('nodePort').forbidden("may not be used when `type` is 'ClusterIP'");
    if (nodePort && nodePorts.has(`${nodePort}/${protocol}`)) at.at('nodePort').duplicate(nodePort);
    nodePorts.add(`${nodePort}/${protocol}`);
    if (numbers.has(`${port}/${protocol}`)) {
      at.duplicate(internalForm(catalog.type('core.v1.ServicePort'), { protocol, port }));
    }
    numbers.add(`${port}/${protocol}`);
  });
}

function checkSessionAffinity({ sessionAffinity, sessionAffinityConfig }: ServiceSpec, check: Check): void {
  check.at('sessionAffinity').oneOf(sessionAffinity, ['ClientIP', 'None']);
  const seconds = sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 0;
  if (sessionAffinity === 'ClientIP' && (seconds <= 0 || seconds > 86400)) {
    check
      .at('sessionAffinityConfig.clientIP.timeoutSeconds')
      .invalid(seconds, 'must be greater than 0 and less than 86400');
  }
}

/** The field takes the place of the annotation. Both may be padded with spaces. */
function checkSourceRanges(
  { metadata, spec }: Service,
  old: Service | undefined,
  root: Check,
  features: Features,
): void {
  const annotated = metadata.annotations?.[SOURCE_RANGES]?.trim();
  const ranges = spec.loadBalancerSourceRanges;
  if (!ranges && annotated === undefined) return;
  const check = ranges ? root.at('spec.LoadBalancerSourceRanges') : root.at('metadata.annotations').item(SOURCE_RANGES);
  if (spec.type !== 'LoadBalancer') check.forbidden(ONLY_LOAD_BALANCERS);
  const stored = old?.spec.loadBalancerSourceRanges ?? old?.metadata.annotations?.[SOURCE_RANGES]?.split(',');
  const format = cidrFormat(
    features,
    stored?.map((range) => range.trim()),
  );
  if (ranges) check.each(ranges, (range, at) => at.matches(range.trim(), format));
  else if (annotated) for (const range of annotated.split(',')) check.matches(range.trim(), format);
}

function checkLoadBalancerClass({ type, loadBalancerClass }: ServiceSpec, check: Check): void {
  if (loadBalancerClass === undefined) return;
  if (type === 'LoadBalancer') check.matches(loadBalancerClass, qualifiedName);
  else check.forbidden(ONLY_LOAD_BALANCERS);
}

function checkTraffic(spec: ServiceSpec, check: Check, { features }: Environment): void {
  const { externalTrafficPolicy: external, internalTrafficPolicy, healthCheckNodePort, trafficDistribution } = spec;
  const [atExternal, atHealth] = [check.at('externalTrafficPolicy'), check.at('healthCheckNodePort')];
  if (isExternallyAccessible(spec)) atExternal.oneOf(external, TRAFFIC_POLICIES);
  else if (external) atExternal.invalid(external, 'may only be set for externally-accessible services');

  if (takesHealthCheckPort(spec)) checkPortNumber(healthCheckNodePort ?? 0, atHealth);
  else if (healthCheckNodePort) {
    const why = "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'";
    atHealth.invalid(healthCheckNodePort, why);
  }

  if (internalTrafficPolicy !== undefined) {
    check.at('internalTrafficPolicy').oneOf(internalTrafficPolicy, TRAFFIC_POLICIES);
  }
  const newer = features.has('PreferSameTrafficDistribution') ? ['PreferSameZone', 'PreferSameNode'] : [];
  if (trafficDistribution !== undefined) {
    check.at('trafficDistribution').oneOf(trafficDistribution, ['PreferClose', ...newer]);
  }
}

function checkChange(spec: ServiceSpec, old: ServiceSpec, check: Check): void {
  checkFamilyChange(spec, old, check);
  if (spec.type === 'LoadBalancer' && old.type === 'LoadBalancer' && spec.loadBalancerClass !== old.loadBalancerClass) {
    check.at('loadBalancerClass').invalid(spec.loadBalancerClass, 'may not change once set');
  }
  checkLoadBalancerClass(spec, check.at('loadBalancerClass'));
  if (takesHealthCheckPort(spec) && takesHealthCheckPort(old) && spec.healthCheckNodePort !== old.healthCheckNodePort) {
    check.at('healthCheckNodePort').forbidden('field is immutable');
  }
}

export function checkService(service: Service, old: Service | undefined, root: Check, env: Environment): void {
  const { metadata, spec } = service;
  const check = root.at('spec');
  if (old) checkChange(spec, old.spec, check);

  const [hints, mode] = [metadata.annotations?.[TOPOLOGY_HINTS], metadata.annotations?.[TOPOLOGY_MODE]];
  if (hints !== undefined && mode !== undefined && hints !== mode) {
    const why = `must match annotations[${TOPOLOGY_HINTS}] when both are specified`;
    root.at('metadata.annotations').item(TOPOLOGY_MODE).invalid(mode, why);
  }

  if (!takesClusterIp(spec)) checkExternalName(spec, check);
  else if (!isHeadless(spec)) check.at('ports').present(spec.ports);
  else if (takesNodePorts(spec)) {
    check.at('clusterIPs[0]').invalid('None', `may not be set to 'None' for ${spec.type} services`);
  }
  checkPorts(spec, check.at('ports'), env);
  checkLabels(spec.selector, check.at('selector'));
  checkSessionAffinity(spec, check);
  if (takesClusterIp(spec)) checkFamilyFields(spec, old?.spec, check, ipFormat(env.features, old?.spec.clusterIPs));
  const externalIp = ipFormat(env.features, old?.spec.externalIPs);
  check.at('externalIPs').each(spec.externalIPs, (ip, at) => at.matches(ip, externalIp) && at.matches(ip, reachableIp));
  check.at('type').oneOf(spec.type, ['ClusterIP', 'ExternalName', 'LoadBalancer', 'NodePort']);
  checkSourceRanges(service, old, root, env.features);
  if (spec.allocateLoadBalancerNodePorts !== undefined && spec.type !== 'LoadBalancer') {
    check.at('allocateLoadBalancerNodePorts').forbidden(ONLY_LOAD_BALANCERS);
  }
  checkLoadBalancerClass(spec, check.at('loadBalancerClass'));
  checkTraffic(spec, check, env);
}

export function checkServiceStatus(
  { spec, status: { loadBalancer } }: Service,
  old: Service,
  root: Check,
  { features }: Environment,
): void {
  const check = root.at('status.loadBalancer.ingress');
  const needsType = features.has('LoadBalancerStatusNeedsType') && !features.has('AllowServiceLBStatusOnNonLB');
  if (loadBalancer.ingress && spec.type !== 'LoadBalancer' && needsType) {
    check.forbidden("may only be used when `spec.type` is 'LoadBalancer'");
    return;
  }
  const format = ipFormat(
    features,
    old.status.loadBalancer.ingress?.map(({ ip }) => ip),
  );
  check.each(loadBalancer.ingress, ({ ip, ipMode, hostname }, at) => {
    if (ip) at.at('ip').matches(ip, format);
    if (ipMode === undefined) {
      if (ip && features.has('LoadBalancerIPMode')) at.at('ipMode').required('must be specified when `ip` is set');
    } else if (ip) at.at('ipMode').oneOf(ipMode, ['Proxy', 'VIP']);
    else at.at('ipMode').forbidden('may not be specified when `ip` is not set');
    if (hostname) at.at('hostname').matches(hostname, loadBalancerHostname);
  });
}
