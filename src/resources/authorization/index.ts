import type { ResourceDefinition } from '../../registry/definition.ts';
import { localSubjectAccessReviews, selfSubjectAccessReviews, subjectAccessReviews } from './access-reviews.ts';
import { selfSubjectRulesReviews } from './rules-reviews.ts';

export const AUTHORIZATION_RESOURCES: readonly ResourceDefinition[] = [
  localSubjectAccessReviews,
  selfSubjectAccessReviews,
  selfSubjectRulesReviews,
  subjectAccessReviews,
];
