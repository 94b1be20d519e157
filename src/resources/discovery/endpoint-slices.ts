import type { Endpoint, EndpointPort, EndpointSlice } from '#catalog/types/discovery.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { parseIp } from '../../machinery/ip.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, type Format, labelValue, qualifiedName } from '../../machinery/validation/formats.ts';
import { canonicalIp, ipWarnings } from '../../machinery/validation/ip.ts';
import { checkLabels } from '../../machinery/validation/labels.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { ipFormat } from '../networking/address-formats.ts';
import { abridge } from '../networking/cells.ts';
import { endpointIp, PROTOCOLS } from '../networking/checks.ts';

const MAX_HINTS = 8;
const HOSTNAME_LABEL = 'kubernetes.io/hostname';
/** These write only addresses in their canonical form. */
const CONTROLLERS = ['endpointslice-controller.k8s.io', 'endpointslicemirroring-controller.k8s.io'];

function checkDomainName(text: string, check: Check): void {
  if (!check.present(text)) return;
  const name = text.replace(/\.$/, '');
  const fits = (part: string, format: Format): boolean =>
    check.holds(format(part).length === 0, part, format(part).join(','));
  if (!fits(name, dnsSubdomain)) return;
  if (!name.includes('.')) check.invalid(name, 'should be a domain with at least two segments separated by dots');
  else name.split('.').every((label) => fits(label, dnsLabel));
}

/** `check` stands at the list. */
function checkAddresses(addresses: string[] | null, addressType: string, check: Check, env: Environment): void {
  const { features } = env;
  const isCanonical = features.has('CanonicalEndpointAddresses');
  check.present(addresses, 'must contain at least 1 address');
  check.maxItems(addresses, 100);
  check.each(addresses, (address, at) => {
    if (addressType === 'FQDN') checkDomainName(address, at);
    if (addressType !== 'IPv4' && addressType !== 'IPv6') return;
    if (!at.matches(address, addressType === 'IPv6' && isCanonical ? canonicalIp : ipFormat(features))) return;
    const isOfType = parseIp(address)?.bits === (addressType === 'IPv4' ? 32 : 128);
    if (!isCanonical) at.holds(isOfType, address, `must be a valid ${addressType} address`);
    else check.holds(isOfType, address, `must be an ${addressType} address`);
    at.matches(address, endpointIp(env));
  });
}

function checkHints(hints: { name: string }[] | undefined, format: Format, check: Check): void {
  if (!check.maxItems(hints, MAX_HINTS)) return;
  const names = new Set<string>();
  check.each(hints, ({ name }, at) => {
    at.at('name').unique(name, names);
    at.at('name').matches(name, format);
  });
}

function checkEndpoint(endpoint: Endpoint, addressType: string, check: Check, env: Environment): void {
  const { addresses, nodeName, hostname, hints } = endpoint;
  checkAddresses(addresses, addressType, check.at('addresses'), env);
  if (nodeName !== undefined) check.at('nodeName').matches(nodeName, dnsSubdomain);
  checkLabels(endpoint.deprecatedTopology, check.at('topology'));
  if (hostname !== undefined) check.at('hostname').matches(hostname, dnsLabel);
  checkHints(hints?.forZones, labelValue, check.at('hints.forZones'));
  if ((hints?.forZones?.length ?? 0) <= MAX_HINTS)
    checkHints(hints?.forNodes, dnsSubdomain, check.at('hints.forNodes'));
}

function checkPorts(ports: EndpointPort[] | null, check: Check): void {
  if (!check.maxItems(ports, 20000)) return;
  const names = new Set<string>();
  check.each(ports, ({ name = '', protocol, appProtocol }, at) => {
    if (name) at.at('name').matches(name, dnsLabel);
    at.at('name').unique(name, names);
    at.at('protocol').oneOf(protocol, PROTOCOLS);
    if (appProtocol !== undefined) at.at('appProtocol').matches(appProtocol, qualifiedName);
  });
}

/** This version cannot write the topology of v1beta1. A node that only the topology named keeps its name. */
function dropTopology(endpoints: readonly Endpoint[], old: readonly Endpoint[]): void {
  const known = new Set(old.map(({ deprecatedTopology }) => deprecatedTopology?.[HOSTNAME_LABEL]));
  for (const endpoint of endpoints) {
    const node = endpoint.deprecatedTopology?.[HOSTNAME_LABEL];
    if (node && known.has(node) && dnsSubdomain(node).length === 0) endpoint.nodeName ??= node;
    endpoint.deprecatedTopology = undefined;
  }
}

const countedParts = ({ metadata, addressType, endpoints, ports }: EndpointSlice): unknown => [
  metadata.labels,
  addressType,
  endpoints ?? [],
  ports ?? [],
];

const listOrUnset = (items: readonly string[] = []): string => abridge(items) || '<unset>';

export const endpointSlices: ResourceDefinition = defineResource<EndpointSlice>(
  'discovery.k8s.io/v1',
  'endpointslices',
  {
    recheckMetadata: 'whole',
    defaults({ ports }) {
      for (const port of ports ?? []) {
        port.name ??= '';
        port.protocol ??= 'TCP';
      }
    },
    prepare(slice, old, { env }) {
      const { metadata, endpoints } = slice;
      // Counted here, since a change that is dropped below raises it too.
      if (!old || !deepEqual(countedParts(slice), countedParts(old))) {
        metadata.generation = Number(old?.metadata.generation ?? 0) + 1;
      }
      if (!env.features.has('TopologyAwareHints') && !old?.endpoints?.some(({ hints }) => hints))
        for (const endpoint of endpoints ?? []) endpoint.hints = undefined;
      if (!env.features.has('PreferSameTrafficDistribution') && !old?.endpoints?.some(({ hints }) => hints?.forNodes)) {
        for (const { hints } of endpoints ?? []) if (hints) hints.forNodes = undefined;
      }
      if (!deepEqual(endpoints, old?.endpoints)) dropTopology(endpoints ?? [], old?.endpoints ?? []);
    },
    validate({ addressType, endpoints, ports }, check, old, { env }) {
      if (check.at('addressType').present(addressType)) {
        check.at('addressType').oneOf(addressType, ['FQDN', 'IPv4', 'IPv6']);
      }
      checkPorts(ports, check.at('ports'));
      const areKept = env.features.has('KeptEndpointsUnchecked') && deepEqual(endpoints, old?.endpoints);
      if (!areKept && check.at('endpoints').maxItems(endpoints, 1000)) {
        check.at('endpoints').each(endpoints, (endpoint, at) => checkEndpoint(endpoint, addressType, at, env));
      }
      if (old) check.at('addressType').immutable(addressType, old.addressType);
    },
    warnings({ metadata, addressType, endpoints }, old) {
      const ofType = addressType === 'FQDN' && !old ? ['spec.addressType: FQDN endpoints are deprecated'] : [];
      if (CONTROLLERS.includes(metadata.labels?.['endpointslice.kubernetes.io/managed-by'] ?? '')) return ofType;
      const ofAddresses = (endpoints ?? []).flatMap(({ addresses }, i) =>
        (addresses ?? []).flatMap((address, j) => ipWarnings(`endpoints[${i}].addresses[${j}]`, address)),
      );
      return [...ofType, ...ofAddresses];
    },
    columns: [
      nameColumn,
      textColumn('AddressType', ({ addressType }) => addressType),
      textColumn('Ports', ({ ports }) => listOrUnset(ports?.map(({ port, name }) => String(port ?? name ?? '*')))),
      textColumn('Endpoints', ({ endpoints }) => listOrUnset(endpoints?.flatMap(({ addresses }) => addresses ?? []))),
      ageColumn,
    ],
  },
);
