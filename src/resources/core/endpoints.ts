import type { EndpointAddress, EndpointSubset, Endpoints } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { joinHostPort } from '../../machinery/host-port.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../machinery/validation/formats.ts';
import { ipWarnings } from '../../machinery/validation/ip.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { ipFormat } from '../networking/address-formats.ts';
import { abridge } from '../networking/cells.ts';
import { checkPortNumber, endpointIp, PROTOCOLS } from '../networking/checks.ts';

const ADDRESS_LISTS = ['addresses', 'notReadyAddresses'] as const;

function checkAddress({ ip, hostname, nodeName }: EndpointAddress, check: Check, env: Environment): void {
  check.at('ip').matches(ip, ipFormat(env.features));
  if (hostname) check.at('hostname').matches(hostname, dnsLabel);
  if (nodeName !== undefined) check.at('nodeName').matches(nodeName, dnsSubdomain);
  check.at('ip').matches(ip, endpointIp(env));
}

function checkSubset(subset: EndpointSubset, check: Check, env: Environment): void {
  const { ports = [] } = subset;
  check.present(subset.addresses ?? subset.notReadyAddresses, 'must specify `addresses` or `notReadyAddresses`');
  for (const list of ADDRESS_LISTS) check.at(list).each(subset[list], (address, at) => checkAddress(address, at, env));
  check.at('ports').each(ports, ({ name, port, protocol, appProtocol }, at) => {
    if (name) at.at('name').matches(name, dnsLabel);
    else if (ports.length > 1) at.at('name').required();
    checkPortNumber(port, at.at('port'));
    at.at('protocol').oneOf(protocol, PROTOCOLS);
    if (appProtocol !== undefined) at.at('appProtocol').matches(appProtocol, qualifiedName);
  });
}

function describe({ subsets }: Endpoints): string {
  if (!subsets) return '<none>';
  const first: string[] = [];
  let total = 0;
  for (const { addresses = [], ports } of subsets) {
    total += addresses.length * (ports?.length ?? 1);
    for (const port of ports?.slice(0, 3) ?? [undefined]) {
      for (const { ip } of addresses.slice(0, 3)) {
        first.push(port ? joinHostPort(ip, port.port) : ip);
      }
    }
  }
  return abridge(first, total);
}

export const endpoints: ResourceDefinition = defineResource<Endpoints>('v1', 'endpoints', {
  deprecation: 'v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice',
  without: { EndpointsDeprecation: { deprecation: undefined } },
  createOnUpdate: true,
  recheckMetadata: 'both',
  defaults({ subsets = [] }) {
    for (const { ports = [] } of subsets) for (const port of ports) port.protocol ??= 'TCP';
  },
  validate({ subsets }, check, old, { env }) {
    if (!deepEqual(subsets, old?.subsets))
      check.at('subsets').each(subsets, (subset, at) => checkSubset(subset, at, env));
  },
  warnings({ metadata, subsets = [] }) {
    // The controller writes only addresses in their canonical form.
    if (metadata.labels?.['endpoints.kubernetes.io/managed-by'] === 'endpoint-controller') return [];
    return subsets.flatMap((subset, i) =>
      ADDRESS_LISTS.flatMap(
        (list) => subset[list]?.flatMap(({ ip }, j) => ipWarnings(`subsets[${i}].${list}[${j}].ip`, ip)) ?? [],
      ),
    );
  },
  columns: [nameColumn, textColumn('Endpoints', describe), ageColumn],
});
