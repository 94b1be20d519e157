import type { ResourceDefinition } from '../../registry/definition.ts';

export const POD_RESOURCES: readonly ResourceDefinition[] = [];
