import { deepEqual, getOwn, isObject, type Json, type JsonObject } from '../json/value.ts';
import { deepEqualInSteps } from '../steps/equal.ts';
import type { Splitter } from '../steps/splitter.ts';
import { STEP_SIZE, type Steps } from '../steps/steps.ts';
import { type Children, type FieldSet, LEAF, nodeOf, withSelf } from './field-set.ts';
import { groupItems, itemElement } from './path-element.ts';
import { DEDUCED, type ListShape, type MapShape, type Shape } from './shape.ts';

export interface Changes {
  /** The paths that were added, or whose value is another. */
  readonly written: FieldSet | undefined;
  readonly removed: FieldSet | undefined;
}

const REWRITTEN: Changes = { written: LEAF, removed: undefined };

export function hasEntries(value: Json | undefined): value is JsonObject {
  if (isObject(value)) for (const key in value) if (value[key] !== undefined) return true;
  return false;
}

export const hasItems = (value: Json | undefined): value is Json[] => Array.isArray(value) && value.length > 0;

/** What changed between two values, or undefined if nothing did. The order of a set or a map list is no change. */
export function compare(before: Json | undefined, after: Json | undefined, shape: Shape): Changes | undefined {
  if (before === after) return undefined;
  if (before === undefined) return { written: allPaths(after ?? null, shape), removed: undefined };
  if (after === undefined) return { written: undefined, removed: allPaths(before, shape) };
  const { map, list } = shape;
  if (map && !map.atomic && (hasEntries(before) || hasEntries(after))) {
    const changes = compareObjects(isObject(before) ? before : {}, isObject(after) ? after : {}, map);
    const changedType = before !== null && after !== null && isObject(before) !== isObject(after);
    return changedType ? { written: withSelf(changes?.written), removed: changes?.removed } : changes;
  }
  if (list && !list.atomic && (hasItems(before) || hasItems(after))) {
    return compareLists(Array.isArray(before) ? before : [], Array.isArray(after) ? after : [], list);
  }
  return deepEqual(before, after) ? undefined : REWRITTEN;
}

export function* compareInSteps(
  before: Json | undefined,
  after: Json | undefined,
  shape: Shape,
  splitter: Splitter,
): Steps<Changes | undefined> {
  if (splitter.isDue()) yield;
  const isLarge =
    splitter.isLarge(before === after ? null : before) || splitter.isLarge(before === after ? null : after);
  if (!isLarge) return compare(before, after, shape);
  const { map, list } = shape;
  const changes = new ChangedChildren();
  const isFilled = (value: Json | undefined): boolean => isObject(value) && splitter.isFilled(value);
  let changedType = false;
  if (map && !map.atomic && (isFilled(before) || isFilled(after))) {
    const [old, next] = [isObject(before) ? before : {}, isObject(after) ? after : {}];
    changedType = before !== null && after !== null && isObject(before) !== isObject(after);
    const added = splitter.keys(next);
    const gone = splitter.keys(old).filter((name) => !Object.hasOwn(next, name));
    for (const name of added.concat(gone)) {
      const member = map.fields?.named(name);
      const inner = member?.shape ?? map.others ?? DEDUCED;
      const found = yield* compareInSteps(getOwn(old, name), getOwn(next, name), inner, splitter);
      if (found) changes.add(member?.element ?? `f:${name}`, found);
    }
  } else if (list && !list.atomic && (hasItems(before) || hasItems(after))) {
    if (yield* deepEqualInSteps(before, after, splitter)) return undefined;
    const oldGroups = yield* groupInSteps(list, Array.isArray(before) ? before : []);
    const newGroups = yield* groupInSteps(list, Array.isArray(after) ? after : []);
    for (const element of [...newGroups.keys(), ...[...oldGroups.keys()].filter((each) => !newGroups.has(each))]) {
      const [old = [], group = []] = [oldGroups.get(element), newGroups.get(element)];
      const found =
        old.length <= 1 && group.length <= 1
          ? yield* compareInSteps(old[0], group[0], list.items, splitter)
          : compareGroups(old, group, list.items);
      if (found) changes.add(element, found);
    }
  } else return compare(before, after, shape);
  if (before === undefined) return { written: nodeOf(true, changes.written), removed: undefined };
  if (after === undefined) return { written: undefined, removed: nodeOf(true, changes.removed) };
  if (changedType) return { written: nodeOf(true, changes.written), removed: changes.removed };
  return changes.written || changes.removed ? changes : undefined;
}

function* groupInSteps(list: ListShape, items: readonly Json[]): Steps<ReturnType<typeof groupItems>> {
  const groups = groupItems(list, []);
  for (let at = 0; at < items.length; at += STEP_SIZE) {
    yield;
    groupItems(list, items.slice(at, at + STEP_SIZE), groups);
  }
  return groups;
}

class ChangedChildren implements Changes {
  written: Children | undefined = undefined;
  removed: Children | undefined = undefined;

  add(element: string, { written, removed }: Changes): this {
    if (written) {
      this.written ??= {};
      this.written[element] = written;
    }
    if (removed) {
      this.removed ??= {};
      this.removed[element] = removed;
    }
    return this;
  }
}

function compareObjects(before: JsonObject, after: JsonObject, map: MapShape): Changes | undefined {
  let changes: ChangedChildren | undefined;
  for (const name in after) {
    const old = getOwn(before, name);
    if (old !== after[name]) changes = compareMember(changes, name, old, after[name], map);
  }
  for (const name in before) {
    if (!Object.hasOwn(after, name)) changes = compareMember(changes, name, before[name], undefined, map);
  }
  return changes;
}

function compareMember(
  changes: ChangedChildren | undefined,
  name: string,
  before: Json | undefined,
  after: Json | undefined,
  map: MapShape,
): ChangedChildren | undefined {
  const member = map.fields?.named(name);
  const found = compare(before, after, member?.shape ?? map.others ?? DEDUCED);
  return found ? (changes ?? new ChangedChildren()).add(member?.element ?? `f:${name}`, found) : changes;
}

function compareLists(before: Json[], after: Json[], list: ListShape): Changes | undefined {
  // Cheaper than naming every item, and most lists do not change.
  if (deepEqual(before, after)) return undefined;
  const oldGroups = groupItems(list, before);
  const newGroups = groupItems(list, after);
  const changes = new ChangedChildren();
  for (const [element, group] of newGroups) {
    const found = compareGroups(oldGroups.get(element) ?? [], group, list.items);
    if (found) changes.add(element, found);
  }
  for (const [element, group] of oldGroups) {
    if (!newGroups.has(element)) changes.add(element, { written: undefined, removed: groupPaths(group, list.items) });
  }
  return changes.written || changes.removed ? changes : undefined;
}

/** Items that share a key are owned together, as one value. */
function compareGroups(before: Json[], after: Json[], shape: Shape): Changes | undefined {
  if (before.length <= 1 && after.length <= 1) return compare(before[0], after[0], shape);
  if (before.length > 1 && after.length > 1) return deepEqual(before, after) ? undefined : REWRITTEN;
  return { written: groupPaths(after, shape), removed: groupPaths(before, shape) };
}

const groupPaths = ([first, second]: Json[], shape: Shape): FieldSet | undefined =>
  first === undefined ? undefined : second === undefined ? allPaths(first, shape) : LEAF;

/** The value's own path and every path in it. */
function allPaths(value: Json, { map, list }: Shape): FieldSet {
  if (typeof value !== 'object' || value === null) return LEAF;
  let children: Children | undefined;
  if (Array.isArray(value)) {
    if (!list || list.atomic) return LEAF;
    for (const item of value) {
      const element = itemElement(list, item);
      children ??= {};
      children[element] = children[element] ? LEAF : allPaths(item, list.items);
    }
  } else if (map && !map.atomic) {
    for (const name in value) {
      const item = value[name];
      if (item === undefined) continue;
      const member = map.fields?.named(name);
      children ??= {};
      children[member?.element ?? `f:${name}`] = allPaths(item, member?.shape ?? map.others ?? DEDUCED);
    }
  }
  return nodeOf(true, children) ?? LEAF;
}
