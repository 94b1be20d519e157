import type {
  FlowSchema,
  NonResourcePolicyRule,
  PolicyRulesWithSubjects,
  ResourcePolicyRule,
  Subject,
} from '#catalog/types/flowcontrol.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, type Format } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { ageColumn, countColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition, type Write } from '../../registry/definition.ts';
import { FLOW_CONTROL, fixedSpec, flowStatus } from './flow-control.ts';

const VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'proxy', 'update', 'watch'];
const DISTINGUISHERS = ['ByNamespace', 'ByUser'];
const SUBJECT_FIELDS = [
  ['Group', 'group'],
  ['ServiceAccount', 'serviceAccount'],
  ['User', 'user'],
] as const;

export const flowSchemas: ResourceDefinition = defineResource<FlowSchema>(FLOW_CONTROL, 'flowschemas', {
  recheckMetadata: 'whole',
  defaults({ spec }) {
    spec.matchingPrecedence ||= 1000;
  },
  generation: ({ spec }) => spec,
  validate: checkFlowSchema,
  subresources: { status: flowStatus },
  columns: [
    nameColumn,
    textColumn('PriorityLevel', ({ spec }) => spec.priorityLevelConfiguration.name),
    countColumn('MatchingPrecedence', ({ spec }) => spec.matchingPrecedence, 'string'),
    textColumn('DistinguisherMethod', ({ spec }) => spec.distinguisherMethod?.type ?? '<none>'),
    ageColumn,
    textColumn('MissingPL', ({ status }) => {
      const dangling = status.conditions?.find(({ type }) => type === 'Dangling');
      return dangling ? dangling.status : '?';
    }),
  ],
  compareRows: (left, right) => left.spec.matchingPrecedence - right.spec.matchingPrecedence,
});

function checkFlowSchema(schema: FlowSchema, check: Check, _old: unknown, { env: { catalog } }: Write): void {
  const {
    matchingPrecedence: precedence,
    distinguisherMethod: method,
    priorityLevelConfiguration,
    rules,
  } = schema.spec;
  const { name } = schema.metadata;
  const atPrecedence = check.at('spec.matchingPrecedence');
  atPrecedence.holds(precedence > 0, precedence, 'must be a positive value');
  atPrecedence.holds(precedence <= 10000, precedence, 'must not be greater than 10000');
  if (precedence === 1 && name !== 'exempt')
    atPrecedence.invalid(precedence, "only the schema named 'exempt' may have matchingPrecedence 1");
  if (method && !DISTINGUISHERS.includes(method.type))
    check.at('spec.distinguisherMethod.type').unsupported({ Type: method.type }, DISTINGUISHERS);
  const atLevel = check.at('spec.priorityLevelConfiguration.name');
  if (atLevel.present(priorityLevelConfiguration.name, 'must reference a priority level'))
    atLevel.matches(priorityLevelConfiguration.name, dnsSubdomain);
  check.at('spec.rules').each(rules, checkRule);

  const fixed = fixedSpec(schema, 'flowschemas', catalog);
  if (fixed && !deepEqual(schema.spec, fixed)) {
    const shown = internalForm(catalog.type('flowcontrol.v1.FlowSchemaSpec'), schema.spec);
    check.at('spec').invalid(shown, `spec of '${name}' must equal the fixed value`);
  }
}

function checkRule({ subjects, resourceRules, nonResourceRules }: PolicyRulesWithSubjects, check: Check): void {
  check.at('subjects').present(subjects, 'subjects must contain at least one value');
  check.at('subjects').each(subjects, checkSubject);
  check.present(
    resourceRules ?? nonResourceRules,
    'at least one of resourceRules and nonResourceRules has to be non-empty',
  );
  check.at('resourceRules').each(resourceRules, checkResourceRule);
  check.at('nonResourceRules').each(nonResourceRules, checkNonResourceRule);
}

function checkSubject(subject: Subject, check: Check): void {
  if (
    !check.at('kind').oneOf(
      subject.kind,
      SUBJECT_FIELDS.map(([kind]) => kind),
    )
  )
    return;
  for (const [kind, field] of SUBJECT_FIELDS) {
    const [member, at] = [subject[field], check.at(field)];
    if (kind !== subject.kind) {
      if (member) at.forbidden(`${field} is forbidden when subject kind is not '${kind}'`);
    } else if (at.present(member, `${field} is required when subject kind is '${kind}'`)) {
      at.at('name').present(member.name);
    }
  }
  if (subject.kind !== 'ServiceAccount' || !subject.serviceAccount) return;
  const { name, namespace } = subject.serviceAccount;
  if (name && name !== '*') check.at('serviceAccount.name').matches(name, dnsSubdomain);
  const atNamespace = check.at('serviceAccount.namespace');
  if (atNamespace.present(namespace, 'must specify namespace for service account'))
    atNamespace.matches(namespace, dnsLabel);
}

/** Returns the values that are still to be checked: none, if the list has a wildcard. */
function checkWildcard(values: string[] | null, check: Check, noun: string): string[] {
  if (!values?.includes('*')) return values ?? [];
  check.holds(values.length === 1, values, `if '*' is present, must not specify other ${noun}`);
  return [];
}

function checkVerbs(verbs: string[] | null, check: Check): void {
  check.present(verbs, 'verbs must contain at least one value');
  if (checkWildcard(verbs, check, 'verbs').some((verb) => !VERBS.includes(verb))) check.unsupported(verbs, VERBS);
}

const listedNamespace: Format = (text) =>
  dnsLabel(text).map((problem) => `each member of this list must be '*' or a DNS-1123 label; ${problem}`);

function checkResourceRule(
  { verbs, apiGroups, resources, namespaces, clusterScope }: ResourcePolicyRule,
  check: Check,
): void {
  checkVerbs(verbs, check.at('verbs'));
  check.at('apiGroups').present(apiGroups, 'resource rules must supply at least one api group');
  checkWildcard(apiGroups, check.at('apiGroups'), 'api groups');
  check.at('resources').present(resources, 'resource rules must supply at least one resource');
  checkWildcard(resources, check.at('resources'), 'resources');
  const at = check.at('namespaces');
  if (!clusterScope)
    at.present(namespaces, 'resource rules that are not cluster scoped must supply at least one namespace');
  at.each(checkWildcard(namespaces, at, 'namespaces'), (namespace, item) => item.matches(namespace, listedNamespace));
}

const urlPattern: Format = (path) => {
  if (path === '') return ['must not be empty'];
  if (!path.startsWith('/')) return ['must start with slash'];
  if (path.includes(' ')) return ['must not contain white-space'];
  if (path.includes('//')) return ['must not contain double slash'];
  return (path.endsWith('/*') ? path.slice(0, -1) : path).includes('*') ? ['wildcard can only do suffix matching'] : [];
};

function checkNonResourceRule({ verbs, nonResourceURLs }: NonResourcePolicyRule, check: Check): void {
  checkVerbs(verbs, check.at('verbs'));
  const at = check.at('nonResourceURLs');
  at.present(nonResourceURLs, 'nonResourceURLs must contain at least one value');
  at.each(checkWildcard(nonResourceURLs, at, 'non-resource URLs'), (path, item) => item.matches(path, urlPattern));
}
