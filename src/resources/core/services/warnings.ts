import type { Service } from '#catalog/types/core.v1.ts';
import { isHeadless, takesClusterIp } from '../../../kind-helpers/service-types.ts';
import { cidrWarnings, ipWarnings } from '../../../machinery/validation/ip.ts';
import type { Call } from '../../../registry/definition.ts';
import { TOPOLOGY_HINTS, TOPOLOGY_MODE } from './validation.ts';

export function serviceWarnings({ metadata, spec }: Service, _old: unknown, { env: { features } }: Call): string[] {
  const { clusterIPs = [], externalIPs, loadBalancerIP, loadBalancerSourceRanges = [] } = spec;
  const when = (condition: unknown, warning: string): string[] => (condition ? [warning] : []);
  const headless = isHeadless(spec);
  return [
    when(
      metadata.annotations?.[TOPOLOGY_HINTS] !== undefined,
      `annotation ${TOPOLOGY_HINTS} is deprecated, please use ${TOPOLOGY_MODE} instead`,
    ),
    clusterIPs.flatMap((ip, index) => ipWarnings(`spec.clusterIPs[${index}]`, ip)),
    when(headless && loadBalancerIP, 'spec.loadBalancerIP is ignored for headless services'),
    when(headless && externalIPs, 'spec.externalIPs is ignored for headless services'),
    when(headless && spec.sessionAffinity !== 'None', 'spec.SessionAffinity is ignored for headless services'),
    externalIPs?.flatMap((ip, index) => ipWarnings(`spec.externalIPs[${index}]`, ip)) ?? [],
    when(
      features.has('ExternalIPsDeprecation') && externalIPs && !headless && takesClusterIp(spec),
      'spec.externalIPs is deprecated and may no longer be implemented in some clusters',
    ),
    ipWarnings('spec.loadBalancerIP', loadBalancerIP),
    loadBalancerSourceRanges.flatMap((cidr, index) => cidrWarnings(`spec.loadBalancerSourceRanges[${index}]`, cidr)),
    when(!takesClusterIp(spec) && externalIPs, 'spec.externalIPs is ignored when spec.type is "ExternalName"'),
    when(
      takesClusterIp(spec) && spec.externalName,
      'spec.externalName is ignored when spec.type is not "ExternalName"',
    ),
    when(
      features.has('PreferCloseDeprecation') && spec.trafficDistribution === 'PreferClose',
      'spec.trafficDistribution: "PreferClose" is deprecated; use "PreferSameZone"',
    ),
  ].flat();
}
