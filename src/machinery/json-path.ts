// The JSONPath of printer columns: kubectl's dialect. Of a template, the first action counts.

import { sortedKeys } from './json/stringify.ts';
import { getOwn, isObject, type Json, type JsonObject } from './json/value.ts';
import { goType } from './patch/go-format.ts';

/** Gives every value that the path leads to. */
export type JsonPath = (root: Json) => Json[];

type Step = (value: Json, budget: Budget) => Json[];

const MAX_LENGTH = 4096;
const FREE_VISITS = 10_000;
const VISITS_PER_VALUE = 10;
const PART =
  /\.\.|\.((?:\\.|[^\\.[\]\s,$@{}])*)|\[\?\(((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^)"'])*)\)\]|\[([^\]]*)\]|[ @$]|(\}[^{]*(?:\{|$))|([\p{L}_][^.[\]\s,$@{}]*)/uy;

/** The path does not fit the object, or costs too much on it, and then gives no value at all. */
class PathMismatch {}

const misfit = (): never => {
  throw new PathMismatch();
};

/** Comparing a long text counts as several visits. */
const weightOf = (value: Json): number => (typeof value === 'string' ? 1 + (value.length >> 8) : 1);

function totalWeight(value: Json): number {
  if (typeof value !== 'object' || value === null) return weightOf(value);
  return Object.values(value).reduce((sum: number, each) => sum + totalWeight(each ?? null), 1);
}

/** Each `..` or union can multiply what a path has found, so its work is limited by the size of the object. */
class Budget {
  private left = FREE_VISITS;
  private isMeasured = false;

  constructor(private readonly root: Json) {}

  spend(visits: number): void {
    this.left -= visits;
    if (this.left >= 0) return;
    if (!this.isMeasured) this.left += VISITS_PER_VALUE * totalWeight(this.root);
    this.isMeasured = true;
    if (this.left < 0) misfit();
  }
}

const children: Step = (value, budget) => {
  const found = Array.isArray(value) ? value : isObject(value) ? valuesByKey(value) : [];
  budget.spend(found.length);
  return found;
};

const valuesByKey = (object: JsonObject): Json[] =>
  sortedKeys(object)
    .map((key) => object[key])
    .filter((each) => each !== undefined);

const descendants: Step = (root, budget) => {
  const found: Json[] = [];
  const visit = (value: Json): void => {
    if (typeof value !== 'object' || value === null) return;
    found.push(value);
    children(value, budget).forEach(visit);
  };
  visit(root);
  return found;
};

const field =
  (name: string): Step =>
  (value) => {
    const found = isObject(value) ? getOwn(value, name) : undefined;
    return found === undefined ? [] : [found];
  };

function subscript(text: string): Step | undefined {
  const name = /^'(.*)'$/.exec(text)?.[1];
  if (name !== undefined) return compileSteps(`.${name}`);
  const [whole, from = '', isRange, to, stride] =
    /^(-?\d+)?(:(-?\d+)?(?::(-?\d+)?)?)?$/.exec(text === '*' ? ':' : text) ?? [];
  if (whole === undefined) return undefined;
  const [first, last, step] = [Number(from), to ? Number(to) : undefined, Number(stride ?? 1)];
  return (value, budget) => {
    if (value === null) return [];
    if (!Array.isArray(value)) return misfit();
    const position = (index: number): number => index + (index < 0 ? value.length : 0);
    const start = position(first);
    const end = !isRange ? start + 1 : position(last ?? value.length);
    if (start === end) return [];
    if (start < 0 || start > end || end > value.length || step <= 0) return misfit();
    budget.spend(end - start);
    return value.slice(start, end).filter((_, index) => index % step === 0);
  };
}

function literalIn(text: string): Json | undefined {
  const quoted = /^(["'])(.*)\1$/s.exec(text)?.[2];
  if (quoted !== undefined) return quoted.replace(/\\(.)/g, '$1');
  if (text === 'true' || text === 'false') return text === 'true';
  return /^[+-]?[\d.]+$/.test(text) && !Number.isNaN(Number(text)) ? Number(text) : undefined;
}

function operand(text: string): Step | undefined {
  const literal = literalIn(text);
  return literal === undefined ? compileSteps(text) : () => [literal];
}

const COMPARISONS = new Map<string, (left: string | number, right: string | number) => boolean>([
  ['==', (left, right) => left === right],
  ['!=', (left, right) => left !== right],
  ['<', (left, right) => left < right],
  ['<=', (left, right) => left <= right],
  ['>', (left, right) => left > right],
  ['>=', (left, right) => left >= right],
]);

function filter(text: string): Step | undefined {
  const [, leftText = text, operator, rightText = 'true'] = /^([^!<>=]+)([!<>=]+)(.+)$/s.exec(text) ?? [];
  const [left, right, compare] = [
    operand(leftText.trim()),
    operand(rightText.trim()),
    COMPARISONS.get(operator ?? '=='),
  ];
  if (!left || !right) return undefined;
  // Go compares no integer with a float, and a literal is a float by its point.
  const [leftType, rightType] = [leftText, rightText].map((source) =>
    /^[+-]?\d*\.\d*$/.test(source.trim()) ? 'float64' : undefined,
  );
  const passes = (item: Json, budget: Budget): boolean => {
    budget.spend(1);
    const lefts = left(item, budget);
    if (!operator || lefts.length === 0) return lefts.length > 0;
    const rights = right(item, budget);
    const [[a = null], [b]] = [lefts, rights];
    if (b === undefined) return false;
    const isOrdered = typeof a !== 'boolean' || operator === '==' || operator === '!=';
    const isComparable = typeof a !== 'object' && isOrdered && (leftType ?? goType(a)) === (rightType ?? goType(b));
    if (!compare || !isComparable || lefts.length + rights.length > 2) return misfit();
    budget.spend(Math.min(weightOf(a), weightOf(b)) - 1);
    return compare(a as string | number, b as string | number);
  };
  return (value, budget) => (Array.isArray(value) ? value.filter((item) => passes(item, budget)) : misfit());
}

const unionOf =
  (steps: readonly Step[]): Step =>
  (value, budget) => {
    budget.spend(steps.length - 1);
    const found: Json[] = [];
    for (const step of steps) for (const each of step(value, budget)) found.push(each);
    return found;
  };

function compileSteps(path: string): Step | undefined {
  const parts = new RegExp(PART);
  const steps: Step[] = [];
  while (parts.lastIndex < path.length) {
    const [part, name, condition, index, actionEnd, word] = parts.exec(path) ?? [];
    if (part === undefined) return undefined;
    if (actionEnd !== undefined) {
      if (!compileSteps(path.slice(parts.lastIndex))) return undefined;
      break;
    }
    let step: Step | undefined;
    if (part === '..') {
      step = descendants;
      // The second dot also begins the name that follows.
      if (/[\p{L}\d_]/u.test(path.charAt(parts.lastIndex))) parts.lastIndex--;
    } else if (name !== undefined) step = name === '*' ? children : field(name.replaceAll('\\', ''));
    else if (condition !== undefined) step = filter(condition);
    else if (word !== undefined) step = misfit;
    else if (index === undefined) continue;
    else {
      const union = index.split(',').map((each) => subscript(each.trim()));
      step = union.every((each) => each !== undefined) ? unionOf(union) : undefined;
    }
    if (!step) return undefined;
    steps.push(step);
  }
  return (root, budget) => {
    let values = [root];
    for (const step of steps) {
      if (values.length === 0) break;
      budget.spend(values.length);
      const next: Json[] = [];
      for (const value of values) for (const each of step(value, budget)) next.push(each);
      values = next;
    }
    return values;
  };
}

/** `undefined` if it is malformed. */
export function compileJsonPath(path: string): JsonPath | undefined {
  const find = path.length > MAX_LENGTH ? undefined : compileSteps(path);
  if (!find) return undefined;
  return (root) => {
    try {
      return find(root, new Budget(root));
    } catch (error) {
      if (error instanceof PathMismatch) return [];
      throw error;
    }
  };
}
