import type { MatchResources } from '#catalog/types/admissionregistration.v1.ts';
import type {
  MutatingAdmissionPolicy,
  MutatingAdmissionPolicyBinding,
} from '#catalog/types/admissionregistration.v1beta1.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { ageColumn, countColumn, nameColumn } from '../../registry/columns.ts';
import type { ResourceDefinition } from '../../registry/definition.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { defaultCriteria } from './match-criteria.ts';
import { checkParamKindAccess, checkPolicyScope, defaultPolicy, paramKindColumn } from './policies.ts';
import { BINDING_COLUMNS, checkBindingScope, checkParamRefAccess } from './policy-bindings.ts';
import { defineAdmissionResource } from './static-names.ts';

const API_VERSION = 'admissionregistration.k8s.io/v1beta1';
const POLICIES = 'mutatingadmissionpolicies';

/** A delete has no object to change. */
function checkOperations(criteria: MatchResources | undefined, check: Check): void {
  for (const { operations = [] } of criteria?.resourceRules ?? [])
    for (const operation of operations)
      check.at('resourceRules.operations').oneOf(operation, ['*', 'CONNECT', 'CREATE', 'UPDATE']);
}

export const mutatingPolicies: ResourceDefinition = defineAdmissionResource<MutatingAdmissionPolicy>(
  API_VERSION,
  POLICIES,
  {
    requiresVersion: true,
    anyFinalizer: true,
    recheckMetadata: 'whole',
    generation: ({ spec }) => spec,
    defaults: defaultPolicy,
    async validate({ spec }, check, old, write) {
      const at = check.at('spec');
      checkPolicyScope(spec, at);
      checkOperations(spec.matchConstraints, at.at('matchConstraints'));
      const { ExpressionChecker } = await import('./expressions.ts');
      const expressions = new ExpressionChecker(write.env, old?.spec ?? {}, spec.paramKind !== undefined);
      await inTurns(write.context, expressions.mutatingPolicy(spec, at));
      if (at.at('reinvocationPolicy').present(spec.reinvocationPolicy))
        at.at('reinvocationPolicy').oneOf(spec.reinvocationPolicy, ['IfNeeded', 'Never']);
      await checkParamKindAccess(spec, at, old?.spec, write);
    },
    columns: [nameColumn, countColumn('Mutations', ({ spec }) => spec.mutations?.length), paramKindColumn, ageColumn],
  },
);

export const mutatingPolicyBindings: ResourceDefinition = defineAdmissionResource<MutatingAdmissionPolicyBinding>(
  API_VERSION,
  'mutatingadmissionpolicybindings',
  {
    requiresVersion: true,
    anyFinalizer: true,
    recheckMetadata: 'whole',
    generation: ({ spec }) => spec,
    defaults: ({ spec }) => defaultCriteria(spec.matchResources),
    validate({ spec }, check, old, write) {
      const at = check.at('spec');
      checkBindingScope(spec, at);
      checkOperations(spec.matchResources, at.at('matchResources'));
      const { views } = write.env;
      const policy = views.has(API_VERSION, POLICIES)
        ? views.of<MutatingAdmissionPolicy>(API_VERSION, POLICIES).get(spec.policyName ?? '')
        : undefined;
      return checkParamRefAccess(spec, at, old?.spec, write, policy?.spec);
    },
    columns: BINDING_COLUMNS,
  },
);
