import type { Service } from '#catalog/types/core.v1.ts';
import type { EndpointSlice } from '#catalog/types/discovery.v1.ts';
import type { ServiceResolver } from '../contracts/service-resolver.ts';
import type { Views } from '../contracts/views.ts';
import { quote } from '../machinery/errors/status-error.ts';
import { hostToDial } from '../machinery/ip.ts';

/** A Service is reached at its cluster IP, or at the name that it stands for. */
export function clusterIpResolver(views: Views): ServiceResolver {
  const services = views.of<Service>('v1', 'services');
  return {
    resolve(namespace, name, port) {
      const spec = services.get(name, namespace)?.spec;
      if (!spec) throw new Error(`service ${quote(name)} not found`);
      if (spec.type === 'ExternalName') return { host: spec.externalName ?? '', port };
      if (!spec.clusterIP || spec.clusterIP === 'None')
        throw new Error('cannot route to service with ClusterIP "None"');
      if (!spec.ports?.some((each) => each.port === port))
        throw new Error(`no service port ${port} found for service ${quote(name)}`);
      return { host: hostToDial(spec.clusterIP), port };
    },
  };
}

/** A Service is reached at one of its ready endpoints, for a server whose machine has no route to cluster IPs. */
export function endpointResolver(views: Views): ServiceResolver {
  const services = views.of<Service>('v1', 'services');
  const slices = views.of<EndpointSlice>('discovery.k8s.io/v1', 'endpointslices');
  return {
    resolve(namespace, name, port) {
      const spec = services.get(name, namespace)?.spec;
      if (!spec) throw new Error(`service ${quote(name)} not found`);
      if (spec.type === 'ExternalName') throw new Error('unsupported service type "ExternalName"');
      const wanted = spec.ports?.find((each) => each.port === port);
      if (!wanted) throw new Error(`no service port ${port} found for service ${quote(name)}`);

      const ready = slices
        .list(namespace)
        .filter(({ metadata }) => metadata.labels?.['kubernetes.io/service-name'] === name)
        .flatMap((slice) => readyEndpoints(slice, wanted.name ?? ''));
      const primary = ready.filter(({ family }) => family === spec.ipFamilies?.[0]);
      const candidates = primary.length > 0 ? primary : ready;
      const chosen = candidates[Math.floor(Math.random() * candidates.length)];
      if (!chosen) throw new Error(`no endpoints available for service ${quote(name)}`);
      return { host: hostToDial(chosen.host), port: chosen.port };
    },
  };
}

function readyEndpoints(
  { addressType: family, ports, endpoints }: EndpointSlice,
  portName: string,
): { family: string; host: string; port: number }[] {
  const port = ports?.find(({ name = '' }) => name === portName)?.port;
  if (!port) return [];
  return (endpoints ?? []).flatMap(({ addresses, conditions }) => {
    const host = addresses?.[0];
    return host && conditions?.ready !== false ? [{ family, host, port }] : [];
  });
}
