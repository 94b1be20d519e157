// The keywords of OpenAPI, applied to a value.

import { jsonTypeOf } from '../../machinery/codec/decode.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { NumberLiteral } from '../../machinery/json/exact-parser.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { deepEqual, getOwn, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { STEP_SIZE, type Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import type { Features } from '../../releases/features.ts';
import { checkNumber, isNearlyWhole, type Range } from './check-number.ts';
import { isUnchanged, oldItems, oldUnder } from './correlate.ts';
import { knownFormat } from './formats.ts';
import { asNode, type Declared } from './from-declared.ts';
import type { Patterns } from './patterns.ts';
import { findFormat } from './string-formats.ts';

/** Alternatives and patterns multiply the work of a large object, so the whole of it has a limit. */
const MAX_MILLISECONDS = 2000;

class TookTooLong extends Error {}

export interface ValueSetting {
  readonly patterns: Patterns;
  readonly features: Features;
}

/**
 * Reports at `check` what is wrong with `value`. A part that is the same as in `old` is spared, so that an object
 * stays writable after its schema has been tightened. `sent` is the value with its NumberLiterals, if it had any.
 */
export function* checkValues(
  node: Declared,
  value: Json,
  old: Json | undefined,
  check: Check,
  { patterns, features }: ValueSetting,
  sent?: Json,
): Steps {
  try {
    yield* new ValueChecker(patterns, features, check).whole(node, value, old, sent, check);
  } catch (error) {
    if (!(error instanceof TookTooLong)) throw error;
    check.forbidden('checking the object against its schema would take too long');
  }
}

function typeOf(value: Json, sent: Json | undefined): string {
  if (value === null) return 'null';
  if (typeof value === 'bigint' || (Number.isSafeInteger(value) && !(sent instanceof NumberLiteral))) return 'integer';
  return typeof value === 'boolean' ? 'boolean' : jsonTypeOf(value);
}

/** Go converts the value to the type of each entry, which drops a fraction. */
const isListed = (value: Json, entries: readonly Json[]): boolean =>
  entries.some((each) => deepEqual(each, value) || (typeof value === 'number' && each === Math.trunc(value)));

/** What a value of each type adds to `matches`, whether or not it is valid. */
const MATCHES_BY_TYPE: Readonly<Record<string, number>> = {
  string: 5,
  integer: 6,
  number: 6,
  array: 6,
  object: 5,
  boolean: 4,
};

const codePoints = (text: string): number => text.length - (text.match(/[\ud800-\udbff]/g)?.length ?? 0);

const hasAlternatives = ({ anyOf, oneOf, allOf, not }: Declared): boolean => Boolean(anyOf || oneOf || allOf || not);

/** Takes back the causes since `before`, if the value is the old one. */
function spare(node: Declared, value: Json, old: Json | undefined, { causes }: Check, before: number): void {
  if (causes.length > before && isUnchanged(node, value, old)) causes.length = before;
}

interface Tried {
  readonly found: Check;
  readonly matches: number;
}

class ValueChecker {
  private giveUpAt = performance.now() + MAX_MILLISECONDS;
  /** In values visited since the last step. */
  private work = 0;
  /** kube-apiserver's count of the checks that were made. Of alternatives that fail, it reports the one with most. */
  private matches = 0;
  /** How many alternatives are being tried around the value. */
  private attempts = 0;

  constructor(
    private readonly patterns: Patterns,
    private readonly features: Features,
    private readonly root: Check,
  ) {}

  /** Any value, with all that is in it. */
  *whole(node: Declared, value: Json, old: Json | undefined, sent: Json | undefined, check: Check): Steps {
    if (this.work > STEP_SIZE) yield* this.stop();
    const before = check.causes.length;
    const found = this.begin(node, value, sent, check);
    if (value !== null && hasAlternatives(node)) yield* this.alternatives(node, value, sent, check);
    if (Array.isArray(value)) yield* this.list(node, value, old, sent, check);
    this.own(node, value, found, check);
    if (isObject(value)) yield* this.object(node, value, old, sent, check);
    spare(node, value, old, check, before);
  }

  /** Checks a value at once if it can, as it can most. Otherwise it leaves it to `whole`. */
  private checksAtOnce(
    node: Declared,
    value: Json,
    old: Json | undefined,
    sent: Json | undefined,
    check: Check,
  ): boolean {
    if ((typeof value === 'object' && value !== null) || hasAlternatives(node) || this.work > STEP_SIZE) return false;
    const before = check.causes.length;
    this.own(node, value, this.begin(node, value, sent, check), check);
    spare(node, value, old, check, before);
    return true;
  }

  /** The time that others take does not count. */
  private *stop(): Steps {
    const left = this.giveUpAt - performance.now();
    if (left < 0) throw new TookTooLong();
    this.work = 0;
    yield;
    this.giveUpAt = performance.now() + left;
  }

  /** Checks the type, and returns the one that the value has. */
  private begin(node: Declared, value: Json, sent: Json | undefined, check: Check): string {
    this.work += 1 + (node.enum?.length ?? 0) + (node.required?.length ?? 0);
    const found = typeOf(value, sent);
    if (this.attempts > 0) this.matches += MATCHES_BY_TYPE[found] ?? 0;
    if (found === node.type && !node['x-kubernetes-int-or-string']) this.matches += 2;
    else this.type(node, value, found, check);
    return found;
  }

  /** The keywords that look at nothing inside the value. */
  private own(node: Declared, value: Json, found: string, check: Check): void {
    if (typeof value === 'string') this.text(node, value, check);
    else if (typeof value === 'number' || typeof value === 'bigint')
      checkNumber(node, value, found === 'number', check, () => this.nameOf(check), this.rangeOf(node, check));
    if (node.enum && !check.isFull && (value === null || !isListed(value, node.enum))) {
      check.unsupported(
        value,
        node.enum.map((each) => (typeof each === 'string' ? each : stringify(each))),
      );
    }
  }

  private rangeOf(node: Declared, check: Check): Range | undefined {
    const { type } = node;
    if (!this.features.has('CustomNumberFormats') || node['x-kubernetes-int-or-string']) return undefined;
    const format = knownFormat(node, this.features);
    if (type !== 'integer' && format !== 'float') return undefined;
    const wanted = format ? `${type} with format ${format}` : `${type} (default format)`;
    return {
      format,
      refuse: (what) => this.atRoot(check, `${what} value must be of type ${wanted} in ${this.nameOf(check)}`),
    };
  }

  /** Messages name a value by its path from where the check began. */
  private nameOf(check: Check): string {
    return check.path.slice(this.root.path.length).replace(/^\./, '');
  }

  private should(check: Check, value: Json, what: string): void {
    if (!check.isFull) check.invalid(value, `${this.nameOf(check)} in body should ${what}`);
  }

  private wrongType(check: Check, wanted: string, found: string): void {
    if (!check.isFull)
      check.typeInvalid(found, `${this.nameOf(check)} in body must be of type ${wanted}: ${quote(found)}`);
  }

  private type(node: Declared, value: Json, found: string, check: Check): void {
    const wanted = node['x-kubernetes-int-or-string'] ? 'integer,string' : node.type;
    const hasFormat = knownFormat(node, this.features) !== undefined;
    if (value !== null && !wanted && !hasFormat) return;
    if (value !== null) this.matches++;
    const takesIntegers = wanted === 'integer' || wanted === 'integer,string';
    const isTextOrList = found === 'string' || found === 'array';
    const fits =
      found === wanted ||
      (value === null && (!wanted || node.nullable)) ||
      (found === 'integer' && (takesIntegers || wanted === 'number')) ||
      (found === 'number' && takesIntegers && isNearlyWhole(value as number)) ||
      (found === 'string' && wanted === 'integer,string') ||
      // kube-apiserver leaves these to the format, which only looks at text.
      (hasFormat && isTextOrList && !takesIntegers && wanted !== 'number');
    if (fits) this.matches++;
    else if (hasFormat && value !== null && !isTextOrList)
      this.wrongType(check, node.format ?? '', found === 'integer' ? 'int64' : found === 'number' ? 'float64' : '');
    else this.wrongType(check, wanted ?? '', found);
  }

  private text(node: Declared, text: string, check: Check): void {
    const { maxLength, minLength, pattern } = node;
    this.work += text.length >> 6;
    if (maxLength !== undefined && text.length > maxLength && codePoints(text) > maxLength) check.tooLong(maxLength);
    else if (minLength !== undefined && codePoints(text) < minLength)
      this.should(check, text, `be at least ${minLength} chars long`);
    else if (pattern) {
      this.work += 8 + (this.patterns.workFor(pattern, text) >> 6);
      const matches = this.patterns.test(pattern, text);
      if (matches === undefined) check.forbidden('the text is too long to be matched against its pattern');
      else if (!matches) this.should(check, text, `match '${pattern}'`);
    }
    const format = knownFormat(node, this.features);
    const isValid = format === undefined ? undefined : findFormat(format, this.features);
    if (isValid) this.matches++;
    if (isValid?.(text) === false) this.wrongType(check, format ?? '', text);
  }

  private *list(node: Declared, list: Json[], old: Json | undefined, sent: Json | undefined, check: Check): Steps {
    const [items, oldItem] = [asNode(node.items), oldItems(node, old)];
    const sentItems = Array.isArray(sent) ? sent : undefined;
    for (let index = 0; items && index < list.length; index++) {
      const item = list[index] as Json;
      const was = oldItem?.(item);
      const given = sentItems?.[index];
      const at = check.item(index);
      if (!this.checksAtOnce(items, item, was, given, at)) yield* this.whole(items, item, was, given, at);
    }
    if (node.minItems !== undefined && list.length < node.minItems)
      this.should(check, list.length, `have at least ${node.minItems} items`);
    if (node.maxItems !== undefined && list.length > node.maxItems) check.tooMany(list.length, node.maxItems);
  }

  private *object(
    { minProperties, maxProperties, properties, additionalProperties, required }: Declared,
    object: JsonObject,
    old: Json | undefined,
    sent: Json | undefined,
    check: Check,
  ): Steps {
    const keys = Object.keys(object);
    this.work += keys.length;
    if (this.work > STEP_SIZE) yield* this.stop();
    let count = 0;
    if (minProperties !== undefined || maxProperties !== undefined)
      for (const key of keys) if (object[key] !== undefined) count++;
    if (minProperties !== undefined && count < minProperties)
      this.should(check, count, `have at least ${minProperties} properties`);
    if (maxProperties !== undefined && count > maxProperties) check.tooMany(count, maxProperties);
    for (const key of keys) {
      const value = object[key];
      const node = getOwn(properties, key) ?? asNode(additionalProperties);
      if (value !== undefined && node) {
        const was = oldUnder(old, key);
        const given = sent && oldUnder(sent, key);
        const at = check.at(key);
        if (!this.checksAtOnce(node, value, was, given, at)) yield* this.whole(node, value, was, given, at);
      } else if (value !== undefined && additionalProperties === false && !check.isFull)
        check.invalid(key, `${this.nameOf(check)}.${key} in body is a forbidden property`);
    }
    for (const key of required ?? []) if (getOwn(object, key) === undefined) check.at(key).required();
  }

  private *attempt(nodes: readonly Declared[], value: Json, sent: Json | undefined, check: Check): Steps<Tried[]> {
    const [tried, outer]: [Tried[], number] = [[], this.matches];
    this.attempts++;
    for (const node of nodes) {
      const found = check.apart();
      this.matches = 0;
      if (!this.checksAtOnce(node, value, undefined, sent, found))
        yield* this.whole(node, value, undefined, sent, found);
      tried.push({ found, matches: this.matches });
    }
    this.attempts--;
    this.matches = outer;
    return tried;
  }

  private *alternatives(
    { anyOf, oneOf, allOf, not }: Declared,
    value: Json,
    sent: Json | undefined,
    check: Check,
  ): Steps {
    const adopt = ({ found, matches }: Tried): void => {
      check.include(found);
      this.matches += matches;
    };
    const refuse = (why: string): void => this.atRoot(check, `${quote(this.nameOf(check))} must ${why}`);
    const closest = (attempts: Tried[]): Tried =>
      attempts.reduce((best, each) => (each.matches > best.matches ? each : best));
    const validOf = (attempts: Tried[]): Tried[] => attempts.filter(({ found }) => !found.failed);

    const any = anyOf && (yield* this.attempt(anyOf, value, sent, check));
    const one = oneOf && (yield* this.attempt(oneOf, value, sent, check));
    const all = allOf && (yield* this.attempt(allOf, value, sent, check));
    if (any) {
      const [valid] = validOf(any);
      if (!valid) refuse('validate at least one schema (anyOf)');
      adopt(valid ?? closest(any));
    }
    if (one) {
      const valid = validOf(one);
      const count = valid.length === 0 ? 'none valid' : `${valid.length} valid alternatives`;
      if (valid.length !== 1) refuse(`validate one and only one schema (oneOf). Found ${count}`);
      if (valid.length <= 1) adopt(valid[0] ?? closest(one));
    }
    if (all) {
      for (const tried of all) adopt(tried);
      const { length } = validOf(all);
      if (length < all.length) refuse(`validate all the schemas (allOf)${length === 0 ? '. None validated' : ''}`);
    }
    if (not && validOf(yield* this.attempt([not], value, sent, check)).length > 0)
      refuse('not validate the schema (not)');
  }

  /** Some causes name their place only in their message. */
  private atRoot(check: Check, message: string): void {
    const placed = this.root.apart();
    placed.invalid('', message);
    check.include(placed);
  }
}
