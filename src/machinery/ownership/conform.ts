import { type FieldSet, hasSelf, LEAF, mapChildren } from './field-set.ts';
import { DEDUCED, type Shape } from './shape.ts';

/** A schema may have made a value atomic since the set was recorded. Who owned part of it then owns all of it. */
export function conform(set: FieldSet, shape: Shape): FieldSet {
  const { map, list } = shape;
  if (set === LEAF || (map && !map.fields && map.others === DEDUCED)) return set;
  const container = map ?? list;
  if (!container) return set;
  if (container.atomic) return LEAF;
  const conformChild = (child: FieldSet, element: string): FieldSet => {
    if (child === LEAF) return child;
    const inner = map ? (map.fields?.at(element)?.shape ?? map.others) : list?.items;
    return inner ? conform(child, inner) : child;
  };
  return mapChildren(set, hasSelf(set), conformChild) ?? set;
}
