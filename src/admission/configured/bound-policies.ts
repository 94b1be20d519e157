// Which policies, of either sort, have bindings and may concern a request.

import type { MatchResources } from '#catalog/types/admissionregistration.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { configuresPolicies, isReview } from './exemptions.ts';
import { type Matcher, shortlist } from './matching.ts';
import { type Listed, staticObjects } from './static-objects.ts';

export interface Bound<Policy, Binding> {
  readonly policy: Policy;
  readonly bindings: Binding[];
  readonly isStatic: boolean;
}

/** In the order of their names, with those from files first. A binding finds only a policy from its own source. */
export function boundPolicies<
  Policy extends KubeObject & { spec: { matchConstraints?: MatchResources } },
  Binding extends KubeObject & { spec: { policyName?: string } },
>(
  env: Environment,
  apiVersion: string,
  type: 'mutating' | 'validating',
  matcher: Matcher,
): (request: AdmissionRequest) => readonly Bound<Policy, Binding>[] {
  const [policies, bindings] = [`${type}admissionpolicies`, `${type}admissionpolicybindings`];
  const files = env.once(staticObjects);
  const stored = [env.views.of<Policy>(apiVersion, policies), env.views.of<Binding>(apiVersion, bindings)] as const;
  const read = [files.of<Policy>(policies), files.of<Binding>(bindings)] as const;
  function bind(policies: Listed<Policy>, bindings: Listed<Binding>, isStatic: boolean): Bound<Policy, Binding>[] {
    const byName = new Map(
      policies.list().map((policy) => [policy.metadata.name, { policy, bindings: [] as Binding[], isStatic }]),
    );
    for (const binding of bindings.list()) byName.get(binding.spec.policyName)?.bindings.push(binding);
    return [...byName.values()].filter((each) => each.bindings.length > 0);
  }
  const all = (): Bound<Policy, Binding>[] => [...bind(...read, true), ...bind(...stored, false)];
  return shortlist([...read, ...stored], all, ({ policy, isStatic }, request) => {
    const { resourceRules = [], matchPolicy } = policy.spec.matchConstraints ?? {};
    return (
      !isReview(request.resource) &&
      (isStatic || !configuresPolicies(request.resource)) &&
      matcher.versionFor(resourceRules, matchPolicy, request) !== undefined
    );
  });
}
