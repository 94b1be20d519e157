import { isObject, type Json, type JsonObject } from '../json/value.ts';
import { type Children, type FieldSet, LEAF, mapChildren, nodeOf, SELF, unionOfAll } from './field-set.ts';
import { canonicalElement, UntrackableError } from './path-element.ts';

/** Checks a `fieldsV1` from outside, and gives every element its one spelling. */
export function readFieldSet(fieldsV1: Json | undefined): FieldSet | undefined {
  const set = adopt(fieldsV1) ?? respell(fieldsV1);
  // The object itself is not a path.
  return set === LEAF || set[SELF] ? mapChildren(set, false, (child) => child) : set;
}

/**
 * The quick way, for a tree as a server writes it. Gives undefined for any other. It puts LEAF in the place of each `{}`,
 * which reads the same, since copying a large node takes several times as long as checking it.
 */
function adopt(node: Json | undefined): FieldSet | undefined {
  if (node === LEAF) return LEAF;
  if (!isObject(node)) return undefined;
  let copy: JsonObject | undefined;
  let hasChildren = false;
  for (const element in node) {
    const value = node[element];
    const child = adopt(value);
    if (!child || (element === SELF ? child !== LEAF : canonicalElement(element) !== element)) return undefined;
    hasChildren ||= element !== SELF;
    if (child === value) continue;
    copy ??= Object.isFrozen(node) ? { ...node } : node;
    copy[element] = child;
  }
  return hasChildren ? ((copy ?? node) as FieldSet) : LEAF;
}

function respell(node: Json | undefined): FieldSet {
  if (node == null) return LEAF;
  if (!isObject(node)) throw new UntrackableError('error decoding set: expected an object');
  const spellings = new Map<string, FieldSet[]>();
  for (const [spelling, value] of Object.entries(node)) {
    const element = spelling === SELF || value === undefined ? undefined : canonicalElement(spelling);
    if (element === undefined) continue;
    const sets = spellings.get(element) ?? [];
    sets.push(respell(value));
    spellings.set(element, sets);
  }
  const children: Children = {};
  for (const [element, sets] of spellings) children[element] = unionOfAll(sets) ?? LEAF;
  return nodeOf(node[SELF] !== undefined, spellings.size > 0 ? children : undefined) ?? LEAF;
}
