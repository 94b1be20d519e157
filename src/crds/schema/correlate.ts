// Which part of the old object a part of the new one takes the place of.
import { stringify } from '../../machinery/json/stringify.ts';
import { deepEqual, getOwn, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { asNode, type Declared } from './from-declared.ts';

export const oldUnder = (old: Json | undefined, key: string): Json | undefined =>
  isObject(old) ? getOwn(old, key) : undefined;

/** The fields of an item that identify it in a list of the type `map`. */
export const keyOfItem = (item: Json, keys: readonly string[]): JsonObject =>
  Object.fromEntries(keys.map((key) => [key, oldUnder(item, key)]));

/** Equal for items with the same key. */
export function textOfKey(item: Json, keys: readonly string[]): string {
  let text = '';
  for (const key of keys) {
    const value = oldUnder(item, key);
    text += value === undefined ? ',' : `${stringify(value)},`;
  }
  return text;
}

/** Only the items of a `map` list can be told apart: in any other, an item has no old one. */
export function oldItems(list: Declared, old: Json | undefined): ((item: Json) => Json | undefined) | undefined {
  const keys = list['x-kubernetes-list-map-keys'];
  if (list['x-kubernetes-list-type'] !== 'map' || !keys || !Array.isArray(old)) return undefined;
  const byKey = new Map(old.toReversed().map((item) => [textOfKey(item, keys), item]));
  const hasKey = (item: Json): boolean =>
    keys.every((key) => oldUnder(item, key) !== undefined && typeof oldUnder(item, key) !== 'object');
  return (item) => (hasKey(item) ? byKey.get(textOfKey(item, keys)) : undefined);
}

/** For ratcheting. The order of a `map` list does not count, and a field without a schema always counts as changed. */
export function isUnchanged(node: Declared | undefined, value: Json | undefined, old: Json | undefined): boolean {
  if (!node || old === undefined) return false;
  if (isObject(value)) {
    if (!isObject(old)) return false;
    const keysOf = (object: JsonObject): string[] => Object.keys(object).filter((key) => object[key] !== undefined);
    const keys = keysOf(value);
    const nodeOf = (key: string): Declared | undefined =>
      getOwn(node.properties, key) ?? asNode(node.additionalProperties);
    return (
      keys.length === keysOf(old).length && keys.every((key) => isUnchanged(nodeOf(key), value[key], getOwn(old, key)))
    );
  }
  const oldItem = Array.isArray(value) && oldItems(node, old);
  if (!oldItem) return deepEqual(value, old);
  return (
    value.length === (old as Json[]).length &&
    value.every((item) => isUnchanged(asNode(node.items), item, oldItem(item)))
  );
}
