// A cluster IP is held by the IPAddress object of that name, which commits with its Service.
import type { Service } from '#catalog/types/core.v1.ts';
import type { IPAddress } from '#catalog/types/networking.v1.ts';
import type { View } from '../../../contracts/views.ts';
import { clusterIpsOf, isHeadless, takesClusterIp } from '../../../kinds/service-types.ts';
import { internalError } from '../../../machinery/errors/status-error.ts';
import { formatCidr, formatIp, parseIp } from '../../../machinery/ip.ts';
import { now } from '../../../machinery/time.ts';
import { Check } from '../../../machinery/validation/check.ts';
import type { Write } from '../../../registry/definition.ts';
import { NETWORKING_VERSION } from '../checks.ts';
import { type AddressRange, trackRanges } from './address-ranges.ts';

const FAMILY_LABEL = 'ipaddress.kubernetes.io/ip-family';
const MANAGER_LABEL = 'ipaddress.kubernetes.io/managed-by';

const addressesOf = ({ env }: Write): View<IPAddress> => env.views.of(NETWORKING_VERSION, 'ipaddresses');

/** A Service may spell its address in any way, but an IPAddress has the canonical name. */
export function addressName(text: string): string {
  const ip = parseIp(text);
  return ip ? formatIp(ip) : text;
}

export function ipAddressFor({ metadata: { name, namespace } }: Service, address: string): IPAddress {
  const fieldsV1 = {
    'f:metadata': { 'f:labels': { '.': {}, [`f:${FAMILY_LABEL}`]: {}, [`f:${MANAGER_LABEL}`]: {} } },
    'f:spec': { 'f:parentRef': { '.': {}, 'f:name': {}, 'f:namespace': {}, 'f:resource': {} } },
  };
  const written = { apiVersion: NETWORKING_VERSION, time: now(), fieldsType: 'FieldsV1', fieldsV1 };
  return {
    metadata: {
      name: address,
      labels: { [FAMILY_LABEL]: address.includes(':') ? 'IPv6' : 'IPv4', [MANAGER_LABEL]: 'ipallocator.k8s.io' },
      managedFields: [{ manager: 'kube-apiserver', operation: 'Update', ...written }],
    },
    spec: { parentRef: { resource: 'services', namespace, name } },
  };
}

function chooseAddress(ranges: readonly AddressRange[], { dryRun }: Write): string {
  for (const range of ranges) {
    // A dry run shows the one address that no Service can have.
    const address = dryRun ? formatIp(range.cidr.network) : range.findFree();
    if (address) return address;
  }
  throw internalError('failed to allocate a serviceIP: range is full');
}

/** A dry run is not told whether an address is taken. */
function whyUnavailable(text: string, ranges: readonly AddressRange[], write: Write): string | undefined {
  const ip = parseIp(text);
  const name = addressName(text);
  if (ip && ranges.some((range) => range.has(ip))) {
    return !write.dryRun && addressesOf(write).has(name) ? 'provided IP is already allocated' : undefined;
  }
  return write.dryRun && ranges[0]
    ? `the provided IP (${name}) is not in the valid range. The range of valid IPs is ${formatCidr(ranges[0].cidr)}`
    : 'the provided network does not match the current range';
}

/** Gives each of the Service's families an address, and lets go of those that it no longer needs. */
export function allocateClusterIps(service: Service, old: Service | undefined, write: Write): void {
  const { metadata, spec } = service;
  const families = takesClusterIp(spec) ? (spec.ipFamilies ?? []) : [];
  if (old) releaseClusterIps(old, write, families.length);
  // Validation refuses a change to or from headless, and of any address that was held.
  if (isHeadless(spec) || (old && isHeadless(old.spec))) return;

  const held = old ? clusterIpsOf(old.spec).length : 0;
  for (const [index, family] of families.entries()) {
    if (index < held) continue;
    const ranges = write.env.once(trackRanges)(family);
    const asked = spec.clusterIPs?.[index];
    const problem = asked && whyUnavailable(asked, ranges, write);
    if (problem) {
      const check = Check.root().at('spec.clusterIPs');
      const shown = families.map((_, i) => spec.clusterIPs?.[i] ?? '');
      check.invalid(shown, `failed to allocate IP ${asked}: ${problem}`);
      throw check.toError('', 'Service', metadata.name ?? '');
    }
    const address = asked ?? chooseAddress(ranges, write);
    if (!asked) spec.clusterIPs = [...(spec.clusterIPs ?? []), address];
    spec.clusterIP ??= address;
    write.transaction.put(addressesOf(write), ipAddressFor(service, addressName(address)));
  }
}

/** All but the first `kept`. An IPAddress that names another holder is left alone. */
export function releaseClusterIps({ metadata, spec }: Service, write: Write, kept = 0): void {
  const addresses = addressesOf(write);
  for (const name of clusterIpsOf(spec).slice(kept).map(addressName)) {
    const parent = write.transaction.read(addresses, name)?.spec.parentRef;
    if (parent?.resource === 'services' && parent.name === metadata.name && parent.namespace === metadata.namespace) {
      write.transaction.delete(addresses, name);
    }
  }
}
