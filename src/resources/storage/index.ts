import type { ResourceDefinition } from '../../registry/definition.ts';

export const STORAGE_RESOURCES: readonly ResourceDefinition[] = [];
