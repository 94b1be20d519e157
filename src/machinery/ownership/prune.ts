import { isObject, type Json, type JsonObject, setOwn } from '../json/value.ts';
import { hasEntries } from './compare.ts';
import type { Entry } from './entries.ts';
import {
  difference,
  type FieldSet,
  hasSelf,
  intersection,
  LEAF,
  mapChildren,
  unionOfAll,
  withSelf,
} from './field-set.ts';
import { itemElement } from './path-element.ts';
import { type Shape, shapeUnder } from './shape.ts';
import { statedFields } from './stated-fields.ts';
import type { VersionFinder } from './version.ts';

/**
 * Removes what an applier stated last time and nobody owns now. What nobody owns inside it, such as a default, goes
 * with it. `entries` already holds the applier's new entry.
 */
export function prune(merged: JsonObject, last: Entry, entries: readonly Entry[], find: VersionFinder): JsonObject {
  const lastVersion = find(last.apiVersion);
  if (!lastVersion) return merged;
  const { shape } = lastVersion;
  const converted = lastVersion.convert(merged);
  const released = withHolders(last.fieldsV1, shape);

  // Take all of it away, then put back what is still owned, one version at a time.
  let survivors = lastVersion.convertBack(without(converted, released, shape));
  const ownedByVersion = new Map<string, (FieldSet | undefined)[]>([[last.apiVersion, []]]);
  for (const { apiVersion, fieldsV1 } of entries) {
    const sets = ownedByVersion.get(apiVersion) ?? [];
    sets.push(fieldsV1);
    ownedByVersion.set(apiVersion, sets);
  }
  for (const [apiVersion, sets] of ownedByVersion) {
    const version = find(apiVersion);
    if (!version || sets.length === 0) continue;
    const whole = version.convert(merged);
    const lost = lostPaths(whole, version.convert(survivors), version.shape);
    const unowned = difference(lost, withHolders(unionOfAll(sets), version.shape));
    survivors = version.convertBack(without(whole, unowned, version.shape));
  }

  const dropped = intersection(lostPaths(converted, lastVersion.convert(survivors), shape), released);
  return lastVersion.convertBack(without(converted, dropped, shape));
}

const lostPaths = (whole: JsonObject, part: JsonObject, shape: Shape): FieldSet | undefined =>
  difference(withHolders(statedFields(whole, shape), shape), withHolders(statedFields(part, shape), shape));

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

function without(object: JsonObject, paths: FieldSet | undefined, shape: Shape): JsonObject {
  const rest = paths ? remove(object, paths, shape) : object;
  return isObject(rest) ? rest : {};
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
  const kept: JsonObject = {};
  for (const name in value) {
    const item = value[name];
    const below = paths[`f:${name}`];
    if (item === undefined || (below && hasSelf(below))) continue;
    setOwn(kept, name, below ? remove(item, below, shapeUnder(map, name)) : item);
  }
  return hasEntries(kept) ? kept : null;
}
