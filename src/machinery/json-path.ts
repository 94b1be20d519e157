// The JSONPath of printer columns: kubectl's dialect, without its templates.

import { sortedKeys } from './json/stringify.ts';
import { getOwn, isObject, type Json } from './json/value.ts';

/** Gives every value that the path leads to. */
export type JsonPath = (root: Json) => Json[];

type Step = (value: Json) => Json[];

const MAX_LENGTH = 4096;
const MAX_RESULTS = 100_000;
const PART =
  /\.\.|\.((?:\\.|[^\\.[\]\s,$@{}])*)|\[\?\(((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^)"'])*)\)\]|\[([^\]]*)\]/y;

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
  if (text === '*') return (value) => (Array.isArray(value) ? value : []);
  const [whole, from, isRange, to, stride] = /^(-?\d*)(:(-?\d*)(?::(\d*))?)?$/.exec(text) ?? [];
  if (whole === undefined) return undefined;
  return (value) => {
    if (!Array.isArray(value)) return [];
    if (isRange)
      return value.slice(Number(from), to ? Number(to) : undefined).filter((_, i) => i % (Number(stride) || 1) === 0);
    const item = value.at(Number(from));
    return item === undefined ? [] : [item];
  };
}

function operand(text: string): Step | undefined {
  if (text.startsWith('@')) return compileSteps(text.slice(1));
  const quoted = /^(["'])(.*)\1$/s.exec(text)?.[2];
  if (quoted !== undefined) return () => [quoted.replace(/\\(.)/g, '$1')];
  if (text === 'true' || text === 'false') return () => [text === 'true'];
  return /^[+-]?[\d.]+$/.test(text) ? () => [Number(text)] : undefined;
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
  if (!left || !right || !compare) return undefined;
  const passes = (item: Json): boolean => {
    const [[a], [b]] = [left(item), right(item)];
    if (!operator || a === undefined) return a !== undefined;
    return typeof a === typeof b && typeof a !== 'object' && compare(a as string | number, b as string | number);
  };
  return (value) => (Array.isArray(value) ? value.filter(passes) : []);
}

function compileSteps(path: string): Step | undefined {
  const parts = new RegExp(PART);
  const steps: Step[] = [];
  while (parts.lastIndex < path.length) {
    const [part, name, condition, index] = parts.exec(path) ?? [];
    if (part === undefined) return undefined;
    let step: Step | undefined;
    if (part === '..') {
      step = descendants;
      // The second dot also begins the name that follows.
      if (path[parts.lastIndex] !== '[') parts.lastIndex--;
    } else if (name !== undefined)
      step = name === '*' ? children : name === '' ? (value) => [value] : field(name.replaceAll('\\', ''));
    else if (condition !== undefined) step = filter(condition);
    else {
      const union = (index ?? '').split(',').map((each) => subscript(each.trim()));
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
export const compileJsonPath = (path: string): JsonPath | undefined =>
  path.length > MAX_LENGTH ? undefined : compileSteps(path);
