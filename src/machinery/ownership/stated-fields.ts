import { isObject, type Json } from '../json/value.ts';
import { hasEntries } from './compare.ts';
import { type Children, type FieldSet, LEAF, withSelf } from './field-set.ts';
import { itemElement } from './path-element.ts';
import { DEDUCED, type Shape } from './shape.ts';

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
      children[element] = children[element] ? LEAF : withSelf(statedFields(item, list.items));
    }
    return children;
  }
  if (!isObject(value) || !map || map.atomic) return LEAF;
  for (const name in value) {
    const item = value[name];
    if (item === undefined) continue;
    const member = map.fields?.named(name);
    let child = statedFields(item, member?.shape ?? map.others ?? DEDUCED);
    if (!member || (isObject(item) && !hasEntries(item))) child = withSelf(child);
    if (!child) continue;
    children ??= {};
    children[member?.element ?? `f:${name}`] = child;
  }
  return children;
}
