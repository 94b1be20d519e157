import type { ResourceDefinition } from '../../registry/definition.ts';

export const AUTHENTICATION_RESOURCES: readonly ResourceDefinition[] = [];
