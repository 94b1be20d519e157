// In v1beta1 a request has the fields of `exactly` itself, and a device has all but its name under `basic`.

import type * as V1 from '#catalog/types/resource.v1.ts';
import type * as Beta from '#catalog/types/resource.v1beta1.ts';
import { defineForm, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { defaultAllocation, defaultDemand } from './claim-spec.ts';
import { resourceClaims, resourceClaimTemplates } from './claims.ts';
import { WITHOUT_BASIC } from './device.ts';
import { DEVICES_API as apiVersion, checksFirstBeta } from './formats.ts';
import { resourceSlices } from './resource-slices.ts';
import { defaultTaints } from './taints.ts';

const BETA = 'resource.k8s.io/v1beta1';

const readSpec = ({ devices }: V1.ResourceClaimSpec): Beta.ResourceClaimSpec => ({
  devices: {
    ...devices,
    requests:
      devices.requests?.map(({ name, exactly, firstAvailable }) => ({
        name,
        deviceClassName: '',
        ...exactly,
        firstAvailable,
      })) ?? null,
  },
});

const writeSpec = ({ devices }: Beta.ResourceClaimSpec): V1.ResourceClaimSpec => ({
  devices: {
    ...devices,
    requests:
      devices.requests?.map(({ name, firstAvailable, ...exactly }) => {
        const isExact = Object.values(exactly).some((value) => value !== undefined && value !== '');
        return { name, exactly: isExact ? exactly : undefined, firstAvailable };
      }) ?? null,
  },
});

function defaultSpec({ devices }: Beta.ResourceClaimSpec, catalog: Catalog): void {
  for (const request of devices.requests ?? []) {
    // Only its class tells that a request is an exact one.
    if (request.deviceClassName || checksFirstBeta(catalog)) defaultDemand(request);
    else for (const toleration of request.tolerations ?? []) toleration.operator ??= 'Equal';
    for (const alternative of request.firstAvailable ?? []) defaultDemand(alternative);
  }
}

/** No devices are `null` up to 1.34, and absent later. That stays as it is. */
const mapDevices = <From, To>(devices: From[] | undefined, convert: (device: From) => To): To[] | undefined =>
  devices ? devices.map(convert) : devices;

function writeDevice({ name, basic }: Beta.Device): V1.Device {
  const device = { name, ...basic };
  if (!basic) WITHOUT_BASIC.add(device);
  return device;
}

export const DEVICES_V1BETA1: readonly ResourceDefinition[] = [
  defineForm<V1.ResourceClaim, Beta.ResourceClaim>(BETA, resourceClaims.resource, {
    of: resourceClaims,
    read: (claim) => ({ ...claim, spec: readSpec(claim.spec) }),
    write: (claim) => ({ ...claim, apiVersion, spec: writeSpec(claim.spec) }),
    defaults({ spec, status }, _features, catalog) {
      defaultSpec(spec, catalog);
      defaultAllocation(status.allocation);
    },
  }),
  defineForm<V1.ResourceClaimTemplate, Beta.ResourceClaimTemplate>(BETA, resourceClaimTemplates.resource, {
    of: resourceClaimTemplates,
    read: ({ spec, ...rest }) => ({ ...rest, spec: { ...spec, spec: readSpec(spec.spec) } }),
    write: ({ spec, ...rest }) => ({ ...rest, apiVersion, spec: { ...spec, spec: writeSpec(spec.spec) } }),
    defaults: ({ spec }, _features, catalog) => defaultSpec(spec.spec, catalog),
  }),
  defineForm<V1.ResourceSlice, Beta.ResourceSlice>(BETA, resourceSlices.resource, {
    of: resourceSlices,
    read: ({ spec, ...rest }) => ({
      ...rest,
      spec: { ...spec, devices: mapDevices(spec.devices, ({ name, ...basic }) => ({ name, basic })) },
    }),
    write: ({ spec, ...rest }) => ({
      ...rest,
      apiVersion,
      spec: { ...spec, devices: mapDevices(spec.devices, writeDevice) },
    }),
    defaults({ spec }) {
      for (const { basic } of spec.devices ?? []) defaultTaints(basic?.taints);
    },
  }),
];
