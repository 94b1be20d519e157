// Checks the CEL of webhooks and policies. Import this on demand, since it brings the whole engine.

import type {
  AuditAnnotation,
  MatchCondition,
  ValidatingAdmissionPolicySpec,
  Validation,
  Variable,
} from '#catalog/types/admissionregistration.v1.ts';
import type { MutatingAdmissionPolicySpec, Mutation } from '#catalog/types/admissionregistration.v1beta1.ts';
import { admissionLanguage, type Scope, variableType } from '../../cel/admission-language.ts';
import { BOOL, listOf, NULL, STRING, type Type } from '../../cel/index.ts';
import { JSON_PATCH, OBJECT } from '../../cel/library/mutation.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { type Check, Verbatim } from '../../machinery/validation/check.ts';
import { qualifiedName } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';

const MAX_MATCH_CONDITIONS = 64;
const MAX_AUDIT_ANNOTATIONS = 20;
const MAX_VALUE_EXPRESSION_BYTES = 5 * 1024;
const IDENTIFIER = /^[_a-zA-Z]\w*$/;
const RESERVED =
  /^(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

const PATCH_TYPES = [
  { patchType: 'ApplyConfiguration', field: 'applyConfiguration', type: OBJECT },
  { patchType: 'JSONPatch', field: 'jsonPatch', type: listOf(JSON_PATCH) },
] as const;

type PolicySpec = ValidatingAdmissionPolicySpec & Pick<MutatingAdmissionPolicySpec, 'mutations'>;

const sourcesOf = ({
  matchConditions = [],
  validations = [],
  auditAnnotations = [],
  variables = [],
  mutations = [],
}: PolicySpec): string[] => [
  ...mutations.flatMap((mutation) => PATCH_TYPES.flatMap(({ field }) => mutation[field]?.expression ?? [])),
  ...[...matchConditions, ...validations, ...variables].map(({ expression }) => expression),
  ...validations.flatMap(({ messageExpression }) => messageExpression ?? []),
  ...auditAnnotations.map(({ valueExpression }) => valueExpression),
];

export class ExpressionChecker {
  private readonly stored: ReadonlySet<string>;
  private readonly variables = new Map<string, Type>();
  private scope: Scope;

  /** An expression that `old` already has may use what new ones may not yet. */
  constructor(
    private readonly env: Environment,
    old: PolicySpec,
    hasParams = false,
  ) {
    this.stored = new Set(sourcesOf(old).map((source) => source.trim()));
    this.scope = { hasParams, hasAuthorizer: true };
  }

  *matchConditions(conditions: MatchCondition[] | undefined, check: Check): Steps {
    check.maxItems(conditions, MAX_MATCH_CONDITIONS);
    const names = new Set<string>();
    yield* check.eachInSteps(conditions, ({ name, expression }, at) => {
      if (at.at('expression').present(expression.trim())) this.compile(expression.trim(), at.at('expression'), [BOOL]);
      if (!at.at('name').present(name)) return;
      at.at('name').matches(name, qualifiedName);
      at.at('name').unique(name, names);
    });
  }

  *policy(name: string, spec: ValidatingAdmissionPolicySpec, check: Check): Steps {
    const { validations = [], auditAnnotations = [] } = spec;
    yield* this.matchConditions(spec.matchConditions, check.at('matchConditions'));
    if (spec.variables) this.scope = { ...this.scope, variables: this.variables };
    yield* check.at('variables').eachInSteps(spec.variables, (variable, at) => this.variable(variable, at));
    if (validations.length + auditAnnotations.length === 0) {
      for (const field of ['validations', 'auditAnnotations'])
        check.at(field).required('validations or auditAnnotations must contain at least one item');
    }
    yield* check.at('validations').eachInSteps(validations, (validation, at) => this.validation(validation, at));
    if (auditAnnotations.length > MAX_AUDIT_ANNOTATIONS) {
      const schema = this.env.catalog.type('admissionregistration.v1.AuditAnnotation');
      const shown = new Verbatim(`[${auditAnnotations.map((each) => internalForm(schema, each).text).join(',')}]`);
      check.at('auditAnnotations').invalid(shown, `must not have more than ${MAX_AUDIT_ANNOTATIONS} auditAnnotations`);
    }
    const keys = new Set<string>();
    yield* check.at('auditAnnotations').eachInSteps(auditAnnotations, (annotation, at) => {
      this.auditAnnotation(name, annotation, at);
      at.at('key').unique(annotation.key, keys);
    });
  }

  *mutatingPolicy({ matchConditions, variables, mutations }: MutatingAdmissionPolicySpec, check: Check): Steps {
    yield* this.matchConditions(matchConditions, check.at('matchConditions'));
    this.scope = { ...this.scope, variables: this.variables };
    yield* check.at('variables').eachInSteps(variables, (variable, at) => this.variable(variable, at));
    check.at('mutations').present(mutations, 'mutations must contain at least one item');
    yield* check.at('mutations').eachInSteps(mutations, (mutation, at) => this.mutation(mutation, at));
  }

  private mutation(mutation: Mutation, check: Check): void {
    const { patchType } = mutation;
    const own = PATCH_TYPES.find((each) => each.patchType === patchType);
    if (check.at('patchType').present(patchType))
      check.at('patchType').oneOf(
        patchType,
        PATCH_TYPES.map((each) => each.patchType),
      );
    if (!own) return;
    const [given, at] = [mutation[own.field], check.at(own.field)];
    const source = given?.expression?.trim();
    if (at.present(given, `must be specified when patchType is ${patchType}`) && at.at('expression').present(source))
      this.compile(source, at.at('expression'), [own.type], { hasPatchTypes: true });
    for (const { field } of PATCH_TYPES)
      if (field !== own.field && mutation[field])
        check.at(field).invalid(`{${field}}`, `must not be specified when patchType is ${patchType}`);
  }

  private variable({ name, expression }: Variable, check: Check): void {
    if (check.at('name').present(name.trim(), 'name is not specified'))
      check.at('name').holds(IDENTIFIER.test(name) && !RESERVED.test(name), name, 'must be a valid CEL identifier');
    if (check.at('expression').present(expression.trim(), 'expression is not specified'))
      this.variables.set(name, this.compile(expression, check.at('expression'), []));
  }

  private validation({ expression, message, messageExpression, reason }: Validation, check: Check): void {
    const isGiven = (text: string | undefined, at: Check): text is string =>
      Boolean(text) && at.holds(text?.trim() !== '', text, 'must be non-empty if specified');
    if (check.at('expression').present(expression.trim(), 'expression is not specified'))
      this.compile(expression, check.at('expression'), [BOOL]);
    if (isGiven(messageExpression, check.at('messageExpression')))
      this.compile(messageExpression, check.at('messageExpression'), [STRING], { hasAuthorizer: false });
    if (isGiven(message, check.at('message')))
      check.at('message').holds(!/[\n\r]/.test(message.trim()), message, 'must not contain line breaks');
    if (reason !== undefined) check.at('reason').oneOf(reason, ['Forbidden', 'Invalid', 'RequestEntityTooLarge']);
  }

  private auditAnnotation(policyName: string, { key, valueExpression }: AuditAnnotation, check: Check): void {
    if (policyName) check.at('key').matches(`${policyName}/${key}`, qualifiedName);
    else check.at('key').invalid(key, 'requires metadata.name be non-empty');
    const [source, at] = [valueExpression.trim(), check.at('valueExpression')];
    if (!at.present(source, 'valueExpression is not specified')) return;
    if (Buffer.byteLength(source) > MAX_VALUE_EXPRESSION_BYTES)
      at.required(`must not exceed ${MAX_VALUE_EXPRESSION_BYTES} bytes in length`);
    else this.compile(source, at, [STRING, NULL]);
  }

  /** Returns the type that it has as a variable. */
  private compile(source: string, check: Check, results: readonly Type[], narrowed?: Scope): Type {
    const isStored = this.stored.has(source.trim());
    const compiled = this.env
      .once(admissionLanguage)
      .compile(source, { ...this.scope, ...narrowed }, results, isStored);
    if (!compiled.ok && compiled.isInternal) check.report('InternalError', 'Internal error', compiled.error);
    else if (!compiled.ok) check.invalid(source, compiled.error);
    return variableType(compiled);
  }
}
