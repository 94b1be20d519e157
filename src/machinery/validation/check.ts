import type { StatusCause } from '#catalog/types/meta.v1.ts';
import { quote, StatusError } from '../errors/status-error.ts';
import { stringify } from '../json/stringify.ts';
import { deepEqual, type Int64, type Json } from '../json/value.ts';
import { goValue } from '../patch/go-format.ts';
import type { Steps } from '../steps/steps.ts';
import type { Format } from './formats.ts';

/** A value that a message shows exactly as given here. */
export class Verbatim {
  constructor(readonly text: string) {}
}

/** A refusal names this many causes at most, so that its cost and size stay bounded. */
const MAX_CAUSES = 1000;
/** Each cause can repeat a long key or value. The one that takes their text past this length is the last. */
const MAX_CAUSES_LENGTH = 8 << 20;
const LAST_CAUSES = new WeakSet<StatusCause>();

/** An absent value is shown as `null`: pass `value ?? ''` or `value ?? 0` where Go holds a zero. */
function show(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'number') return goValue(value);
  return value instanceof Verbatim ? value.text : stringify((value ?? null) as Json);
}

const plural = (count: Int64, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/**
 * A place in an object, and the vocabulary for saying what is wrong there. All the Checks that come from one root
 * share its list of causes. Methods that test something return whether it holds; they pass an absent number.
 */
export class Check {
  private constructor(
    readonly causes: StatusCause[],
    private readonly parent: Check | undefined,
    private readonly step: string | number,
    private readonly bracketed: boolean,
  ) {}

  static root(): Check {
    return new Check([], undefined, '', false);
  }

  /** A field, or a path of fields such as `spec.replicas`. */
  at(field: string): Check {
    return new Check(this.causes, this, field, false);
  }

  /** An item of a list, or a key of a map. */
  item(indexOrKey: number | string): Check {
    return new Check(this.causes, this, indexOrKey, true);
  }

  /** It stops once no more can be reported. */
  each<T>(items: readonly T[] | null | undefined, validate: (item: T, check: Check, index: number) => void): void {
    if (items)
      for (let index = 0; index < items.length && !this.isFull; index++)
        validate(items[index] as T, this.item(index), index);
  }

  /** `each` that can stop after every `stepLength` items. */
  *eachInSteps<T>(
    items: readonly T[] | null | undefined,
    validate: (item: T, check: Check) => void,
    stepLength = 1,
  ): Steps {
    for (let index = 0; items && index < items.length && !this.isFull; index++) {
      validate(items[index] as T, this.item(index));
      if ((index + 1) % stepLength === 0) yield;
    }
  }

  /** The same place with a list of causes of its own, for trying something. */
  apart(): Check {
    return new Check([], this.parent, this.step, this.bracketed);
  }

  /** Takes over the causes of a Check that was apart. */
  include({ causes }: Check): void {
    for (const cause of causes) if (!this.isFull) this.add(cause);
  }

  get path(): string {
    const before = this.parent?.path ?? '';
    if (this.bracketed) return `${before}[${this.step}]`;
    return before === '' ? String(this.step) : `${before}.${this.step}`;
  }

  /** Whether anything was reported, here or anywhere else under the same root. */
  get failed(): boolean {
    return this.causes.length > 0;
  }

  get isFull(): boolean {
    const { causes } = this;
    return causes.length > 0 && (causes.length >= MAX_CAUSES || LAST_CAUSES.has(causes.at(-1) as StatusCause));
  }

  private add(cause: StatusCause): void {
    this.causes.push(cause);
    const length = this.causes.reduce((sum, { field = '', message = '' }) => sum + field.length + message.length, 0);
    if (length > MAX_CAUSES_LENGTH) LAST_CAUSES.add(cause);
  }

  report(reason: string, summary: string, detail = ''): void {
    if (this.isFull) return;
    this.add({ reason, message: detail ? `${summary}: ${detail}` : summary, field: this.path || '<nil>' });
  }

  invalid(value: unknown, detail: string): void {
    if (!this.isFull) this.report('FieldValueInvalid', `Invalid value: ${show(value)}`, detail);
  }

  typeInvalid(value: unknown, detail: string): void {
    if (!this.isFull) this.report('FieldValueTypeInvalid', `Invalid value: ${show(value)}`, detail);
  }

  required(detail?: string): void {
    this.report('FieldValueRequired', 'Required value', detail);
  }

  forbidden(detail: string): void {
    this.report('FieldValueForbidden', 'Forbidden', detail);
  }

  duplicate(value: unknown, detail?: string): void {
    if (!this.isFull) this.report('FieldValueDuplicate', `Duplicate value: ${show(value)}`, detail);
  }

  notFound(value: unknown, detail?: string): void {
    if (!this.isFull) this.report('FieldValueNotFound', `Not found: ${show(value)}`, detail);
  }

  unsupported(value: unknown, supported: readonly string[]): void {
    if (this.isFull) return;
    const detail = supported.length > 0 ? `supported values: ${supported.map(quote).join(', ')}` : '';
    this.report('FieldValueNotSupported', `Unsupported value: ${show(value)}`, detail);
  }

  tooLong(maxBytes: Int64): void {
    this.report('FieldValueTooLong', 'Too long', `may not be more than ${plural(maxBytes, 'byte')}`);
  }

  tooMany(count: number, max: Int64): void {
    this.report('FieldValueTooMany', `Too many: ${count}`, `must have at most ${plural(max, 'item')}`);
  }

  /** Reports a value that is absent, `''`, `0` or an empty list. */
  present<T>(value: T | null | undefined, detail?: string): value is T {
    if (Array.isArray(value) ? value.length > 0 : value) return true;
    this.required(detail);
    return false;
  }

  /** An absent text is checked as `''`. */
  matches(text: string | null | undefined, format: Format): boolean {
    const problems = format(text ?? '');
    for (const problem of problems) this.invalid(text ?? '', problem);
    return problems.length === 0;
  }

  /** An absent text is checked as `''`. */
  oneOf(text: string | null | undefined, supported: readonly string[]): boolean {
    if (supported.includes(text ?? '')) return true;
    this.unsupported(text ?? '', supported);
    return false;
  }

  /** Reports a value that `seen` already has, and adds it. */
  unique<T>(value: T, seen: Set<T>): boolean {
    const isNew = !seen.has(value);
    if (isNew) seen.add(value);
    else this.duplicate(value);
    return isNew;
  }

  nonNegative(value: Int64 | null | undefined): boolean {
    return this.holds(value == null || value >= 0, value, 'must be greater than or equal to 0');
  }

  positive(value: Int64 | null | undefined): boolean {
    return this.holds(value == null || value > 0, value, 'must be greater than 0');
  }

  between(value: Int64 | null | undefined, least: Int64, most: Int64): boolean {
    if (value == null || (value >= least && value <= most)) return true;
    this.invalid(value, `must be between ${least} and ${most}, inclusive`);
    return false;
  }

  maxBytes(text: string | null | undefined, max: number): boolean {
    if (!text || text.length * 3 <= max || Buffer.byteLength(text) <= max) return true;
    this.tooLong(max);
    return false;
  }

  maxItems(items: readonly unknown[] | null | undefined, max: number): boolean {
    if (!items || items.length <= max) return true;
    this.tooMany(items.length, max);
    return false;
  }

  /** `shown` is what the message gives as the value, if that is not `value` itself. */
  immutable(value: unknown, old: unknown, shown: unknown = value): boolean {
    return this.holds(deepEqual(value ?? null, old ?? null), shown, 'field is immutable');
  }

  /** Reports `value` as invalid unless `condition` is true. */
  holds(condition: boolean, value: unknown, detail: string): boolean {
    if (!condition) this.invalid(value, detail);
    return condition;
  }

  /** Throws the 422 that reports every cause, if there is one. */
  throwIfFailed(group: string, kind: string, name: string): void {
    if (this.failed) throw this.toError(group, kind, name);
  }

  toError(group: string, kind: string, name: string): StatusError {
    const subject = `${group ? `${kind}.${group}` : kind} ${quote(name)}`;
    return new StatusError(422, 'Invalid', `${subject} is invalid: ${this.summary()}`, {
      name,
      group,
      kind,
      causes: this.causes,
    });
  }

  /** Every cause, in one sentence. */
  summary(): string {
    return joinMessages(this.causes.map(({ field, message }) => `${field}: ${message}`));
  }
}

/** Several errors as Kubernetes joins them. */
export function joinMessages(messages: readonly string[]): string {
  const distinct = [...new Set(messages)];
  return distinct.length === 1 ? (distinct[0] as string) : `[${distinct.join(', ')}]`;
}
