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
import { step, type Versioned, type Versions } from './version.ts';

/**
 * Removes what an applier stated last time and nobody owns now. What nobody owns inside it, such as a default, goes
 * with it. `entries` already holds the applier's new entry.
 */
export function prune(merged: Versioned, last: Entry, entries: readonly Entry[], versions: Versions): JsonObject {
  const whole = step('failed to convert merged object to last applied version', () =>
    versions.convert(merged, last.apiVersion),
  );
  const released = withHolders(last.fieldsV1, whole.shape);
  // Take all of it away, then put back what is still owned.
  const owned = step('failed add back owned items', () => addBack(whole, without(whole, released), entries, versions));
  const survivors = step(
    'failed add back dangling items: failed to convert pruned object to last applied version',
    () => versions.convert(owned, last.apiVersion),
  );
  const dropped = intersection(lostPaths(whole, survivors), released);
  return versions.convert(without(whole, dropped), merged.apiVersion).object;
}

function addBack(merged: Versioned, pruned: Versioned, entries: readonly Entry[], versions: Versions): Versioned {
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
    const lost = lostPaths(whole, convert('pruned', survivors));
    survivors = without(whole, difference(lost, withHolders(unionOfAll(sets), whole.shape)));
  }
  return survivors;
}

const pathsOf = ({ object, shape }: Versioned): FieldSet | undefined => withHolders(statedFields(object, shape), shape);

const lostPaths = (whole: Versioned, part: Versioned): FieldSet | undefined =>
  difference(pathsOf(whole), pathsOf(part));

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

function without(whole: Versioned, paths: FieldSet | undefined): Versioned {
  const rest = paths ? remove(whole.object, paths, whole.shape) : whole.object;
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
  const kept: JsonObject = {};
  for (const name in value) {
    const item = value[name];
    const below = paths[`f:${name}`];
    if (item === undefined || (below && hasSelf(below))) continue;
    setOwn(kept, name, below ? remove(item, below, shapeUnder(map, name)) : item);
  }
  return hasEntries(kept) ? kept : null;
}
