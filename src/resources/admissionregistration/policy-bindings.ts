import type {
  ParamRef,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from '#catalog/types/admissionregistration.v1.ts';
import type { LabelSelector } from '#catalog/types/meta.v1.ts';
import { sortedKeys } from '../../machinery/json/stringify.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsSubdomain, pathSegment } from '../../machinery/validation/formats.ts';
import { checkLabelSelector } from '../../machinery/validation/labels.ts';
import { ageColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { API_VERSION, checkCriteria, defaultCriteria } from './match-criteria.ts';
import { mayRead, showUser } from './parameter-access.ts';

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

function showParamRef({ spec: { paramRef } }: ValidatingAdmissionPolicyBinding): string {
  if (paramRef?.name) return `${paramRef.namespace || '*'}/${paramRef.name}`;
  return paramRef?.selector ? inGoSyntax(paramRef.selector) : '<unset>';
}

export const policyBindings: ResourceDefinition = defineResource<ValidatingAdmissionPolicyBinding>(
  API_VERSION,
  'validatingadmissionpolicybindings',
  {
    requiresVersion: true,
    anyFinalizer: true,
    recheckMetadata: 'whole',
    generation: ({ spec }) => spec,
    defaults: ({ spec }) => defaultCriteria(spec.matchResources),
    async validate({ spec }, check, old, write) {
      const { policyName = '', paramRef, matchResources } = spec;
      const at = check.at('spec');
      if (at.at('policyName').present(policyName)) at.at('policyName').matches(policyName, dnsSubdomain);
      if (paramRef) checkParamRef(paramRef, at.at('paramRef'));
      if (matchResources) checkCriteria(matchResources, at.at('matchResources'));
      checkActions(spec.validationActions, at.at('validationActions'));

      if (check.failed || !paramRef) return;
      if (policyName === old?.spec.policyName && deepEqual(paramRef, old.spec.paramRef)) return;
      const { name = '', namespace = '' } = paramRef;
      const verb = name ? 'get' : 'list';
      const policy = write.env.views
        .of<ValidatingAdmissionPolicy>(API_VERSION, 'validatingadmissionpolicies')
        .get(policyName);
      if (await mayRead(write, policy?.spec.paramKind, { verb, name, namespace })) return;
      const lacks = `user ${showUser(write.user)} does not have "${verb}" permission`;
      at.at('paramRef').forbidden(
        policy
          ? `${lacks} on the object referenced by paramRef`
          : `unable to get policy ${policyName} to determine minimum required permissions and ${lacks} for all groups, versions and resources`,
      );
    },
    columns: [
      nameColumn,
      textColumn('PolicyName', ({ spec }) => spec.policyName),
      textColumn('ParamRef', showParamRef),
      ageColumn,
    ],
  },
);
