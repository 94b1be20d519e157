import type { ClusterRole, PolicyRule } from '#catalog/types/rbac.v1.ts';
import { RBAC_VERSION } from '../../kind-helpers/policy-rules.ts';
import { selectorProblem } from '../../machinery/selectors/convert.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { pathSegment } from '../../machinery/validation/formats.ts';
import { checkLabelSelector, hasInvalidLabelValue } from '../../machinery/validation/labels.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { changesOnlyOwnership, EVERYTHING, escalationProblem, mayBypass, refuseIf } from './escalation.ts';

function checkRule(
  { verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule,
  check: Check,
  namespaced: boolean,
): void {
  check.at('verbs').present(verbs, 'verbs must contain at least one value');
  if (nonResourceURLs) {
    const at = check.at('nonResourceURLs');
    at.holds(!namespaced, nonResourceURLs, 'namespaced rules cannot apply to non-resource URLs');
    at.holds(
      !apiGroups && !resources && !resourceNames,
      nonResourceURLs,
      'rules cannot apply to both regular resources and non-resource URLs',
    );
    return;
  }
  check.at('apiGroups').present(apiGroups, 'resource rules must supply at least one api group');
  check.at('resources').present(resources, 'resource rules must supply at least one resource');
}

function checkAggregation({ aggregationRule }: ClusterRole, old: ClusterRole | undefined, check: Check): void {
  if (!aggregationRule) return;
  const at = check.at('aggregationRule.clusterRoleSelectors');
  at.present(
    aggregationRule.clusterRoleSelectors,
    'at least one clusterRoleSelector required if aggregationRule is non-nil',
  );
  const anyValue = old?.aggregationRule?.clusterRoleSelectors?.some(hasInvalidLabelValue);
  at.each(aggregationRule.clusterRoleSelectors, (selector, each) => {
    checkLabelSelector(selector, each, { anyValue });
    if (selectorProblem(selector)) each.invalid(null, 'invalid label selector.');
  });
}

const aggregates = (role: ClusterRole | undefined): boolean =>
  role?.aggregationRule?.clusterRoleSelectors !== undefined;

/** A Role is a ClusterRole in a namespace, with no aggregation. */
const defineRoles = (resource: string): ResourceDefinition =>
  defineResource<ClusterRole>(RBAC_VERSION, resource, {
    name: pathSegment,
    createOnUpdate: true,
    recheckMetadata: 'both',
    repeatsCreateChecks: true,
    async prepare(role, old, write) {
      if (changesOnlyOwnership(role, old) || (await mayBypass(write, 'escalate', resource, write.urlName))) return;
      refuseIf(escalationProblem(write, role.rules ?? []), resource, write);
      // An aggregation can gather any permission at all.
      const overreaches = (aggregates(role) || aggregates(old)) && escalationProblem(write, EVERYTHING);
      if (overreaches) refuseIf('must have cluster-admin privileges to use the aggregationRule', resource, write);
    },
    validate(role, check, old) {
      check.at('rules').each(role.rules, (rule, at) => checkRule(rule, at, resource === 'roles'));
      checkAggregation(role, old, check);
    },
  });

export const roles: ResourceDefinition = defineRoles('roles');
export const clusterRoles: ResourceDefinition = defineRoles('clusterroles');
