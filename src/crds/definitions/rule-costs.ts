// A schema's rules must compile, and their cost at worst must be within limits, before any object meets them.

import { asResource, type Environment, maxOccurrences, schemaType } from '../../cel/index.ts';
import type { Int64 } from '../../machinery/json/value.ts';
import type { Schema } from '../../machinery/schema/schema.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { type CompiledRule, compileRule } from '../schema/compile-rules.ts';

const MAX_RULE_COST = 10_000_000;
const MAX_SCHEMA_COST = 100_000_000;
/** How many of the dearest rules are named when the total is too high. */
const DEAREST = 4;

export interface RuleSetting {
  environmentFor(source: string): Environment;
  /** The schema is stored already, so that only its total is held to today's limits. */
  readonly isUnchanged: boolean;
  /** The schema of a rule itself, for messages. */
  readonly ruleSchema: Schema;
}

function overBudget(what: string, cost: number, limit: number): string {
  const factor = cost / limit;
  const shown = factor > 100 ? 'more than 100' : factor.toFixed(factor < 1.5 ? 6 : 1);
  return `${what} exceeds budget by factor of ${shown}x (try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared)`;
}

const times = (count: number | undefined, limit: Int64 | undefined): number | undefined =>
  count === undefined || limit === undefined ? undefined : count * Math.max(Number(limit), 0);

export function* checkRuleCosts(root: Schema, atRoot: Check, setting: RuleSetting): Steps {
  const costs: { check: Check; cost: number }[] = [];

  function charge(check: Check, what: string, cost: number): void {
    if (cost > MAX_RULE_COST && !setting.isUnchanged)
      check.forbidden(overBudget(`estimated ${what} cost`, cost, MAX_RULE_COST));
    costs.push({ check, cost });
  }

  function judge(
    { rule, program, message }: CompiledRule,
    occurrences: number,
    uncorrelated: Check | undefined,
    check: Check,
  ): void {
    const shown = (): unknown => internalForm(setting.ruleSchema, rule);
    if (typeof program === 'string') check.at('rule').invalid(shown(), program);
    else charge(check.at('rule'), 'rule', program.estimatedCost * occurrences || 0);
    if (typeof message === 'string') check.at('messageExpression').invalid(shown(), message);
    else if (message) charge(check.at('messageExpression'), 'messageExpression', message.estimatedCost);

    const isTransition = typeof program !== 'string' && program.uses('oldSelf');
    if (isTransition && uncorrelated)
      check
        .at('rule')
        .invalid(
          rule.rule,
          `oldSelf cannot be used on the uncorrelatable portion of the schema within ${uncorrelated.path}`,
        );
    if (!isTransition && rule.optionalOldSelf !== undefined)
      check.at('optionalOldSelf').invalid(rule.optionalOldSelf, 'may not be set if oldSelf is not used in rule');
  }

  /** `count` is how often a value of `schema` can occur in one object, if the schema limits that. */
  function* visit(schema: Schema, count: number | undefined, uncorrelated: Check | undefined, check: Check): Steps {
    const { declared = {} } = schema;
    if (schema.kind === 'struct') {
      for (const field of schema.fields)
        yield* visit(field.schema, count, uncorrelated, check.at('properties').item(field.name));
    } else if (schema.kind === 'map') {
      yield* visit(schema.values, times(count, declared.maxProperties), uncorrelated, check.at('additionalProperties'));
    } else if (schema.kind === 'list') {
      yield* visit(
        schema.items,
        times(count, declared.maxItems),
        uncorrelated ?? (schema.listType === 'map' ? undefined : check),
        check.at('items'),
      );
    }
    const rules = declared['x-kubernetes-validations'];
    if (!rules) return;
    const atRules = check.at('x-kubernetes-validations');
    if (atRoot.causes.some(({ field }, i) => i < faultsBefore && field?.startsWith(check.path))) return;
    const seen = schema.kind === 'struct' && schema.embeddedResource ? asResource(schema) : schema;
    if (!schemaType(seen)) {
      atRules.report(
        'InternalError',
        'Internal error',
        'internal error: failed to construct type information for x-kubernetes-validations rules: unable to convert structural schema to CEL declarations',
      );
      return;
    }
    for (const [index, rule] of rules.entries()) {
      yield;
      judge(
        compileRule(seen, rule, setting.environmentFor),
        count ?? maxOccurrences(seen),
        uncorrelated,
        atRules.item(index),
      );
    }
  }

  // Rules are not compiled over a part of the schema that is already at fault.
  const faultsBefore = atRoot.causes.length;
  yield* visit(root, 1, undefined, atRoot);
  const total = costs.reduce((sum, { cost }) => sum + cost, 0);
  if (total <= MAX_SCHEMA_COST) return;
  const dearest = costs.filter(({ cost }) => cost >= MAX_SCHEMA_COST / 100).sort((a, b) => b.cost - a.cost);
  for (const { check } of dearest.slice(0, DEAREST))
    check.forbidden('contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema');
  atRoot.forbidden(
    overBudget(
      'x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema',
      total,
      MAX_SCHEMA_COST,
    ),
  );
}
