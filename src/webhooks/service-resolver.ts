import type { Service } from '#catalog/types/core.v1.ts';
import type { ServiceResolver } from '../contracts/service-resolver.ts';
import type { Views } from '../contracts/views.ts';
import { quote } from '../machinery/errors/status-error.ts';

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
      return { host: spec.clusterIP, port };
    },
  };
}
