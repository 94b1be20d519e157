import type { ResourceDefinition } from '../../registry/definition.ts';

export const DEVICE_RESOURCES: readonly ResourceDefinition[] = [];
