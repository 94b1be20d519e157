import type { ResourceDefinition } from '../../registry/definition.ts';
import { resourceClaims, resourceClaimTemplates } from './claims.ts';
import { deviceClasses } from './device-classes.ts';
import { resourceSlices } from './resource-slices.ts';

export const DEVICE_RESOURCES: readonly ResourceDefinition[] = [
  deviceClasses,
  resourceClaims,
  resourceClaimTemplates,
  resourceSlices,
];
