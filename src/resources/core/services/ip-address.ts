// The IPAddress object that holds a Service's cluster IP.
import type { Service } from '#catalog/types/core.v1.ts';
import type { IPAddress } from '#catalog/types/networking.v1.ts';
import { formatIp, parseIp } from '../../../machinery/ip.ts';
import { now } from '../../../machinery/time.ts';
import { NETWORKING_VERSION } from '../../networking/checks.ts';

const FAMILY_LABEL = 'ipaddress.kubernetes.io/ip-family';
const MANAGER_LABEL = 'ipaddress.kubernetes.io/managed-by';
const MANAGER = 'ipallocator.k8s.io';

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
      labels: { [FAMILY_LABEL]: address.includes(':') ? 'IPv6' : 'IPv4', [MANAGER_LABEL]: MANAGER },
      managedFields: [{ manager: 'kube-apiserver', operation: 'Update', ...written }],
    },
    spec: { parentRef: { resource: 'services', namespace, name } },
  };
}

export const isAllocatorsOwn = ({ metadata, spec }: IPAddress): boolean =>
  metadata.labels?.[MANAGER_LABEL] === MANAGER && spec.parentRef?.resource === 'services';
