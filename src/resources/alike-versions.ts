// Other versions that have the fields of the version that keelson works in. The catalog says which a release has.

import { defineForm, type ResourceDefinition } from '../registry/definition.ts';
import { mutatingPolicies, mutatingPolicyBindings } from './admissionregistration/mutating-policies.ts';
import { policies } from './admissionregistration/policies.ts';
import { policyBindings } from './admissionregistration/policy-bindings.ts';
import { selfSubjectReviews } from './authentication/reviews.ts';
import { trustBundles } from './certificates/trust-bundles.ts';
import { ipAddresses } from './networking/ip-addresses.ts';
import { serviceCidrs } from './networking/service-cidrs.ts';
import { resourceClaims, resourceClaimTemplates } from './resource/claims.ts';
import { deviceClasses } from './resource/device-classes.ts';
import { resourceSlices } from './resource/resource-slices.ts';
import { volumeAttributesClasses } from './storage/volume-attributes-classes.ts';
import { migrations } from './storagemigration/migrations.ts';

const alike = (apiVersion: string, ...resources: ResourceDefinition[]): ResourceDefinition[] =>
  resources.map((of) =>
    defineForm(apiVersion, of.resource, {
      of,
      read: (stored) => stored,
      write: (shown) => ({ ...shown, apiVersion: of.apiVersion }),
      defaults: (shown, features) => of.definition.defaults?.(shown, features),
    }),
  );

export const ALIKE_VERSIONS: readonly ResourceDefinition[] = [
  ...alike('admissionregistration.k8s.io/v1', mutatingPolicies, mutatingPolicyBindings),
  ...alike('certificates.k8s.io/v1', trustBundles),
  ...alike('admissionregistration.k8s.io/v1beta1', policies, policyBindings),
  ...alike('networking.k8s.io/v1beta1', ipAddresses, serviceCidrs),
  ...alike('resource.k8s.io/v1beta1', deviceClasses),
  ...alike('resource.k8s.io/v1beta2', deviceClasses, resourceClaims, resourceClaimTemplates, resourceSlices),
  ...alike('storage.k8s.io/v1beta1', volumeAttributesClasses),
  ...alike('storagemigration.k8s.io/v1', migrations),
  { ...selfSubjectReviews, apiVersion: 'authentication.k8s.io/v1beta1' },
];
