import type {
  ParamKind,
  ParamRef,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from '#catalog/types/admissionregistration.v1.ts';
import type { LabelSelector } from '#catalog/types/meta.v1.ts';
import { sortedKeys } from '../../machinery/json/stringify.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsSubdomain, pathSegment } from '../../machinery/validation/formats.ts';
import { checkLabelSelector } from '../../machinery/validation/labels.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import type { Column, ResourceDefinition, Write } from '../../registry/definition.ts';
import { API_VERSION, checkCriteria, defaultCriteria } from './match-criteria.ts';
import { mayRead, showUser } from './parameter-access.ts';
import { defineAdmissionResource } from './static-names.ts';

/** What the bindings of validating and mutating policies have in common. */
type BindingScope = Omit<ValidatingAdmissionPolicyBinding['spec'], 'validationActions'>;

const POLICIES = 'validatingadmissionpolicies';
const EXCLUSIVE = 'name and selector are mutually exclusive';

function checkParamRef({ name, selector, parameterNotFoundAction }: ParamRef, check: Check): void {
  if (name) check.at('name').matches(name, pathSegment);
  if (name && selector) check.at('name').forbidden(EXCLUSIVE);
  checkLabelSelector(selector, check.at('selector'));
  if (name && selector) check.at('selector').forbidden(EXCLUSIVE);
  check.present(name || selector, 'one of name or selector must be specified');
  const at = check.at('parameterNotFoundAction');
  if (at.present(parameterNotFoundAction)) at.oneOf(parameterNotFoundAction, ['Deny', 'Allow']);
}

function checkActions(actions: string[] | undefined, check: Check): void {
  const seen = new Set<string>();
  check.each(actions, (action, at) => {
    at.oneOf(action, ['Audit', 'Deny', 'Warn']);
    at.unique(action, seen);
  });
  check.holds(
    !seen.has('Deny') || !seen.has('Warn'),
    actions,
    'must not contain both Deny and Warn (repeating the same validation failure information in the API response and headers serves no purpose)',
  );
  check.present(actions, 'at least one validation action is required');
}

function inGoSyntax({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const labels = sortedKeys(matchLabels).map((key) => `${key}: ${matchLabels[key]},`);
  const terms = matchExpressions.map(
    ({ key, operator, values = [] }) =>
      `LabelSelectorRequirement{Key:${key},Operator:${operator},Values:[${values.join(' ')}],},`,
  );
  return `&LabelSelector{MatchLabels:map[string]string{${labels.join('')}},MatchExpressions:[]LabelSelectorRequirement{${terms.join('')}},}`;
}

function showParamRef({ spec: { paramRef } }: { spec: BindingScope }): string {
  if (paramRef?.name) return `${paramRef.namespace || '*'}/${paramRef.name}`;
  return paramRef?.selector ? inGoSyntax(paramRef.selector) : '<unset>';
}

export function checkBindingScope({ policyName, paramRef, matchResources }: BindingScope, check: Check): void {
  if (check.at('policyName').present(policyName)) check.at('policyName').matches(policyName, dnsSubdomain);
  if (paramRef) checkParamRef(paramRef, check.at('paramRef'));
  if (matchResources) checkCriteria(matchResources, check.at('matchResources'));
}

export async function checkParamRefAccess(
  { policyName, paramRef }: BindingScope,
  check: Check,
  old: BindingScope | undefined,
  write: Write,
  policy: { paramKind?: ParamKind } | undefined,
): Promise<void> {
  if (check.failed || !paramRef) return;
  if (policyName === old?.policyName && deepEqual(paramRef, old?.paramRef)) return;
  const { name = '', namespace = '' } = paramRef;
  const verb = name ? 'get' : 'list';
  if (await mayRead(write, policy?.paramKind, { verb, name, namespace })) return;
  const lacks = `user ${showUser(write.user)} does not have "${verb}" permission`;
  check
    .at('paramRef')
    .forbidden(
      policy
        ? `${lacks} on the object referenced by paramRef`
        : `unable to get policy ${policyName} to determine minimum required permissions and ${lacks} for all groups, versions and resources`,
    );
}

export const BINDING_COLUMNS: readonly Column<KubeObject & { spec: BindingScope }>[] = [
  nameColumn,
  textColumn('PolicyName', ({ spec }) => spec.policyName),
  textColumn('ParamRef', showParamRef),
  ageColumn,
];

export const policyBindings: ResourceDefinition = defineAdmissionResource<ValidatingAdmissionPolicyBinding>(
  API_VERSION,
  'validatingadmissionpolicybindings',
  {
    requiresVersion: true,
    anyFinalizer: true,
    recheckMetadata: 'whole',
    generation: ({ spec }) => spec,
    defaults: ({ spec }) => defaultCriteria(spec.matchResources),
    validate({ spec }, check, old, write) {
      const at = check.at('spec');
      checkBindingScope(spec, at);
      checkActions(spec.validationActions, at.at('validationActions'));
      const { views } = write.env;
      const policy = views.has(API_VERSION, POLICIES)
        ? views.of<ValidatingAdmissionPolicy>(API_VERSION, POLICIES).get(spec.policyName ?? '')
        : undefined;
      return checkParamRefAccess(spec, at, old?.spec, write, policy?.spec);
    },
    columns: BINDING_COLUMNS,
  },
);
