import type { ResourceDefinition } from '../../registry/definition.ts';
import { policies } from './policies.ts';
import { policyBindings } from './policy-bindings.ts';
import { mutatingWebhookConfigurations, validatingWebhookConfigurations } from './webhook-configurations.ts';

export const ADMISSION_REGISTRATION_RESOURCES: readonly ResourceDefinition[] = [
  mutatingWebhookConfigurations,
  validatingWebhookConfigurations,
  policies,
  policyBindings,
];
