import type { ResourceDefinition } from '../../registry/definition.ts';

export const AUTHORIZATION_RESOURCES: readonly ResourceDefinition[] = [];
