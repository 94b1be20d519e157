// What a Service's type implies.
import type { ServiceSpec } from '#catalog/types/core.v1.ts';

export const takesClusterIp = ({ type }: ServiceSpec): boolean => type !== 'ExternalName';

export const takesNodePorts = ({ type }: ServiceSpec): boolean => type === 'NodePort' || type === 'LoadBalancer';

/** Whether a port that names no node port gets one. */
export const isGivenNodePorts = ({ type, allocateLoadBalancerNodePorts }: ServiceSpec): boolean =>
  type === 'NodePort' || (type === 'LoadBalancer' && allocateLoadBalancerNodePorts !== false);

export const takesHealthCheckPort = ({ type, externalTrafficPolicy }: ServiceSpec): boolean =>
  type === 'LoadBalancer' && externalTrafficPolicy === 'Local';

export const isHeadless = ({ clusterIPs }: ServiceSpec): boolean =>
  clusterIPs?.length === 1 && clusterIPs[0] === 'None';

export const isExternallyAccessible = (spec: ServiceSpec): boolean =>
  takesNodePorts(spec) || (spec.type === 'ClusterIP' && spec.externalIPs !== undefined);

export const clusterIpsOf = (spec: ServiceSpec): string[] =>
  takesClusterIp(spec) && !isHeadless(spec) ? (spec.clusterIPs ?? []) : [];

/** Without that of the health check. */
export const nodePortsOf = (spec: ServiceSpec): number[] =>
  takesNodePorts(spec) ? (spec.ports ?? []).flatMap(({ nodePort }) => nodePort ?? []) : [];
