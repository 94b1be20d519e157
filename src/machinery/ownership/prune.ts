import { isObject, type Json, type JsonObject, setOwn } from '../json/value.ts';
import type { Splitter } from '../steps/splitter.ts';
import type { Steps } from '../steps/steps.ts';
import type { Entry } from './entries.ts';
import {
  differenceInSteps,
  type FieldSet,
  hasSelf,
  intersectionInSteps,
  LEAF,
  mapChildren,
  mapChildrenInSteps,
  unionOfAll,
  withSelf,
} from './field-set.ts';
import { itemElement } from './path-element.ts';
import { OPAQUE, type Shape, shapeUnder } from './shape.ts';
import { statedFieldsInSteps } from './stated-fields.ts';
import { longStep, step, type Versioned, type Versions } from './version.ts';

/**
 * Removes what an applier stated last time and nobody owns now. What nobody owns inside it, such as a default, goes
 * with it. `entries` already holds the applier's new entry.
 */
export function* prune(
  merged: Versioned,
  last: Entry,
  entries: readonly Entry[],
  versions: Versions,
  splitter: Splitter,
): Steps<JsonObject> {
  const whole = step('failed to convert merged object to last applied version', () =>
    versions.convert(merged, last.apiVersion),
  );
  const released = yield* withHoldersInSteps(last.fieldsV1, whole.shape, splitter);
  // Take all of it away, then put back what is still owned.
  const owned = yield* longStep('failed add back owned items', addBack(whole, released, entries, versions, splitter));
  const survivors = step(
    'failed add back dangling items: failed to convert pruned object to last applied version',
    () => versions.convert(owned, last.apiVersion),
  );
  const dropped = yield* intersectionInSteps(yield* lostPaths(whole, survivors, splitter), released, splitter);
  return versions.convert(yield* without(whole, dropped), merged.apiVersion).object;
}

function* addBack(
  merged: Versioned,
  released: FieldSet | undefined,
  entries: readonly Entry[],
  versions: Versions,
  splitter: Splitter,
): Steps<Versioned> {
  const pruned = yield* without(merged, released);
  // The version that was pruned comes first, since a conversion may need what its owners get back.
  const ownedByVersion = new Map<string, (FieldSet | undefined)[]>([[pruned.apiVersion, []]]);
  for (const { apiVersion, fieldsV1 } of entries) {
    const sets = ownedByVersion.get(apiVersion) ?? [];
    sets.push(fieldsV1);
    ownedByVersion.set(apiVersion, sets);
  }
  let [whole, survivors] = [merged, pruned];
  for (const [apiVersion, sets] of ownedByVersion) {
    if (sets.length === 0) continue;
    const convert = (role: string, object: Versioned): Versioned =>
      step(`failed to convert ${role} object at version ${apiVersion}`, () => versions.convert(object, apiVersion));
    whole = convert('merged', whole);
    const lost = yield* lostPaths(whole, convert('pruned', survivors), splitter);
    const owned = yield* withHoldersInSteps(unionOfAll(sets), whole.shape, splitter);
    survivors = yield* without(whole, yield* differenceInSteps(lost, owned, splitter));
  }
  return survivors;
}

function* pathsOf({ object, shape }: Versioned, splitter: Splitter): Steps<FieldSet | undefined> {
  return yield* withHoldersInSteps(yield* statedFieldsInSteps(object, shape, splitter), shape, splitter);
}

function* lostPaths(whole: Versioned, part: Versioned, splitter: Splitter): Steps<FieldSet | undefined> {
  return yield* differenceInSteps(yield* pathsOf(whole, splitter), yield* pathsOf(part, splitter), splitter);
}

/** Adds the declared fields that lead to the set's paths. */
function withHolders(set: FieldSet | undefined, { map, list }: Shape): FieldSet | undefined {
  if (!set || set === LEAF) return set;
  return mapChildren(set, hasSelf(set), (child, element) => {
    const member = map?.fields?.at(element);
    if (member) return withSelf(withHolders(child, member.shape));
    const inner = element.startsWith('f:') ? map?.others : list?.items;
    return inner ? withHolders(child, inner) : child;
  });
}

function* withHoldersInSteps(
  set: FieldSet | undefined,
  shape: Shape,
  splitter: Splitter,
  addsSelf = false,
): Steps<FieldSet | undefined> {
  if (splitter.isDue()) yield;
  if (!splitter.isLarge(set) || !set) return addsSelf ? withSelf(withHolders(set, shape)) : withHolders(set, shape);
  const { map, list } = shape;
  return yield* mapChildrenInSteps(set, addsSelf || hasSelf(set), splitter, (child, element) => {
    const member = map?.fields?.at(element);
    const inner = member?.shape ?? (element.startsWith('f:') ? map?.others : list?.items);
    return withHoldersInSteps(child, inner ?? OPAQUE, splitter, member !== undefined);
  });
}

function* without(whole: Versioned, paths: FieldSet | undefined): Steps<Versioned> {
  yield;
  const rest = paths ? remove(whole.object, paths, whole.shape) : whole.object;
  yield;
  return { ...whole, object: isObject(rest) ? rest : {} };
}

/** A list or an object that loses everything becomes null. */
function remove(value: Json, paths: FieldSet, { map, list }: Shape): Json {
  if (Array.isArray(value)) {
    if (!list || list.atomic) return null;
    const kept: Json[] = [];
    for (const item of value) {
      const below = paths[itemElement(list, item)];
      if (!below) kept.push(item);
      else if (!hasSelf(below)) kept.push(remove(item, below, list.items));
    }
    return kept.length > 0 ? kept : null;
  }
  if (!isObject(value)) return value;
  if (!map || map.atomic) return null;
  let kept: JsonObject | null = null;
  for (const name in value) {
    const item = value[name];
    const below = paths[`f:${name}`];
    if (item === undefined || (below && hasSelf(below))) continue;
    kept ??= {};
    setOwn(kept, name, below ? remove(item, below, shapeUnder(map, name)) : item);
  }
  return kept;
}
