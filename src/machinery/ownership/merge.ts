import { deepEqual, getOwn, isObject, isSameList, type Json, type JsonObject, setOwn } from '../json/value.ts';
import type { Splitter } from '../steps/splitter.ts';
import type { Steps } from '../steps/steps.ts';
import { hasEntries, hasItems } from './compare.ts';
import { itemElement } from './path-element.ts';
import { type ListShape, type MapShape, type Shape, shapeUnder } from './shape.ts';

/** Lays an applied value over the live one. Whatever this does not change is the live value itself, not a copy. */
export function merge(live: Json | undefined, applied: Json, { map, list }: Shape): Json {
  if (live === undefined) return applied;
  if (map && !map.atomic && hasEntries(live)) {
    if (applied === null) return live;
    if (isObject(applied)) return mergeObjects(live, applied, map);
  } else if (list && !list.atomic && hasItems(live)) {
    if (applied === null) return live;
    if (Array.isArray(applied)) return mergeLists(live, applied, list);
  }
  return deepEqual(live, applied) ? live : applied;
}

export function* mergeInSteps(live: Json | undefined, applied: Json, shape: Shape, splitter: Splitter): Steps<Json> {
  if (splitter.isDue()) yield;
  const { map } = shape;
  const isLarge = splitter.isLarge(live) || splitter.isLarge(live && applied);
  if (!isLarge || !map || map.atomic || !isObject(live) || !isObject(applied) || !splitter.isFilled(live))
    return merge(live, applied, shape);
  let merged: JsonObject | undefined;
  for (const name of splitter.keys(applied)) {
    const [value, old] = [applied[name], getOwn(live, name)];
    const result = value === undefined ? old : yield* mergeInSteps(old, value, shapeUnder(map, name), splitter);
    if (result === old) continue;
    merged ??= yield* splitter.copy(live);
    setOwn(merged, name, result);
  }
  return merged ?? live;
}

function mergeObjects(live: JsonObject, applied: JsonObject, map: MapShape): JsonObject {
  let merged: JsonObject | undefined;
  for (const name in applied) {
    const value = applied[name];
    const old = getOwn(live, name);
    if (value === undefined || value === old) continue;
    const result = merge(old, value, shapeUnder(map, name));
    if (result === old) continue;
    merged ??= { ...live };
    setOwn(merged, name, result);
  }
  return merged ?? live;
}

/** Applied items come in the applier's order. The others stay after the item that they followed, where they can. */
function mergeLists(live: Json[], applied: Json[], list: ListShape): Json[] {
  const liveElements = live.map((item) => itemElement(list, item));
  const liveItems = new Map<string, Json | undefined>();
  liveElements.forEach((element, index) => {
    // Items that share a key give way to the applied one.
    liveItems.set(element, liveItems.has(element) ? undefined : live[index]);
  });
  const positions = new Map<string, number>();
  const shared: number[] = [];
  const results = applied.map((item, position) => {
    const element = itemElement(list, item);
    positions.set(element, position);
    if (liveItems.has(element)) shared.push(position);
    return merge(liveItems.get(element), item, list.items);
  });

  const merged: Json[] = [];
  let placed = 0;
  let sharedPlaced = 0;
  const placeUpTo = (end: number) => {
    for (; placed < Math.min(end, results.length); placed++) merged.push(results[placed] ?? null);
  };
  liveElements.forEach((element, index) => {
    const position = positions.get(element);
    if (position === undefined) merged.push(live[index] ?? null);
    else if (sharedPlaced === shared.length) placeUpTo(placed + 1);
    else if (position === shared[sharedPlaced]) {
      placeUpTo(position + 1);
      sharedPlaced++;
    }
  });
  placeUpTo(results.length);
  return isSameList(merged, live) ? live : merged;
}
