// An update need not repeat what the server chose, nor clear what a new type has no use for.
import type { Service, ServiceSpec } from '#catalog/types/core.v1.ts';
import {
  isExternallyAccessible,
  isGivenNodePorts,
  nodePortsOf,
  takesClusterIp,
  takesHealthCheckPort,
  takesNodePorts,
} from '../../../kind-helpers/service-types.ts';
import { deepEqual } from '../../../machinery/json/value.ts';

export function keepAllocatedValues(spec: ServiceSpec, old: ServiceSpec): void {
  if (takesClusterIp(spec) && takesClusterIp(old)) {
    spec.clusterIP ??= old.clusterIP;
    spec.clusterIPs ??= old.clusterIPs;
  }
  if (isGivenNodePorts(spec) && isGivenNodePorts(old)) {
    const given = new Set<number | undefined>(nodePortsOf(spec));
    const byName = new Map(old.ports?.map(({ name, nodePort }) => [name, nodePort]));
    for (const port of spec.ports ?? []) if (!given.has(byName.get(port.name))) port.nodePort ??= byName.get(port.name);
  }
  if (takesHealthCheckPort(spec) && takesHealthCheckPort(old)) spec.healthCheckNodePort ??= old.healthCheckNodePort;
}

/** Older clients know only `clusterIP`, so `clusterIPs` follows it. */
export function linkClusterIps(spec: ServiceSpec, old: ServiceSpec = {}): void {
  if (spec.clusterIP === old.clusterIP) spec.clusterIPs ??= old.clusterIPs;
  else if (deepEqual(spec.clusterIPs, old.clusterIPs)) spec.clusterIPs = spec.clusterIP ? [spec.clusterIP] : undefined;
}

/** Only what the update left as it was is dropped. What it changed stays, to be refused. */
export function dropFieldsOfOldType(service: Service, old: ServiceSpec): void {
  const { spec } = service;
  const stops = (applies: (spec: ServiceSpec) => boolean): boolean => applies(old) && !applies(spec);
  const drop = (...fields: (keyof ServiceSpec)[]): void => {
    if (fields.every((field) => deepEqual(spec[field], old[field])))
      for (const field of fields) spec[field] = undefined;
  };
  if (stops(takesClusterIp)) {
    drop('clusterIP', 'clusterIPs');
    drop('ipFamilies');
    drop('ipFamilyPolicy');
  }
  if (stops(takesNodePorts)) {
    const { ports = [] } = spec;
    const had = new Set(nodePortsOf(old));
    if (ports.every(({ nodePort }) => !nodePort || had.has(nodePort)))
      for (const port of ports) port.nodePort = undefined;
  }
  if (stops(takesHealthCheckPort)) drop('healthCheckNodePort');
  if (stops(({ type }) => type === 'LoadBalancer')) {
    drop('allocateLoadBalancerNodePorts');
    drop('loadBalancerClass');
  }
  if (stops(isExternallyAccessible)) drop('externalTrafficPolicy');
  if (spec.type !== 'LoadBalancer') service.status = { ...service.status, loadBalancer: {} };
}
