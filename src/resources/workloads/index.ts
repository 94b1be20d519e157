import type { ResourceDefinition } from '../../registry/definition.ts';

export const WORKLOAD_RESOURCES: readonly ResourceDefinition[] = [];
