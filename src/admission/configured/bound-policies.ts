// Which policies, of either sort, have bindings and may concern a request.

import type { MatchResources } from '#catalog/types/admissionregistration.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { View } from '../../contracts/views.ts';
import { qualifiedName } from '../../machinery/errors/status-error.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { type Matcher, shortlist } from './matching.ts';

/** A broken policy must stay removable, and must not keep anyone from being authenticated or authorized. */
const EXEMPT: ReadonlySet<string> = new Set([
  'mutatingadmissionpolicies.admissionregistration.k8s.io',
  'mutatingadmissionpolicybindings.admissionregistration.k8s.io',
  'validatingadmissionpolicies.admissionregistration.k8s.io',
  'validatingadmissionpolicybindings.admissionregistration.k8s.io',
  'tokenreviews.authentication.k8s.io',
  'selfsubjectreviews.authentication.k8s.io',
  'subjectaccessreviews.authorization.k8s.io',
  'localsubjectaccessreviews.authorization.k8s.io',
  'selfsubjectaccessreviews.authorization.k8s.io',
  'selfsubjectrulesreviews.authorization.k8s.io',
]);

export interface Bound<Policy, Binding> {
  readonly policy: Policy;
  readonly bindings: Binding[];
}

/** Policies and their bindings come in the order of their names. */
export function boundPolicies<
  Policy extends KubeObject & { spec: { matchConstraints?: MatchResources } },
  Binding extends KubeObject & { spec: { policyName?: string } },
>(
  policies: View<Policy>,
  bindings: View<Binding>,
  matcher: Matcher,
): (request: AdmissionRequest) => readonly Bound<Policy, Binding>[] {
  function all(): Bound<Policy, Binding>[] {
    const byName = new Map(
      policies.list().map((policy) => [policy.metadata.name, { policy, bindings: [] as Binding[] }]),
    );
    for (const binding of bindings.list()) byName.get(binding.spec.policyName)?.bindings.push(binding);
    return [...byName.values()].filter((each) => each.bindings.length > 0);
  }
  return shortlist([policies, bindings], all, ({ policy }, request) => {
    const { resourceRules = [], matchPolicy } = policy.spec.matchConstraints ?? {};
    return (
      !EXEMPT.has(qualifiedName(request.resource)) &&
      matcher.versionFor(resourceRules, matchPolicy, request) !== undefined
    );
  });
}
