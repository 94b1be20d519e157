import { quote } from '../errors/status-error.ts';
import { parseJson } from '../json/parse.ts';
import { stringify, stringifyText } from '../json/stringify.ts';
import { getOwn, isObject, type Json, type JsonObject } from '../json/value.ts';
import { sortedEntries } from '../patch/go-format.ts';
import { sortInSteps } from '../steps/sort.ts';
import { STEP_SIZE, type Steps } from '../steps/steps.ts';
import type { ListShape } from './shape.ts';

/**
 * A path element is written as in `fieldsV1`: `f:name` for a field, `k:{"name":"a"}` for an item of a map list,
 * `v:"a"` for an item of a set and `i:0` for an index. Each has one spelling, so equal elements are equal strings.
 */

/** A value that ownership cannot describe. */
export class UntrackableError extends Error {}

/** Unlike in the rest of an object, an exponent has two digits here. */
const spell = (value: Json): string =>
  typeof value === 'number' && !Number.isInteger(value) ? String(value).replace(/e-(\d)$/, 'e-0$1') : stringify(value);

/** The element that names an item of a set or a map list. */
export function itemElement(list: ListShape, item: Json): string {
  if (list.keys.length === 0) {
    if (typeof item !== 'object') return `v:${spell(item)}`;
    if (Array.isArray(item)) throw new UntrackableError('not supported: associative list with lists as elements');
    const what = item ? 'a map type' : 'an explicit null';
    throw new UntrackableError(`associative list without keys has an element that's ${what}`);
  }
  if (!isObject(item)) {
    const what = item === null ? 'a null element' : 'non-map elements';
    throw new UntrackableError(`associative list with keys may not have ${what}`);
  }
  let members = '';
  for (const key of list.keys) {
    const own = getOwn(item, key.name);
    const value = own === undefined ? key.default : own;
    if (value !== undefined) members += `${members && ','}${stringifyText(key.name)}:${spell(value)}`;
  }
  if (members) return `k:{${members}}`;
  throw new UntrackableError(
    `associative list with keys has an element that omits all key fields [${list.declaredKeys.map(quote).join(' ')}] (and doesn't have default values for any key fields)`,
  );
}

/** The items of a set or a map list by their elements. A stored list may hold several under one. */
export function groupItems(
  list: ListShape,
  items: readonly Json[],
  groups = new Map<string, [Json, ...Json[]]>(),
): Map<string, [Json, ...Json[]]> {
  for (const item of items) {
    const element = itemElement(list, item);
    const group = groups.get(element);
    if (group) group.push(item);
    else groups.set(element, [item]);
  }
  return groups;
}

const SIMPLE_VALUE = String.raw`(?:"[ !#-%'-;=?-[\]-~]*"|0|-?[1-9]\d*)`;
const SIMPLE_ELEMENT = new RegExp(
  String.raw`^(?:v:${SIMPLE_VALUE}|k:\{"(\w+)":${SIMPLE_VALUE}(?:,"(\w+)":${SIMPLE_VALUE})?\})$`,
);

/** The one spelling of an element from outside, or undefined for a sort of element that is not known. */
export function canonicalElement(element: string): string | undefined {
  if (element[1] !== ':') throw new UntrackableError(`missing colon: ${element}`);
  const sort = element[0];
  if (sort === 'f') return element;
  if (sort === 'i') {
    if (!/^i:[+-]?\d{1,18}$/.test(element)) throw new UntrackableError(`invalid index: ${element}`);
    return `i:${BigInt(element.slice(2))}`;
  }
  if (sort !== 'k' && sort !== 'v') return undefined;
  const simple = SIMPLE_ELEMENT.exec(element);
  if (simple && (simple[2] === undefined || (simple[1] ?? '') < simple[2])) return element;
  try {
    const value = contentOf(element);
    if (sort === 'v') return `v:${spell(value)}`;
    if (isObject(value))
      return `k:{${sortedEntries(value).map(([name, item]) => `${stringifyText(name)}:${spell(item)}`)}}`;
  } catch {
    // Refused below.
  }
  throw new UntrackableError(`invalid path element: ${element}`);
}

const contentOf = (element: string): Json => parseJson(element.slice(2)).value;

function showValue(value: Json): string {
  if (typeof value === 'string') return quote(value);
  if (Array.isArray(value)) return `[${value.map(showValue).join(',')}]`;
  return isObject(value) ? showMembers(value).join('') : String(value);
}

const showMembers = (object: JsonObject): string[] =>
  sortedEntries(object).map(([name, value]) => `${name}=${showValue(value)}`);

/** As messages show it: `.name`, `[name="a"]`, `[="a"]` or `[0]`. */
export function showElement(element: string): string {
  switch (element[0]) {
    case 'f':
      return `.${element.slice(2)}`;
    case 'k':
      return `[${showMembers(contentOf(element) as JsonObject).join(',')}]`;
    case 'v':
      return `[=${showValue(contentOf(element))}]`;
    default:
      return `[${element.slice(2)}]`;
  }
}

/** Sorts elements as messages list them: by sort, then by content, with numbers in their numeric order. */
export function* sortElements(elements: readonly string[]): Steps<string[]> {
  if (elements.every((element) => element[0] === 'f')) return yield* sortInSteps(elements);
  const partsOf = (element: string): Json[] => {
    if (element[0] === 'f') return [0, element];
    const content = contentOf(element);
    return ['fkvi'.indexOf(element.charAt(0)), ...(isObject(content) ? sortedEntries(content).flat() : [content])];
  };
  const parted: { element: string; parts: Json[] }[] = [];
  for (const element of elements) if (parted.push({ element, parts: partsOf(element) }) % STEP_SIZE === 0) yield;
  return (yield* sortInSteps(parted, (a, b) => compareParts(a.parts, b.parts))).map(({ element }) => element);
}

function compareParts(left: Json[], right: Json[]): number {
  const index = left.findIndex((part, i) => part !== right[i]);
  const [a, b] = [left[index], right[index]];
  if (a === undefined || b === undefined) return left.length - right.length;
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  return `${typeof a}${a}` < `${typeof b}${b}` ? -1 : 1;
}
