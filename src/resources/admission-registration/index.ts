import type { ResourceDefinition } from '../../registry/definition.ts';

export const ADMISSION_REGISTRATION_RESOURCES: readonly ResourceDefinition[] = [];
