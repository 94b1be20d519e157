import { quote } from '../errors/status-error.ts';
import { getOwn, isObject, type Json, type JsonObject } from '../json/value.ts';
import { goType, goValue, sortedEntries } from '../patch/go-format.ts';
import { itemElement, showElement, UntrackableError } from './path-element.ts';
import { DEDUCED, type ListShape, type MapShape, OPAQUE, type Shape } from './shape.ts';

/** Every problem repeats its path, so without a bound the message could dwarf the request. */
const MAX_REPORT_LENGTH = 1 << 20;

/** Why a value does not have a shape, if it does not. Null has every shape. */
export function typeProblems(value: Json, shape: Shape, duplicates: 'allowed' | 'refused'): string | undefined {
  const checker = new Checker(duplicates === 'allowed');
  checker.check(value, shape);
  const { problems } = checker;
  return problems.length > 1 ? ['errors:', ...problems].join('\n  ') : problems[0];
}

/** `!typeProblems(value, shape, 'allowed')`, for what every write of a custom object asks: it builds nothing. */
export function fits(value: Json, shape: Shape): boolean {
  if (value === null || shape === DEDUCED || shape === OPAQUE) return true;
  const { scalar, list, map } = shape;
  if (typeof value !== 'object') return scalar !== undefined && scalarProblem(value, scalar) === undefined;
  if (Array.isArray(value)) {
    if (!list) return false;
    for (const item of value) if (!fits(item, list.items) || !(list.atomic || canBeNamed(list, item))) return false;
    return true;
  }
  if (!map) return false;
  for (const name in value) {
    const item = value[name];
    if (item === undefined) continue;
    const inner = map.fields?.named(name)?.shape ?? map.others;
    if (!inner || !fits(item, inner)) return false;
  }
  return true;
}

function canBeNamed({ keys }: ListShape, item: Json): boolean {
  if (keys.length === 0) return typeof item !== 'object';
  if (!isObject(item)) return false;
  for (const key of keys) if (key.default !== undefined || getOwn(item, key.name) !== undefined) return true;
  return false;
}

class Checker {
  readonly problems: string[] = [];
  private readonly path: string[] = [];
  private reported = 0;

  constructor(private readonly allowsDuplicates: boolean) {}

  check(value: Json, shape: Shape): void {
    if (value === null || shape === DEDUCED || shape === OPAQUE || this.reported > MAX_REPORT_LENGTH) return;
    const { scalar, list, map } = shape;
    if (list && Array.isArray(value)) this.checkList(value, list);
    else if (map && isObject(value)) this.checkObject(value, map);
    else if (scalar) this.report(scalarProblem(value, scalar));
    else this.report(`expected ${map ? 'map' : 'list'}, got &{${goValue(value)}}`);
  }

  private checkObject(object: JsonObject, map: MapShape): void {
    for (const name in object) {
      const value = object[name];
      if (value === undefined) continue;
      const member = map.fields?.named(name);
      const shape = member?.shape ?? map.others;
      if (shape && typeof value !== 'object' && fits(value, shape)) continue;
      this.path.push(member?.element ?? `f:${name}`);
      if (shape) this.check(value, shape);
      else this.report('field not declared in schema');
      this.path.pop();
      if (!shape) return;
    }
  }

  private checkList(items: Json[], list: ListShape): void {
    const seen = new Set<string>();
    for (const [index, item] of items.entries()) {
      let element: string;
      try {
        element = list.atomic ? `i:${index}` : itemElement(list, item);
      } catch (error) {
        if (!(error instanceof UntrackableError)) throw error;
        this.report(`element ${index}: ${error.message}`);
        return;
      }
      if (!list.atomic && !this.allowsDuplicates && items.length > 1) {
        if (seen.has(element)) this.report(`duplicate entries for key ${showElement(element)}`);
        seen.add(element);
      }
      this.path.push(element);
      this.check(item, list.items);
      this.path.pop();
    }
  }

  private report(problem: string | undefined): void {
    if (problem === undefined || this.reported > MAX_REPORT_LENGTH) return;
    const line = this.path.length > 0 ? `${this.path.map(showElement).join('')}: ${problem}` : problem;
    this.reported += line.length;
    this.problems.push(line);
  }
}

function scalarProblem(value: Json, scalar: NonNullable<Shape['scalar']>): string | undefined {
  const type = typeof value;
  switch (scalar) {
    case 'string':
      return type === 'string' ? undefined : `expected string, got &value.valueUnstructured{Value:${goLiteral(value)}}`;
    case 'numeric':
      return type === 'number' || type === 'bigint'
        ? undefined
        : `expected numeric (int or float), got ${goType(value)}`;
    case 'boolean':
      return type === 'boolean' ? undefined : `expected boolean, got &{${goValue(value)}}`;
    default:
      return type === 'object' ? `expected any scalar, got &{${goValue(value)}}` : undefined;
  }
}

/** As Go's `%#v`. */
function goLiteral(value: Json): string {
  if (value === null) return 'interface {}(nil)';
  if (typeof value !== 'object') return typeof value === 'string' ? quote(value) : String(value);
  const parts = Array.isArray(value)
    ? value.map(goLiteral)
    : sortedEntries(value).map(([key, item]) => `${quote(key)}:${goLiteral(item)}`);
  return `${goType(value)}{${parts.join(', ')}}`;
}
