import { type GroupResources, LEVELS, type Rule, STAGES } from '../../audit/policy.ts';
import { dnsSubdomain } from '../../machinery/validation/formats.ts';
import type { Warn } from '../read-source.ts';
import { Fields } from './fields.ts';

export function parseAuditPolicy(text: string, warn: Warn, takesAnyGroup = false): Rule[] {
  const root = Fields.ofYaml(text, warn).only(
    'apiVersion',
    'kind',
    'metadata',
    'rules',
    'omitStages',
    'omitManagedFields',
  );
  if (root.header('apiVersion') !== 'audit.k8s.io/v1') root.fail('apiVersion', 'must be audit.k8s.io/v1');
  if ((root.header('kind') || 'Policy') !== 'Policy') root.fail('kind', 'must be Policy');
  const rules = root.children('rules').map((rule) => ruleIn(rule, root, takesAnyGroup));
  return rules.length > 0 ? rules : root.fail('rules', 'at least one is required');
}

function stagesIn(fields: Fields): string[] {
  const stages = fields.texts('omitStages');
  const areKnown = stages.every((stage) => STAGES.some((each) => each === stage));
  return areKnown ? stages : fields.fail('omitStages', `allowed stages are ${STAGES.join(',')}`);
}

function ruleIn(rule: Fields, root: Fields, takesAnyGroup: boolean): Rule {
  rule.only(
    'level',
    'users',
    'userGroups',
    'verbs',
    'resources',
    'namespaces',
    'nonResourceURLs',
    'omitStages',
    'omitManagedFields',
  );
  const [namespaces, nonResourceURLs] = [rule.texts('namespaces'), rule.texts('nonResourceURLs')];
  const resources = rule.children('resources').map((each) => resourcesIn(each, takesAnyGroup));
  if (!nonResourceURLs.every((url) => /^(?:\*|\/[^*]*\*?)$/.test(url)))
    rule.fail('nonResourceURLs', "each must begin with '/', and can have '*' only at its end");
  if (nonResourceURLs.length > 0 && namespaces.length + resources.length > 0)
    rule.fail('nonResourceURLs', 'rules cannot apply to both regular resources and non-resource URLs');
  return {
    level: rule.oneOf('level', LEVELS) as Rule['level'],
    omitStages: [...stagesIn(root), ...stagesIn(rule)],
    omitManagedFields: rule.boolean('omitManagedFields', root.boolean('omitManagedFields')),
    users: rule.texts('users'),
    userGroups: rule.texts('userGroups'),
    verbs: rule.texts('verbs'),
    namespaces,
    resources,
    nonResourceURLs,
  };
}

function resourcesIn(fields: Fields, takesAnyGroup: boolean): GroupResources {
  fields.only('group', 'resources', 'resourceNames');
  const [group, resources, resourceNames] = [
    fields.text('group'),
    fields.texts('resources'),
    fields.texts('resourceNames'),
  ];
  if (group && !(takesAnyGroup && group === '*') && dnsSubdomain(group).length > 0)
    fields.fail('group', 'must be a DNS subdomain');
  if (resourceNames.length > 0 && resources.length === 0)
    fields.fail('resourceNames', 'using resourceNames requires at least one resource');
  return { group, resources, resourceNames };
}
