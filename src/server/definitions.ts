import { apiServices } from '../aggregation/resource.ts';
import { customResourceDefinitions } from '../crds/definitions/resource.ts';
import { LazyValidation } from '../crds/lazy-validation.ts';
import type { ResourceDefinition } from '../registry/definition.ts';
import { BUILT_IN_RESOURCES } from '../resources/index.ts';

/** The rules of every kind that is built in, with the two that extend the API. */
export const allDefinitions = (validation = new LazyValidation()): ResourceDefinition[] => [
  ...BUILT_IN_RESOURCES,
  customResourceDefinitions(validation),
  apiServices,
];
