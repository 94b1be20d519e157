// What webhooks and policies may not be asked about.
import type { ResourceInfo } from '../../contracts/resources.ts';
import { qualifiedName } from '../../machinery/errors/status-error.ts';

const REVIEWS: ReadonlySet<string> = new Set([
  'tokenreviews.authentication.k8s.io',
  'selfsubjectreviews.authentication.k8s.io',
  'subjectaccessreviews.authorization.k8s.io',
  'localsubjectaccessreviews.authorization.k8s.io',
  'selfsubjectaccessreviews.authorization.k8s.io',
  'selfsubjectrulesreviews.authorization.k8s.io',
]);

/** A broken webhook or policy must not keep anyone from being authenticated or authorized. */
export const isReview = (resource: ResourceInfo): boolean => REVIEWS.has(qualifiedName(resource));

/** A broken one must stay removable. One from a file is removed there, so it may guard these too. */
export const configuresAdmission = ({ group, custom }: ResourceInfo): boolean =>
  group === 'admissionregistration.k8s.io' && !custom;

export const configuresPolicies = (resource: ResourceInfo): boolean =>
  configuresAdmission(resource) && resource.name.includes('admissionpolic');
