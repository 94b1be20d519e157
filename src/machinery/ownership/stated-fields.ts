import { isObject, type Json } from '../json/value.ts';
import type { Splitter } from '../steps/splitter.ts';
import type { Steps } from '../steps/steps.ts';
import { hasEntries } from './compare.ts';
import { type Children, type FieldSet, LEAF, nodeOf } from './field-set.ts';
import { itemElement } from './path-element.ts';
import { DEDUCED, type Shape } from './shape.ts';

/** `withSelf` without its copy, for a set that has just been made. */
const withOwnPath = (set: FieldSet | undefined): FieldSet =>
  nodeOf(true, set === LEAF ? undefined : (set as Children | undefined)) ?? LEAF;

/**
 * The paths that a value has an opinion on, which its applier comes to own. A declared field that only holds other
 * fields is not one of them, so appliers of its parts do not meet.
 */
export function statedFields(value: Json, { map, list }: Shape): FieldSet | undefined {
  let children: Children | undefined;
  if (Array.isArray(value) && list && !list.atomic) {
    for (const item of value) {
      const element = itemElement(list, item);
      children ??= {};
      children[element] = children[element] ? LEAF : withOwnPath(statedFields(item, list.items));
    }
    return children;
  }
  if (!isObject(value) || !map || map.atomic) return LEAF;
  for (const name in value) {
    const item = value[name];
    if (item === undefined) continue;
    const member = map.fields?.named(name);
    let child = statedFields(item, member?.shape ?? map.others ?? DEDUCED);
    if (!member || (isObject(item) && !hasEntries(item))) child = withOwnPath(child);
    if (!child) continue;
    children ??= {};
    children[member?.element ?? `f:${name}`] = child;
  }
  return children;
}

export function* statedFieldsInSteps(value: Json, shape: Shape, splitter: Splitter): Steps<FieldSet | undefined> {
  if (splitter.isDue()) yield;
  const { map, list } = shape;
  if (!splitter.isLarge(value)) return statedFields(value, shape);
  let children: Children | undefined;
  if (Array.isArray(value) && list && !list.atomic) {
    for (const item of value) {
      const element = itemElement(list, item);
      const child = yield* statedFieldsInSteps(item, list.items, splitter);
      children ??= {};
      children[element] = children[element] ? LEAF : withOwnPath(child);
    }
    return children;
  }
  if (!isObject(value) || !map || map.atomic) return LEAF;
  for (const name of splitter.keys(value)) {
    const item = value[name];
    if (item === undefined) continue;
    const member = map.fields?.named(name);
    let child = yield* statedFieldsInSteps(item, member?.shape ?? map.others ?? DEDUCED, splitter);
    if (!member || (isObject(item) && !splitter.isFilled(item))) child = withOwnPath(child);
    if (!child) continue;
    children ??= {};
    children[member?.element ?? `f:${name}`] = child;
  }
  return children;
}
