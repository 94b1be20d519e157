// Runs the expressions of webhooks and policies. Import this on demand, since it brings the whole engine.

import type { MatchCondition, ValidatingAdmissionPolicySpec } from '#catalog/types/admissionregistration.v1.ts';
import { fieldRequirements, labelRequirements } from '../../authz/requirements.ts';
import { admissionLanguage, type Scope, type Uncompiled, variableType } from '../../cel/admission-language.ts';
import {
  type Bindings,
  BOOL,
  CelError,
  jsonValue,
  MapValue,
  type Program,
  type Result,
  Stop,
  type Type,
  type Value,
} from '../../cel/index.ts';
import { type Answer, type Ask, authorizerValue } from '../../cel/library/authorizer.ts';
import type { Authorizer } from '../../contracts/authorizer.ts';
import type { Context } from '../../contracts/context.ts';
import type { Environment } from '../../contracts/environment.ts';
import { NotYet } from '../../machinery/errors/not-yet.ts';
import { messageOf, quote } from '../../machinery/errors/status-error.ts';
import type { Json } from '../../machinery/json/value.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { joinMessages } from '../../machinery/validation/check.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { namespaceOf } from './matching.ts';
import { settle } from './settle.ts';
import type { Subject } from './subject.ts';

export const BUDGET = 10_000_000;
const MATCH_CONDITIONS_BUDGET = 2_500_000;
/** Variables that read variables nest on the stack. */
const MAX_VARIABLE_DEPTH = 100;
/** Many variables that are each too quick to stop can together be slow. */
const VARIABLES_COST_PER_STEP = 20_000;
export const OUT_OF_BUDGET =
  'validation failed due to running out of cost budget, no further validation rules will be run';

export interface Expression {
  readonly source: string;
  readonly program: Program | Uncompiled;
}

export const compileStored = (env: Environment, source: string, scope: Scope, ...results: Type[]): Expression => ({
  source,
  program: env.once(admissionLanguage).compile(source, scope, results, true),
});

/** Gives a policy's variables, and the scope of the expressions that may read them. */
export function* compileVariables(
  env: Environment,
  spec: Pick<ValidatingAdmissionPolicySpec, 'paramKind' | 'variables'>,
): Steps<{ scope: Scope; variables: ReadonlyMap<string, Expression> }> {
  const types = new Map<string, Type>();
  const scope = { hasParams: spec.paramKind !== undefined, hasAuthorizer: true, variables: types };
  const variables = new Map<string, Expression>();
  for (const { name, expression } of spec.variables ?? []) {
    const compiled = compileStored(env, expression, scope);
    variables.set(name, compiled);
    types.set(name, variableType(compiled.program));
    yield;
  }
  return { scope, variables };
}

export interface Inputs {
  readonly subject: Subject;
  readonly ask?: Ask;
  readonly params?: Json;
  readonly namespace?: Json;
  readonly variables?: ReadonlyMap<string, Expression>;
}

/** Puts each question to the authorizer once. Until the answer is there, it throws a NotYet. */
export function asker(authorizer: Authorizer, context: Context): Ask {
  const answers = new Map<string, Answer>();
  return (question) => {
    const key = JSON.stringify(question);
    const known = answers.get(key);
    if (known) return known;
    const decide = async (): Promise<Answer> => {
      const { user, access, fieldSelector = '', labelSelector = '' } = question;
      const { verdict, reason, error } = await authorizer.authorize(
        user,
        {
          ...access,
          fieldSelector: fieldRequirements(fieldSelector),
          labelSelector: labelRequirements(labelSelector),
        },
        context,
      );
      return { allowed: verdict === 'allow', reason, error };
    };
    throw new NotYet(() =>
      decide()
        .catch((error): Answer => ({ allowed: false, reason: '', error: messageOf(error) }))
        .then((answer) => answers.set(key, answer)),
    );
  };
}

/** Expressions that share a budget. It is also their `variables`, each of which is worked out when first read. */
export class Evaluation extends MapValue {
  /** What each expression took, in the order in which they ran. */
  readonly milliseconds: number[] = [];
  private readonly bindings: Bindings;
  private readonly values = new Map<string, Result>();
  private depth = 0;
  private costSinceStop = 0;

  constructor(
    private readonly inputs: Inputs,
    public budget: number,
  ) {
    super();
    const { subject, ask, params = null, namespace = null } = inputs;
    const { request } = subject;
    const { user, resource, subresource, name } = request;
    const requested = { group: resource.group, resource: resource.name, subresource, name };
    this.bindings = {
      object: jsonValue(subject.object),
      oldObject: jsonValue(subject.oldObject),
      request: jsonValue(subject.attributes),
      params: jsonValue(params),
      namespaceObject: jsonValue(namespace),
      authorizer: ask && authorizerValue(ask, user, { ...requested, namespace: namespaceOf(request) }),
      variables: this,
    };
  }

  /** Resolves to `undefined` if the budget does not last. */
  async runAll(expressions: readonly Expression[]): Promise<Result[] | undefined> {
    const results: Result[] = [];
    const { context } = this.inputs.subject.request;
    for (const { source, program } of expressions) {
      if (results.length > 0) await context.pace.pause();
      const began = performance.now();
      if (program.ok) {
        const outcome = await settle(context, () => inTurns(context, program.runInSteps(this.bindings)));
        this.budget -= outcome.cost;
        if (this.budget < 0) return undefined;
        results.push(
          outcome.ok ? outcome.value : new CelError(`expression '${source}' resulted in error: ${outcome.error}`),
        );
      } else results.push(new CelError(`compilation error: ${program.error}`));
      this.milliseconds.push(performance.now() - began);
    }
    return results;
  }

  keys(): readonly Value[] {
    return [...(this.inputs.variables?.keys() ?? [])];
  }

  get(name: Value): Result | undefined {
    if (typeof name !== 'string') return undefined;
    const program = this.inputs.variables?.get(name)?.program;
    if (!program) return undefined;
    if (this.values.has(name)) return this.values.get(name);
    const steps = this.learn(name, program);
    if (this.costSinceStop < VARIABLES_COST_PER_STEP && steps.next().done) return this.values.get(name);
    this.costSinceStop = 0;
    throw new Stop(steps);
  }

  private *learn(name: string, program: Program | Uncompiled): Steps {
    this.values.set(name, yield* this.workOut(`composited variable ${quote(name)}`, program));
  }

  private *workOut(what: string, program: Program | Uncompiled): Steps<Result> {
    if (!program.ok) return new CelError(`${what} fails to compile: ${program.error}`);
    if (this.budget < 0) return new CelError(OUT_OF_BUDGET);
    if (this.depth >= MAX_VARIABLE_DEPTH) return new CelError(`variables nest more than ${MAX_VARIABLE_DEPTH} deep`);
    this.depth++;
    try {
      const outcome = yield* program.runInSteps(this.bindings);
      this.costSinceStop += outcome.cost;
      this.budget -= outcome.cost;
      return outcome.ok ? outcome.value : new CelError(`${what} fails to evaluate: ${outcome.error}`);
    } finally {
      this.depth--;
    }
  }
}

/** Whether they all hold, or why that cannot be said. One that is false outweighs any that fail. */
export type Conditions = (inputs: Inputs) => Promise<boolean | { error: string }>;

export function* compileConditions(
  env: Environment,
  conditions: readonly MatchCondition[],
  scope: Scope,
): Steps<Conditions> {
  const expressions: Expression[] = [];
  for (const { expression } of conditions) {
    expressions.push(compileStored(env, expression, scope, BOOL));
    yield;
  }
  return async (inputs) => {
    const results = await new Evaluation(inputs, MATCH_CONDITIONS_BUDGET).runAll(expressions);
    if (!results) return { error: OUT_OF_BUDGET };
    if (results.includes(false)) return false;
    const errors = results.flatMap((result) => (result instanceof CelError ? result.message : []));
    return errors.length === 0 || { error: joinMessages(errors) };
  };
}
