// Runs the rules of `x-kubernetes-validations`.

import type { ValidationRule } from '#catalog/types/apiextensions.v1.ts';
import {
  asResource,
  type Bindings,
  type Environment,
  jsonValue,
  type Outcome,
  optional,
  type Program,
} from '../../cel/index.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { isObject, type Json } from '../../machinery/json/value.ts';
import type { Schema } from '../../machinery/schema/schema.ts';
import { STEP_SIZE, type Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import type { Features } from '../../releases/features.ts';
import { type CompiledRule, compileRule } from './compile-rules.ts';
import { isUnchanged, oldItems, oldUnder } from './correlate.ts';
import { resolveFieldPath } from './field-path.ts';

/** For all the rules of one object together. */
const COST_BUDGET = 10_000_000;
const MAX_MESSAGE_BYTES = 5 << 10;
const NO_MORE = 'no further validation rules will be run';

/** The part of a schema that has rules, in it or below it. Rules are compiled when a value first meets them. */
export interface RuleTree {
  readonly schema: Schema;
  readonly fields?: ReadonlyMap<string, RuleTree>;
  /** For the items of a list or the values of a map. */
  readonly inner?: RuleTree;
  compiled?: readonly CompiledRule[];
}

export function ruleTreeOf(schema: Schema): RuleTree | undefined {
  const inner =
    schema.kind === 'list' ? ruleTreeOf(schema.items) : schema.kind === 'map' ? ruleTreeOf(schema.values) : undefined;
  const fields = new Map<string, RuleTree>();
  for (const field of schema.kind === 'struct' ? schema.fields : []) {
    const tree = ruleTreeOf(field.schema);
    if (tree) fields.set(field.name, tree);
  }
  if (!inner && fields.size === 0 && !schema.declared?.['x-kubernetes-validations']) return undefined;
  return { schema: schema.kind === 'struct' && schema.embeddedResource ? asResource(schema) : schema, fields, inner };
}

const never = (): boolean => false;

const nameOf = ({ message, rule }: ValidationRule): string => (message || rule).trim();

/** One object's run through its rules. */
export class RuleRun {
  private budget = COST_BUDGET;
  /** Since the last step: the values visited, and what the rules cost. */
  private work = 0;

  constructor(
    private readonly environment: Environment,
    private readonly features: Features,
    /** Without it, a rule that the old value already broke is not spared. */
    private readonly warn: ((message: string) => void) | undefined,
  ) {}

  /** `isOuterUnchanged` answers for the nearest enclosing value that has an old one. */
  *check(
    tree: RuleTree,
    value: Json | undefined,
    old: Json | undefined,
    check: Check,
    isOuterUnchanged = never,
  ): Steps {
    if (value === undefined || value === null || this.budget < 0) return;
    if (this.isDue(1)) yield;
    let isSame: boolean | undefined;
    const unchanged =
      old === undefined ? isOuterUnchanged : (): boolean => (isSame ??= isUnchanged(tree.schema.declared, value, old));
    const rules = tree.schema.declared?.['x-kubernetes-validations'];
    if (rules) {
      tree.compiled ??= yield* this.compile(tree.schema, rules);
      const self = jsonValue(value, tree.schema);
      const oldSelf = old === undefined || old === null ? undefined : jsonValue(old, tree.schema);
      for (const compiled of tree.compiled) {
        if (this.isDue(1)) yield;
        if (this.budget >= 0)
          yield* this.rule(
            tree.schema,
            compiled,
            { self, oldSelf: compiled.rule.optionalOldSelf ? optional(oldSelf) : oldSelf },
            value,
            check,
            unchanged,
          );
      }
    }
    const { inner, fields, schema } = tree;
    // A stored value can be of an earlier schema's type, and rules are not run inside it.
    if (Array.isArray(value) && inner && schema.kind === 'list' && schema.declared) {
      const oldItem = oldItems(schema.declared, old);
      for (let index = 0; index < value.length && this.budget >= 0; index++) {
        const item = value[index] as Json;
        yield* this.check(inner, item, oldItem?.(item), check.item(index), unchanged);
      }
    } else if (isObject(value)) {
      if (inner && schema.kind === 'map')
        for (const key in value) yield* this.check(inner, value[key], oldUnder(old, key), check.item(key), unchanged);
      for (const [key, field] of fields ?? []) {
        const item = oldUnder(value, key);
        if (item !== undefined) yield* this.check(field, item, oldUnder(old, key), check.at(key), unchanged);
        else this.work++;
      }
    }
  }

  private isDue(work: number): boolean {
    this.work += work;
    if (this.work < STEP_SIZE) return false;
    this.work = 0;
    return true;
  }

  private *compile(schema: Schema, rules: readonly ValidationRule[]): Steps<CompiledRule[]> {
    const compiled: CompiledRule[] = [];
    for (const rule of rules) {
      compiled.push(compileRule(schema, rule, () => this.environment));
      yield;
    }
    return compiled;
  }

  private *rule(
    { declared = {} }: Schema,
    { rule, program, message }: CompiledRule,
    bindings: Bindings,
    value: Json,
    check: Check,
    isUnchanged: () => boolean,
  ): Steps {
    const type = declared.type ?? '';
    if (typeof program === 'string') {
      check.invalid(type, `rule compile error: ${program}`);
      return;
    }
    const isTransition = program.uses('oldSelf');
    if (isTransition && bindings.oldSelf === undefined) return;
    const outcome = this.charge(yield* program.runInSteps(bindings));
    if (!outcome) check.invalid(type, `validation failed due to running out of cost budget, ${NO_MORE}`);
    else if (!outcome.ok) check.invalid(type, explain(outcome, rule));
    if (!outcome?.ok || outcome.value === true) return;

    const target = rule.fieldPath ? resolveFieldPath(rule.fieldPath, declared, true) : '';
    // A rule that the old value already broke only warns, unless it is about the change itself.
    const isSpared = this.warn && !isTransition && isUnchanged();
    const place = isSpared ? check.apart() : check;
    const at = typeof target === 'string' ? place : place.at(target.shown);
    const detail =
      (typeof message === 'object' && (yield* this.message(message, rule, bindings))) ||
      (rule.message ? nameOf(rule) : `failed rule: ${nameOf(rule)}`);
    if (this.budget < 0) at.invalid(type, detail);
    else if (!this.features.has('CelFailureShowsValue')) refuse(at, rule, type, detail);
    else refuse(at, rule, type === 'object' || type === 'array' ? undefined : value, detail);
    if (isSpared) this.warn?.(place.summary());
  }

  /** `undefined` if the object's budget is spent. */
  private charge(outcome: Outcome): Outcome | undefined {
    this.work += outcome.cost;
    this.budget -= outcome.cost;
    if (this.budget < 0) return undefined;
    if (!outcome.ok && outcome.overLimit) this.budget = -1;
    return outcome;
  }

  /** `undefined` if the expression gives nothing that can be shown. */
  private *message(
    program: Program,
    { messageExpression = '' }: ValidationRule,
    bindings: Bindings,
  ): Steps<string | undefined> {
    const outcome = this.charge(yield* program.runInSteps(bindings));
    if (!outcome) return `messageExpression evaluation failed due to running out of cost budget, ${NO_MORE}`;
    if (!outcome.ok)
      return outcome.overLimit
        ? `${NO_MORE} due to call cost exceeds limit for messageExpression: ${quote(messageExpression)}`
        : undefined;
    const text = typeof outcome.value === 'string' ? outcome.value.trim() : '';
    return text.includes('\n') || Buffer.byteLength(text) > MAX_MESSAGE_BYTES ? undefined : text;
  }
}

function refuse(at: Check, { reason }: ValidationRule, shown: Json | undefined, detail: string): void {
  const isDuplicate = reason === 'FieldValueDuplicate';
  if (reason === 'FieldValueForbidden') at.forbidden(detail);
  else if (reason === 'FieldValueRequired') at.required(detail);
  else if (isDuplicate && shown === undefined) at.report(reason, 'Duplicate value');
  else if (isDuplicate) at.duplicate(shown);
  else if (shown === undefined) at.report('FieldValueInvalid', 'Invalid value', detail);
  else at.invalid(shown, detail);
}

function explain({ error, overLimit }: Outcome & { ok: false }, rule: ValidationRule): string {
  if (overLimit) return `'${error}': ${NO_MORE} due to call cost exceeds limit for rule: ${nameOf(rule)}`;
  if (!error.startsWith('no such overload')) return `${error} evaluating rule: ${nameOf(rule)}`;
  return `'${error}': call arguments did not match a supported operator, function or macro signature for rule: ${nameOf(rule)}`;
}
