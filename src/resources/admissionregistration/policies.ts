import type { ParamKind, ValidatingAdmissionPolicy } from '#catalog/types/admissionregistration.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { groupOf, versionOf } from '../../machinery/object.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { checkConditions } from '../../machinery/validation/conditions.ts';
import { dns1035Label, dnsSubdomain, type Format } from '../../machinery/validation/formats.ts';
import { ageColumn, countColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import type { ResourceDefinition, Write } from '../../registry/definition.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { keepMetadata } from '../keep-metadata.ts';
import { fieldReferenceProblem } from './field-reference.ts';
import { API_VERSION, checkCriteria, defaultCriteria, FAILURE_POLICIES } from './match-criteria.ts';
import { mayRead, showUser } from './parameter-access.ts';
import { defineAdmissionResource } from './static-names.ts';

function checkPart(part: string, format: Format, check: Check, shown = part, before = ''): void {
  const problems = format(part);
  check.holds(problems.length === 0, shown, before + problems.join(','));
}

function checkParamKind({ apiVersion = '', kind = '' }: ParamKind, check: Check): void {
  const at = check.at('apiVersion');
  const [group, version] = [groupOf(apiVersion), versionOf(apiVersion)];
  if (
    at.present(apiVersion) &&
    at.holds(!version.includes('/'), apiVersion, `unexpected GroupVersion string: ${apiVersion}`)
  ) {
    if (group) checkPart(group, dnsSubdomain, at);
    if (at.holds(version !== '', apiVersion, 'version must be specified')) checkPart(version, dns1035Label, at);
  }
  if (check.at('kind').present(kind))
    checkPart(
      kind.toLowerCase(),
      dns1035Label,
      check.at('kind'),
      kind,
      'may have mixed case, but should otherwise match: ',
    );
}

/** What validating and mutating policies have in common. */
type PolicyScope = Pick<ValidatingAdmissionPolicy['spec'], 'failurePolicy' | 'paramKind' | 'matchConstraints'>;

export function defaultPolicy({ spec }: { spec: PolicyScope }): void {
  spec.failurePolicy ??= 'Fail';
  defaultCriteria(spec.matchConstraints);
}

export function checkPolicyScope({ failurePolicy, paramKind, matchConstraints }: PolicyScope, check: Check): void {
  check.at('failurePolicy').oneOf(failurePolicy, FAILURE_POLICIES);
  if (paramKind) checkParamKind(paramKind, check.at('paramKind'));
  if (!check.at('matchConstraints').present(matchConstraints)) return;
  checkCriteria(matchConstraints, check.at('matchConstraints'));
  check.at('matchConstraints.resourceRules').present(matchConstraints.resourceRules);
}

export async function checkParamKindAccess(
  { paramKind }: PolicyScope,
  check: Check,
  old: PolicyScope | undefined,
  write: Write,
): Promise<void> {
  if (check.failed || !paramKind || deepEqual(paramKind, old?.paramKind)) return;
  if (await mayRead(write, paramKind, { verb: 'get', name: '*', namespace: '*' })) return;
  check
    .at('paramKind')
    .forbidden(
      `user ${showUser(write.user)} must have "get" permission on all objects of the referenced paramKind (kind=${paramKind.kind}, apiVersion=${paramKind.apiVersion})`,
    );
}

export const paramKindColumn = textColumn<{ spec: PolicyScope }>('ParamKind', ({ spec: { paramKind } }) =>
  paramKind ? `${paramKind.apiVersion}/${paramKind.kind}` : '<unset>',
);

function checkStatus({ status }: ValidatingAdmissionPolicy, check: Check, _old: unknown, { env }: Write): void {
  check.at('status.typeChecking.expressionWarnings').each(status.typeChecking?.expressionWarnings, (each, at) => {
    const fieldRef = each.fieldRef.trim();
    at.at('warning').present(each.warning);
    const problem = at.at('fieldRef').present(fieldRef) && fieldReferenceProblem(fieldRef);
    if (problem) at.at('fieldRef').invalid(fieldRef, `invalid JSONPath: ${problem}`);
  });
  checkConditions(status.conditions, check.at('status.conditions'), env.features);
}

export const policies: ResourceDefinition = defineAdmissionResource<ValidatingAdmissionPolicy>(
  API_VERSION,
  'validatingadmissionpolicies',
  {
    requiresVersion: true,
    anyFinalizer: true,
    recheckMetadata: 'whole',
    generation: ({ spec }) => spec,
    defaults: defaultPolicy,
    async validate({ metadata, spec }, check, old, write) {
      const at = check.at('spec');
      checkPolicyScope(spec, at);
      const { ExpressionChecker } = await import('./expressions.ts');
      const expressions = new ExpressionChecker(write.env, old?.spec ?? {}, spec.paramKind !== undefined);
      await inTurns(write.context, expressions.policy(metadata.name ?? '', spec, at));
      await checkParamKindAccess(spec, at, old?.spec, write);
    },
    subresources: {
      status: {
        recheckMetadata: 'nothing',
        prepare: keepMetadata,
        validate: checkStatus,
        ignored: [['spec'], ['metadata']],
      },
    },
    columns: [
      nameColumn,
      countColumn('Validations', ({ spec }) => spec.validations?.length),
      paramKindColumn,
      ageColumn,
    ],
  },
);
