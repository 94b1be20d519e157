import type { ResourceDefinition } from '../../registry/definition.ts';

export const CLUSTER_RESOURCES: readonly ResourceDefinition[] = [];
