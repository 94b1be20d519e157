// The rules and selectors by which webhooks, policies and bindings choose requests.
import type { MatchResources, NamedRuleWithOperations } from '#catalog/types/admissionregistration.v1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { pathSegment } from '../../machinery/validation/formats.ts';
import { checkLabelSelector, type SelectorLeniency } from '../../machinery/validation/labels.ts';

export const API_VERSION = 'admissionregistration.k8s.io/v1';
export const FAILURE_POLICIES = ['Fail', 'Ignore'];
export const MATCH_POLICIES = ['Equivalent', 'Exact'];

export function defaultCriteria(criteria: MatchResources | undefined): void {
  if (!criteria) return;
  criteria.matchPolicy ??= 'Equivalent';
  criteria.namespaceSelector ??= {};
  criteria.objectSelector ??= {};
  defaultRules(criteria.resourceRules);
  defaultRules(criteria.excludeResourceRules);
}

export function defaultRules(rules: NamedRuleWithOperations[] = []): void {
  for (const rule of rules) rule.scope ??= '*';
}

export function checkCriteria(criteria: MatchResources, check: Check): void {
  check.at('matchPolicy').oneOf(criteria.matchPolicy, MATCH_POLICIES);
  checkSelectors(criteria, check);
  check.at('resourceRules').each(criteria.resourceRules, checkRule);
  check.at('excludeResourceRules').each(criteria.excludeResourceRules, checkRule);
}

export function checkSelectors(
  { namespaceSelector, objectSelector }: MatchResources,
  check: Check,
  allow?: SelectorLeniency,
): void {
  checkLabelSelector(namespaceSelector, check.at('namespaceSelector'), allow);
  checkLabelSelector(objectSelector, check.at('objectSelector'), allow);
}

export function checkRule(rule: NamedRuleWithOperations, check: Check): void {
  const names = new Set<string>();
  check.at('resourceNames').each(rule.resourceNames, (name, at) => {
    at.matches(name, pathSegment);
    at.unique(name, names);
  });
  checkWildcardList(rule.operations, check.at('operations'), 'operations');
  check
    .at('operations')
    .each(rule.operations, (operation, at) => at.oneOf(operation, ['*', 'CONNECT', 'CREATE', 'DELETE', 'UPDATE']));
  checkWildcardList(rule.apiGroups, check.at('apiGroups'), 'API groups');
  checkWildcardList(rule.apiVersions, check.at('apiVersions'), 'API versions');
  check.at('apiVersions').each(rule.apiVersions, (version, at) => at.present(version));
  checkResources(rule.resources ?? [], check.at('resources'));
  check.at('scope').oneOf(rule.scope, ['*', 'Cluster', 'Namespaced']);
}

function checkWildcardList(values: string[] | undefined, check: Check, what: string): void {
  if (check.present(values) && values.length > 1 && values.includes('*'))
    check.invalid(values, `if '*' is present, must not specify other ${what}`);
}

function checkResources(resources: string[], check: Check): void {
  check.present(resources);
  const earlier = new Set<string>();
  check.each(resources, (written, at) => {
    const slash = written.indexOf('/');
    if (!at.present(written) || slash < 0) return;
    for (const wildcard of [`${written.slice(0, slash)}/*`, `*${written.slice(slash)}`])
      at.holds(!earlier.has(wildcard), written, `if '${wildcard}' is present, must not specify ${written}`);
    earlier.add(written);
  });
  if (resources.length > 1 && resources.includes('*/*'))
    check.invalid(resources, "if '*/*' is present, must not specify other resources");
  // kube-apiserver lets `*` stand beside other resources as long as it comes after them.
  if (resources.includes('*') && resources.findLast((each) => each !== '' && !each.includes('/')) !== '*')
    check.invalid(resources, "if '*' is present, must not specify other resources without subresources");
}
