// Which part of the old object a part of the new one takes the place of.
import { stringify } from '../../machinery/json/stringify.ts';
import { getOwn, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import type { Declared } from './from-declared.ts';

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
  return (item) => byKey.get(textOfKey(item, keys));
}
