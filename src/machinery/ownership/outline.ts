// Objects that are made from one template differ in their values and seldom in their fields.
import { getOwn, isObject, type Json, type JsonObject } from '../json/value.ts';
import { DEDUCED, type ListShape, type Shape, shapeUnder } from './shape.ts';

/**
 * All that comparing an object with the empty one of its kind depends on: its keys, what names the items of its lists,
 * and of each other value only its sort and whether the empty one has it too. Like outlines give like field sets.
 */
export type Outline = readonly unknown[];

const [SCALAR, AS_IN_EMPTY, NULL, OBJECT, LIST, END] = Array.from({ length: 6 }, () => Symbol());

export function outlineOf(object: JsonObject, empty: JsonObject, shape: Shape): Outline {
  const outline: unknown[] = [];
  addValue(outline, object, empty, shape);
  return outline;
}

const markOf = (scalar: Json, empty: Json | undefined): unknown =>
  scalar === empty ? AS_IN_EMPTY : scalar === null ? NULL : SCALAR;

function addValue(outline: unknown[], value: Json, empty: Json | undefined, shape: Shape): void {
  if (typeof value !== 'object' || value === null) outline.push(markOf(value, empty));
  else if (Array.isArray(value)) addList(outline, value, shape.list);
  else {
    outline.push(OBJECT);
    for (const name in value) {
      const item = value[name];
      if (item === undefined) continue;
      const inEmpty = isObject(empty) ? getOwn(empty, name) : undefined;
      outline.push(name);
      if (typeof item !== 'object') outline.push(markOf(item, inEmpty));
      else addValue(outline, item, inEmpty, shape.map ? shapeUnder(shape.map, name) : DEDUCED);
    }
    outline.push(END);
  }
}

/** An empty object has no lists. */
function addList(outline: unknown[], items: readonly Json[], list: ListShape | undefined): void {
  outline.push(LIST);
  for (let index = 0; list && !list.atomic && index < items.length; index++) {
    const item = items[index] as Json;
    addValue(outline, item, undefined, list.items);
    if (!isObject(item)) outline.push(item);
    else for (const { name } of list.keys) outline.push(getOwn(item, name));
  }
  outline.push(END);
}
