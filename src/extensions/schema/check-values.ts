// The keywords of OpenAPI, applied to a value.
import { jsonTypeOf } from '../../machinery/codec/decode.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { deepEqual, getOwn, type Int64, type Json, type JsonObject } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { oldItems, oldUnder } from './correlate.ts';
import { asNode, type Declared } from './from-declared.ts';
import type { Patterns } from './patterns.ts';
import { findFormat } from './string-formats.ts';

/** Alternatives and patterns multiply the work of a large object, so the whole of it has a limit. */
const MAX_MILLISECONDS = 2000;

class TookTooLong extends Error {}

/**
 * Reports at `check` what is wrong with `value`. A part that is the same as in `old` is spared, so that an object
 * stays writable after its schema has been tightened.
 */
export function checkValues(
  node: Declared,
  value: Json,
  old: Json | undefined,
  check: Check,
  patterns: Patterns,
): void {
  try {
    new ValueChecker(patterns, check).value(node, value, old, check);
  } catch (error) {
    if (!(error instanceof TookTooLong)) throw error;
    check.forbidden('checking the object against its schema would take too long');
  }
}

function typeOf(value: Json): string {
  if (value === null) return 'null';
  if (typeof value === 'bigint' || Number.isSafeInteger(value)) return 'integer';
  return typeof value === 'boolean' ? 'boolean' : jsonTypeOf(value);
}

/** As Go's `%v` writes it. */
function showNumber(value: Int64, isWhole: boolean): string {
  const size = Math.abs(Number(value));
  if (isWhole || size === 0 || (size >= 1e-4 && size < 1e21)) return String(value);
  return Number(value)
    .toExponential()
    .replace(/e([+-])(\d)$/, 'e$10$2');
}

const codePoints = (text: string): number => text.length - (text.match(/[\ud800-\udbff]/g)?.length ?? 0);

class ValueChecker {
  private readonly giveUpAt = Date.now() + MAX_MILLISECONDS;
  /** How many values have been looked at. Of alternatives that fail, the one that got furthest is reported. */
  private visits = 0;

  constructor(
    private readonly patterns: Patterns,
    private readonly root: Check,
  ) {}

  value(node: Declared, value: Json, old: Json | undefined, check: Check): void {
    if ((++this.visits % 256 === 0 || node.pattern) && Date.now() > this.giveUpAt) throw new TookTooLong();
    const before = check.causes.length;
    this.type(node, value, check);
    if (value !== null && (node.anyOf || node.oneOf || node.allOf || node.not)) this.alternatives(node, value, check);
    if (typeof value === 'string') this.text(node, value, check);
    else if (typeof value === 'number' || typeof value === 'bigint') this.number(node, value, check);
    else if (Array.isArray(value)) this.list(node, value, old, check);
    if (node.enum && (value === null || !node.enum.some((each) => deepEqual(each, value)))) {
      check.unsupported(
        value,
        node.enum.map((each) => (typeof each === 'string' ? each : stringify(each))),
      );
    }
    if (typeof value === 'object' && value !== null && !Array.isArray(value)) this.object(node, value, old, check);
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

  private type(node: Declared, value: Json, check: Check): void {
    const wanted = node['x-kubernetes-int-or-string'] ? 'integer,string' : node.type;
    if (!wanted) return;
    const found = typeOf(value);
    const fits = found === wanted || (value === null && node.nullable) || (found === 'integer' && wanted === 'number');
    if (fits || (wanted === 'integer,string' && (found === 'integer' || found === 'string'))) return;
    if (value !== null && !Array.isArray(value) && typeof value !== 'string' && findFormat(node.format)) {
      this.wrongType(check, node.format ?? '', found === 'integer' ? 'int64' : found === 'number' ? 'float64' : '');
    } else this.wrongType(check, wanted, found);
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
    if (findFormat(format)?.(text) === false) this.wrongType(check, format ?? '', text);
  }

  private number(node: Declared, value: Int64, check: Check): void {
    const { multipleOf, minimum, maximum, exclusiveMinimum, exclusiveMaximum } = node;
    const isWhole = typeOf(value) === 'integer';
    const show = (bound: number): string => showNumber(bound, isWhole && Number.isInteger(bound));
    if (node.type === 'integer' && !isWhole)
      this.atRoot(check, `Checked value must be of type integer (default format) in ${this.nameOf(check)}`);
    if (multipleOf !== undefined && multipleOf <= 0)
      check.invalid(multipleOf, `factor MultipleOf declared for ${this.nameOf(check)} must be positive: ${multipleOf}`);
    else if (multipleOf !== undefined && !isMultiple(value, multipleOf))
      this.should(check, value, `be a multiple of ${show(multipleOf)}`);
    if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum)) {
      this.should(check, value, `be greater than ${exclusiveMinimum ? '' : 'or equal to '}${show(minimum)}`);
    }
    if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum)) {
      this.should(check, value, `be less than ${exclusiveMaximum ? '' : 'or equal to '}${show(maximum)}`);
    }
  }

  private list(node: Declared, list: Json[], old: Json | undefined, check: Check): void {
    const [items, oldItem] = [asNode(node.items), oldItems(node, old)];
    if (items) check.each(list, (item, at) => this.value(items, item, oldItem?.(item), at));
    if (node.minItems !== undefined && list.length < node.minItems)
      this.should(check, list.length, `have at least ${node.minItems} items`);
    if (node.maxItems !== undefined && list.length > node.maxItems) check.tooMany(list.length, node.maxItems);
  }

  private object(
    { minProperties, maxProperties, properties, additionalProperties, required }: Declared,
    object: JsonObject,
    old: Json | undefined,
    check: Check,
  ): void {
    let count = 0;
    for (const key in object) if (object[key] !== undefined) count++;
    if (minProperties !== undefined && count < minProperties)
      this.should(check, count, `have at least ${minProperties} properties`);
    if (maxProperties !== undefined && count > maxProperties) check.tooMany(count, maxProperties);
    for (const key in object) {
      const [value, node] = [object[key], getOwn(properties, key) ?? asNode(additionalProperties)];
      if (value !== undefined && node) this.value(node, value, oldUnder(old, key), check.at(key));
      else if (value !== undefined && additionalProperties === false)
        check.invalid(key, `${this.nameOf(check)}.${key} in body is a forbidden property`);
    }
    for (const key of required ?? []) if (getOwn(object, key) === undefined) check.at(key).required();
  }

  private alternatives({ anyOf, oneOf, allOf, not }: Declared, value: Json, check: Check): void {
    const attempt = (node: Declared): { tried: Check; progress: number } => {
      const [tried, visits] = [check.apart(), this.visits];
      this.value(node, value, undefined, tried);
      return { tried, progress: this.visits - visits - tried.causes.length };
    };
    const refuse = (why: string, ...failures: { tried: Check }[]): void => {
      this.atRoot(check, `${quote(this.nameOf(check))} must ${why}`);
      for (const { tried } of failures) check.include(tried);
    };
    const closest = (attempts: ReturnType<typeof attempt>[]): ReturnType<typeof attempt> =>
      attempts.reduce((best, each) => (each.progress > best.progress ? each : best));
    const validCount = (attempts: ReturnType<typeof attempt>[]): number =>
      attempts.filter(({ tried }) => !tried.failed).length;

    const [any, one, all] = [anyOf?.map(attempt), oneOf?.map(attempt), allOf?.map(attempt)];
    if (any && validCount(any) === 0) refuse('validate at least one schema (anyOf)', closest(any));
    if (one && validCount(one) === 0)
      refuse('validate one and only one schema (oneOf). Found none valid', closest(one));
    if (one && validCount(one) > 1)
      refuse(`validate one and only one schema (oneOf). Found ${validCount(one)} valid alternatives`);
    if (all && validCount(all) < all.length) {
      for (const { tried } of all) check.include(tried);
      refuse(`validate all the schemas (allOf)${validCount(all) === 0 ? '. None validated' : ''}`);
    }
    if (not && !attempt(not).tried.failed) refuse('not validate the schema (not)');
  }

  /** Some causes name their place only in their message. */
  private atRoot(check: Check, message: string): void {
    const placed = this.root.apart();
    placed.invalid('', message);
    check.include(placed);
  }
}

function isMultiple(value: Int64, factor: number): boolean {
  if (typeOf(value) === 'integer' && Number.isInteger(factor)) return BigInt(value) % BigInt(factor) === 0n;
  const times = Number(value) / factor;
  return Math.abs(times - Math.round(times)) <= Math.abs(times) * 1e-9;
}
