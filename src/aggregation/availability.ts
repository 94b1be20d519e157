import type { APIService } from '#catalog/types/apiregistration.v1.ts';
import type { Service } from '#catalog/types/core.v1.ts';
import type { EndpointSlice } from '#catalog/types/discovery.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import type { Views } from '../contracts/views.ts';
import { messageOf, quote } from '../machinery/errors/status-error.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import type { Backend } from './backend.ts';
import { type Availability, LOCAL } from './resource.ts';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';
/** Several at once, since one of the Service's endpoints may be down. */
const PROBES = 5;

const failing = (reason: string, message: string): Availability => ({ status: 'False', reason, message });

export async function checkAvailability(
  { spec }: APIService,
  backend: Backend,
  { views, features }: Environment,
): Promise<Availability> {
  if (!spec.service) return LOCAL;
  const problem = !backend.isLocal && serviceProblem(spec.service, views);
  if (problem) return problem;
  const path = spec.group ? `/apis/${spec.group}/${spec.version}` : `/api/${spec.version}`;
  try {
    await Promise.any(
      Array.from({ length: PROBES }, () => probe(backend, path, features.has('AvailabilityCheckVerifiesTls'))),
    );
    return { status: 'True', reason: 'Passed', message: 'all checks passed' };
  } catch (error) {
    return failing('FailedDiscoveryCheck', messageOf((error as AggregateError).errors[0]));
  }
}

function serviceProblem(
  { namespace = '', name = '', port }: NonNullable<APIService['spec']['service']>,
  views: Views,
): Availability | undefined {
  const named = `service/${name} in ${quote(namespace)}`;
  const service = views.of<Service>('v1', 'services').get(name, namespace);
  if (!service) return failing('ServiceNotFound', `${named} is not present`);
  if (service.spec.type !== 'ClusterIP') return undefined;

  const servicePort = service.spec.ports?.find((each) => each.port === port);
  if (!servicePort) return failing('ServicePortError', `${named} is not listening on port ${port}`);
  const slices = views
    .of<EndpointSlice>('discovery.k8s.io/v1', 'endpointslices')
    .list(namespace)
    .filter(({ metadata }) => metadata.labels?.[SERVICE_NAME_LABEL] === name);
  if (slices.length === 0) return failing('EndpointsNotFound', `cannot find endpointslices for ${named}`);
  const portName = servicePort.name ?? '';
  const serves = ({ endpoints, ports }: EndpointSlice): boolean | undefined =>
    endpoints?.some(({ conditions }) => conditions.ready !== false) &&
    ports?.some((each) => each.name === portName && each.port !== undefined);
  if (slices.some(serves)) return undefined;
  return failing('MissingEndpoints', `endpointslices for ${named} have no addresses with port name ${quote(portName)}`);
}

/** Unless it `verifies`, a wrong certificate fails only the requests themselves, which then say so. */
async function probe(backend: Backend, path: string, verifies: boolean): Promise<void> {
  const { host, port, tls } = backend.destination();
  const url = `https://${joinHostPort(host, port)}${path}`;
  const problem = await backend
    .get(path, {}, { host, port, tls: verifies ? tls : { ...tls, trustsAnyone: true } })
    .then(
      ({ status }) => (status >= 200 && status < 300 ? undefined : `bad status from ${url}: ${status}`),
      (error) => `Get ${quote(url)}: ${messageOf(error)}`,
    );
  if (problem) throw new Error(`failing or missing response from ${url}: ${problem}`);
}
