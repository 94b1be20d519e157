import { apiServices } from '../aggregation/resource.ts';
import { customResourceDefinitions } from '../crds/definitions/resource.ts';
import { Toolkit } from '../crds/lazy-validation.ts';
import type { ResourceDefinition } from '../registry/definition.ts';
import { BUILT_IN_RESOURCES } from '../resources/index.ts';

/** The rules of every kind that is built in, with the two that extend the API. */
export const allDefinitions = (toolkit = new Toolkit()): ResourceDefinition[] => [
  ...BUILT_IN_RESOURCES,
  customResourceDefinitions(toolkit),
  apiServices,
];
