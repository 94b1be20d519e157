import type { ResourceDefinition } from '../../registry/definition.ts';

export const NETWORKING_RESOURCES: readonly ResourceDefinition[] = [];
