import type { APIService, APIServiceCondition } from '#catalog/types/apiregistration.v1.ts';
import { quote } from '../machinery/errors/status-error.ts';
import { now } from '../machinery/time.ts';
import type { Check } from '../machinery/validation/check.ts';
import { dns1035Label, dnsSubdomain, pathSegment } from '../machinery/validation/formats.ts';
import { ageColumn, nameColumn, textColumn } from '../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../registry/definition.ts';

export const API_SERVICES_VERSION = 'apiregistration.k8s.io/v1';
export const API_SERVICES = 'apiservices';

export type Availability = Pick<APIServiceCondition, 'status' | 'reason' | 'message'>;

export const LOCAL: Availability = {
  status: 'True',
  reason: 'Local',
  message: 'Local APIServices are always available',
};

export const availabilityOf = ({ status }: APIService): APIServiceCondition | undefined =>
  status.conditions?.find(({ type }) => type === 'Available');

function checkSpec({ spec }: APIService, check: Check): void {
  const { group = '', version = '', groupPriorityMinimum, versionPriority, service, caBundle } = spec;
  if (group) check.at('group').matches(group, dnsSubdomain);
  else if (version !== 'v1') check.at('group').required('only v1 may have an empty group and it better be legacy kube');
  check.at('version').matches(version, dns1035Label);
  const priority = (field: string, value: number, most: number): boolean =>
    check.at(field).holds(value > 0 && value <= most, value, `must be positive and less than ${most}`);
  priority('groupPriorityMinimum', groupPriorityMinimum, 20000);
  priority('versionPriority', versionPriority, 1000);

  const skipping = check.at('insecureSkipTLSVerify');
  if (!service) {
    const size = `${Buffer.byteLength(caBundle ?? '', 'base64')} bytes`;
    check.at('caBundle').holds(!caBundle, size, 'local APIServices may not have a caBundle');
    skipping.holds(!spec.insecureSkipTLSVerify, true, 'local APIServices may not have insecureSkipTLSVerify');
    return;
  }
  const { port = 0 } = service;
  check.at('service.namespace').present(service.namespace);
  check.at('service.name').present(service.name);
  check
    .at('service.port')
    .holds(port >= 1 && port <= 65535, port, 'port is not valid: must be between 1 and 65535, inclusive');
  skipping.holds(!(spec.insecureSkipTLSVerify && caBundle), true, 'may not be true if caBundle is present');
}

export const apiServices: ResourceDefinition = defineResource<APIService>(API_SERVICES_VERSION, API_SERVICES, {
  name: pathSegment,
  anyFinalizer: true,
  requiresVersion: true,
  recheckMetadata: 'both',
  defaults({ spec }) {
    if (spec.service) spec.service.port ??= 443;
  },
  prepare(apiService, old) {
    if (!old && !apiService.spec.service)
      apiService.status = { conditions: [{ type: 'Available', lastTransitionTime: now(), ...LOCAL }] };
  },
  validate(apiService, check) {
    const { metadata, spec } = apiService;
    const required = `${spec.version ?? ''}.${spec.group ?? ''}`;
    for (const field of ['generateName', 'name'] as const) {
      const name = metadata[field];
      if (name && name !== required && pathSegment(name).length === 0)
        check.at(`metadata.${field}`).invalid(name, `must be \`spec.version+"."+spec.group\`: ${quote(required)}`);
    }
    checkSpec(apiService, check.at('spec'));
  },
  subresources: {
    status: {
      ignored: [['metadata'], ['spec']],
      prepare({ metadata }, old) {
        const { labels, annotations, finalizers, ownerReferences } = old.metadata;
        Object.assign(metadata, { labels, annotations, finalizers, ownerReferences });
      },
      validate({ status }, check) {
        for (const [index, condition] of (status.conditions ?? []).entries())
          check.at('status.conditions').item(index).at('status').oneOf(condition.status, ['True', 'False', 'Unknown']);
      },
    },
  },
  columns: [
    nameColumn,
    textColumn('Service', ({ spec: { service } }) => (service ? `${service.namespace}/${service.name}` : 'Local')),
    textColumn('Available', (apiService) => {
      const { status = 'Unknown', reason } = availabilityOf(apiService) ?? {};
      return reason && status !== 'True' ? `${status} (${reason})` : status;
    }),
    ageColumn,
  ],
});
