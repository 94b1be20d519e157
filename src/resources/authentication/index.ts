import type { ResourceDefinition } from '../../registry/definition.ts';
import { selfSubjectReviews, tokenReviews } from './reviews.ts';

export const AUTHENTICATION_RESOURCES: readonly ResourceDefinition[] = [selfSubjectReviews, tokenReviews];
