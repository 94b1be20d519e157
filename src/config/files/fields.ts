import { messageOf } from '../../machinery/errors/status-error.ts';
import { getOwn, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { parseDurationMs } from '../../machinery/time.ts';
import type { Warn } from '../read-source.ts';
import { parseConfiguration } from './parse.ts';

/** One object of a configuration file. What it throws names the field, and never quotes its value. */
export class Fields {
  private readonly object: JsonObject;

  constructor(
    value: Json | undefined,
    private readonly path = '',
    private readonly warn?: Warn,
  ) {
    if (value != null && !isObject(value)) throw new Error(`${path || 'the file'}: must be an object`);
    this.object = value ?? {};
  }

  /** With `warn`, the file is read leniently: a repeated key or an unknown field is no error. */
  static ofYaml(text: string, warn?: Warn): Fields {
    return new Fields(parseConfiguration(text, warn), '', warn);
  }

  fail(name: string, why: string): never {
    throw new Error(`${this.pathOf(name)}: ${why}`);
  }

  /** A misspelt field could be a restriction that is then missing, so it never goes unmentioned. */
  only(...names: string[]): this {
    for (const name of this.namesBut(names)) {
      if (!this.warn) this.fail(name, 'unknown field');
      this.warn(`${this.pathOf(name)}: unknown field, which is ignored`);
    }
    return this;
  }

  namesBut(known: readonly string[]): string[] {
    return Object.keys(this.object).filter((name) => !known.includes(name));
  }

  /** Go finds `apiVersion` and `kind` in any mix of cases. Empty if it is absent. */
  header(name: 'apiVersion' | 'kind'): string {
    return this.text(Object.keys(this.object).findLast((each) => each.toLowerCase() === name.toLowerCase()) ?? name);
  }

  has(name: string): boolean {
    return (getOwn(this.object, name) ?? null) !== null;
  }

  /** Empty if it is absent. */
  text(name: string): string {
    const value = getOwn(this.object, name) ?? '';
    return typeof value === 'string' ? value : this.fail(name, 'must be a string');
  }

  required(name: string): string {
    return this.text(name) || this.fail(name, 'is required');
  }

  /** What `make` throws for a required string is laid to that field. */
  parsed<T>(name: string, make: (text: string) => T): T {
    const text = this.required(name);
    try {
      return make(text);
    } catch (error) {
      return this.fail(name, messageOf(error));
    }
  }

  oneOf(name: string, allowed: readonly string[]): string {
    const value = this.required(name);
    return allowed.includes(value) ? value : this.fail(name, `must be one of ${allowed.join(', ')}`);
  }

  boolean(name: string, byDefault = false): boolean {
    const value = getOwn(this.object, name) ?? byDefault;
    return typeof value === 'boolean' ? value : this.fail(name, 'must be true or false');
  }

  /** 0 if it is absent. */
  integer(name: string, least: number, most: number): number {
    const value = getOwn(this.object, name) ?? 0;
    const fits = typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most;
    return fits ? value : this.fail(name, `must be a whole number from ${least} to ${most}`);
  }

  /** In milliseconds, and 0 if it is absent. Go refuses a null. */
  duration(name: string): number {
    const milliseconds = Object.hasOwn(this.object, name) ? this.parsed(name, parseDurationMs) : 0;
    return milliseconds >= 0 ? milliseconds : this.fail(name, 'must not be negative');
  }

  texts(name: string): string[] {
    const items = this.items(name).map((item) => item ?? '');
    return items.every((item) => typeof item === 'string') ? items : this.fail(name, 'must be a list of strings');
  }

  child(name: string): Fields {
    return new Fields(getOwn(this.object, name), this.pathOf(name), this.warn);
  }

  children(name: string, most = Infinity): Fields[] {
    const items = this.items(name);
    if (items.length > most) this.fail(name, `must have at most ${most} items`);
    return items.map((item, index) => new Fields(item, `${this.pathOf(name)}[${index}]`, this.warn));
  }

  private items(name: string): Json[] {
    const value = getOwn(this.object, name) ?? [];
    return Array.isArray(value) ? value : this.fail(name, 'must be a list');
  }

  private pathOf(name: string): string {
    return this.path ? `${this.path}.${name}` : name;
  }
}

/** No two of `items` may have the same value for `name`. */
export function requireDistinct(items: readonly Fields[], name: string): void {
  const seen = new Set<string>();
  for (const item of items) {
    const value = item.text(name);
    if (value && seen.has(value)) item.fail(name, 'repeats an earlier one');
    seen.add(value);
  }
}

/** The root of an authentication or authorization configuration. */
export function configurationOf(text: string, kind: string, ...fields: string[]): Fields {
  const root = Fields.ofYaml(text);
  root.oneOf(
    'apiVersion',
    ['v1', 'v1beta1', 'v1alpha1'].map((version) => `apiserver.config.k8s.io/${version}`),
  );
  root.oneOf('kind', [kind]);
  return root.only('apiVersion', 'kind', ...fields);
}
