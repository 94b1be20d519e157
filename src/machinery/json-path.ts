// The JSONPath of printer columns: kubectl's dialect. Of a template, the first action counts.

import { sortedKeys } from './json/stringify.ts';
import { getOwn, isObject, type Json } from './json/value.ts';
import { goType } from './patch/go-format.ts';

/** Gives every value that the path leads to. */
export type JsonPath = (root: Json) => Json[];

type Step = (value: Json) => Json[];

const MAX_LENGTH = 4096;
const MAX_RESULTS = 100_000;
const PART =
  /\.\.|\.((?:\\.|[^\\.[\]\s,$@{}])*)|\[\?\(((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^)"'])*)\)\]|\[([^\]]*)\]|[ @$]|(\}[^{]*(?:\{|$))|([\p{L}_][^.[\]\s,$@{}]*)/uy;

/** The path does not fit the object, which then gives no value at all. */
class PathMismatch {}

const misfit = (): never => {
  throw new PathMismatch();
};

const children: Step = (value) =>
  Array.isArray(value) ? value : isObject(value) ? sortedKeys(value).flatMap((key) => field(key)(value)) : [];

const descendants: Step = (value) =>
  typeof value === 'object' && value !== null ? [value, ...children(value).flatMap(descendants)] : [];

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
  return (value) => {
    if (value === null) return [];
    if (!Array.isArray(value)) return misfit();
    const position = (index: string): number => Number(index) + (Number(index) < 0 ? value.length : 0);
    const start = position(from);
    const end = !isRange ? start + 1 : to ? position(to) : value.length;
    if (start === end) return [];
    const step = Number(stride ?? 1);
    if (start < 0 || start > end || end > value.length || step <= 0) return misfit();
    return value.slice(start, end).filter((_, index) => index % step === 0);
  };
}

function operand(text: string): Step | undefined {
  const quoted = /^(["'])(.*)\1$/s.exec(text)?.[2];
  if (quoted !== undefined) return () => [quoted.replace(/\\(.)/g, '$1')];
  if (text === 'true' || text === 'false') return () => [text === 'true'];
  return /^[+-]?[\d.]+$/.test(text) && !Number.isNaN(Number(text)) ? () => [Number(text)] : compileSteps(text);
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
  const typeOf = (value: Json, source: string): string =>
    /^[+-]?\d*\.\d*$/.test(source.trim()) ? 'float64' : goType(value);
  const passes = (item: Json): boolean => {
    const lefts = left(item);
    if (!operator || lefts.length === 0) return lefts.length > 0;
    const rights = right(item);
    const [[a = null], [b]] = [lefts, rights];
    if (b === undefined) return false;
    const isOrdered = typeof a !== 'boolean' || operator === '==' || operator === '!=';
    const isComparable = typeof a !== 'object' && isOrdered && typeOf(a, leftText) === typeOf(b, rightText);
    if (!compare || !isComparable || lefts.length + rights.length > 2) return misfit();
    return compare(a as string | number, b as string | number);
  };
  return (value) => (Array.isArray(value) ? value.filter(passes) : misfit());
}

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
      step = union.every((each) => each !== undefined) ? (value) => union.flatMap((each) => each(value)) : undefined;
    }
    if (!step) return undefined;
    steps.push(step);
  }
  return (root) => {
    let values = [root];
    for (const step of steps) {
      const next: Json[] = [];
      for (const value of values) if (next.length < MAX_RESULTS) for (const each of step(value)) next.push(each);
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
      return find(root);
    } catch (error) {
      if (error instanceof PathMismatch) return [];
      throw error;
    }
  };
}
