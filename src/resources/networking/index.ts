import type { ResourceDefinition } from '../../registry/definition.ts';
import { endpoints } from '../core/endpoints.ts';
import { services } from '../core/services/services.ts';
import { endpointSlices } from '../discovery/endpoint-slices.ts';
import { ingressClasses } from './ingress-classes.ts';
import { ingresses } from './ingresses.ts';
import { ipAddresses } from './ip-addresses.ts';
import { networkPolicies } from './network-policies.ts';
import { serviceCidrs } from './service-cidrs.ts';

export const NETWORKING_RESOURCES: readonly ResourceDefinition[] = [
  endpoints,
  endpointSlices,
  ingressClasses,
  ingresses,
  ipAddresses,
  networkPolicies,
  serviceCidrs,
  services,
];
