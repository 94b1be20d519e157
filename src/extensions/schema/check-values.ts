// The keywords of OpenAPI, applied to a value.
import { jsonTypeOf } from '../../machinery/codec/decode.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { NumberLiteral } from '../../machinery/json/exact-parser.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { deepEqual, getOwn, type Json, type JsonObject } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { checkNumber, isNearlyWhole } from './check-number.ts';
import { oldItems, oldUnder } from './correlate.ts';
import { asNode, type Declared } from './from-declared.ts';
import type { Patterns } from './patterns.ts';
import { findFormat } from './string-formats.ts';

/** Alternatives and patterns multiply the work of a large object, so the whole of it has a limit. */
const MAX_MILLISECONDS = 2000;

class TookTooLong extends Error {}

/**
 * Reports at `check` what is wrong with `value`. A part that is the same as in `old` is spared, so that an object
 * stays writable after its schema has been tightened. `sent` is the value with its NumberLiterals, if it had any.
 */
export function checkValues(
  node: Declared,
  value: Json,
  old: Json | undefined,
  check: Check,
  patterns: Patterns,
  sent?: Json,
): void {
  try {
    new ValueChecker(patterns, check).value(node, value, old, sent, check);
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

interface Tried {
  readonly found: Check;
  readonly matches: number;
}

class ValueChecker {
  private readonly giveUpAt = performance.now() + MAX_MILLISECONDS;
  private visits = 0;
  /** kube-apiserver's count of the checks that were made. Of alternatives that fail, it reports the one with most. */
  private matches = 0;
  /** How many alternatives are being tried around the value. */
  private attempts = 0;

  constructor(
    private readonly patterns: Patterns,
    private readonly root: Check,
  ) {}

  value(node: Declared, value: Json, old: Json | undefined, sent: Json | undefined, check: Check): void {
    if ((++this.visits % 256 === 0 || node.pattern) && performance.now() > this.giveUpAt) throw new TookTooLong();
    const before = check.causes.length;
    const found = typeOf(value, sent);
    if (this.attempts > 0) this.matches += MATCHES_BY_TYPE[found] ?? 0;
    if (found === node.type && !node['x-kubernetes-int-or-string']) this.matches += 2;
    else this.type(node, value, found, check);
    if (value !== null && (node.anyOf || node.oneOf || node.allOf || node.not))
      this.alternatives(node, value, sent, check);
    if (typeof value === 'string') this.text(node, value, check);
    else if (typeof value === 'number' || typeof value === 'bigint')
      checkNumber(node, value, found === 'number', check, () => this.nameOf(check));
    else if (Array.isArray(value)) this.list(node, value, old, sent, check);
    if (node.enum && (value === null || !isListed(value, node.enum))) {
      check.unsupported(
        value,
        node.enum.map((each) => (typeof each === 'string' ? each : stringify(each))),
      );
    }
    if (typeof value === 'object' && value !== null && !Array.isArray(value))
      this.object(node, value, old, sent, check);
    if (check.causes.length > before && old !== undefined && deepEqual(value, old)) check.causes.length = before;
  }

  /** Messages name a value by its path from where the check began. */
  private nameOf(check: Check): string {
    return check.path.slice(this.root.path.length).replace(/^\./, '');
  }

  private should(check: Check, value: Json, what: string): void {
    check.invalid(value, `${this.nameOf(check)} in body should ${what}`);
  }

  private wrongType(check: Check, wanted: string, found: string): void {
    check.typeInvalid(found, `${this.nameOf(check)} in body must be of type ${wanted}: ${quote(found)}`);
  }

  private type(node: Declared, value: Json, found: string, check: Check): void {
    const wanted = node['x-kubernetes-int-or-string'] ? 'integer,string' : node.type;
    const hasFormat = findFormat(node.format) !== undefined;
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

  private text({ maxLength, minLength, pattern, format }: Declared, text: string, check: Check): void {
    if (maxLength !== undefined && text.length > maxLength && codePoints(text) > maxLength) check.tooLong(maxLength);
    else if (minLength !== undefined && codePoints(text) < minLength)
      this.should(check, text, `be at least ${minLength} chars long`);
    else if (pattern) {
      const matches = this.patterns.test(pattern, text);
      if (matches === undefined) check.forbidden('the text is too long to be matched against its pattern');
      else if (!matches) this.should(check, text, `match '${pattern}'`);
    }
    const isValid = findFormat(format);
    if (isValid) this.matches++;
    if (isValid?.(text) === false) this.wrongType(check, format ?? '', text);
  }

  private list(node: Declared, list: Json[], old: Json | undefined, sent: Json | undefined, check: Check): void {
    const [items, oldItem] = [asNode(node.items), oldItems(node, old)];
    const sentItems = Array.isArray(sent) ? sent : undefined;
    if (items) check.each(list, (item, at, index) => this.value(items, item, oldItem?.(item), sentItems?.[index], at));
    if (node.minItems !== undefined && list.length < node.minItems)
      this.should(check, list.length, `have at least ${node.minItems} items`);
    if (node.maxItems !== undefined && list.length > node.maxItems) check.tooMany(list.length, node.maxItems);
  }

  private object(
    { minProperties, maxProperties, properties, additionalProperties, required }: Declared,
    object: JsonObject,
    old: Json | undefined,
    sent: Json | undefined,
    check: Check,
  ): void {
    let count = 0;
    for (const key in object) if (object[key] !== undefined) count++;
    if (minProperties !== undefined && count < minProperties)
      this.should(check, count, `have at least ${minProperties} properties`);
    if (maxProperties !== undefined && count > maxProperties) check.tooMany(count, maxProperties);
    for (const key in object) {
      const [value, node] = [object[key], getOwn(properties, key) ?? asNode(additionalProperties)];
      if (value !== undefined && node)
        this.value(node, value, oldUnder(old, key), sent && oldUnder(sent, key), check.at(key));
      else if (value !== undefined && additionalProperties === false)
        check.invalid(key, `${this.nameOf(check)}.${key} in body is a forbidden property`);
    }
    for (const key of required ?? []) if (getOwn(object, key) === undefined) check.at(key).required();
  }

  private alternatives(
    { anyOf, oneOf, allOf, not }: Declared,
    value: Json,
    sent: Json | undefined,
    check: Check,
  ): void {
    const attempt = (node: Declared): Tried => {
      const [found, outer] = [check.apart(), this.matches];
      this.matches = 0;
      this.attempts++;
      this.value(node, value, undefined, sent, found);
      this.attempts--;
      const { matches } = this;
      this.matches = outer;
      return { found, matches };
    };
    const adopt = ({ found, matches }: Tried): void => {
      check.include(found);
      this.matches += matches;
    };
    const refuse = (why: string): void => this.atRoot(check, `${quote(this.nameOf(check))} must ${why}`);
    const closest = (attempts: Tried[]): Tried =>
      attempts.reduce((best, each) => (each.matches > best.matches ? each : best));
    const validOf = (attempts: Tried[]): Tried[] => attempts.filter(({ found }) => !found.failed);

    const [any, one, all] = [anyOf?.map(attempt), oneOf?.map(attempt), allOf?.map(attempt)];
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
    if (not && !attempt(not).found.failed) refuse('not validate the schema (not)');
  }

  /** Some causes name their place only in their message. */
  private atRoot(check: Check, message: string): void {
    const placed = this.root.apart();
    placed.invalid('', message);
    check.include(placed);
  }
}
