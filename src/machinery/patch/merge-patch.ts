import { badRequest } from '../errors/status-error.ts';
import { isMap } from '../json/exact-parser.ts';
import { getOwn, type Json, type JsonObject, setOwn } from '../json/value.ts';
import type { Splitter } from '../steps/splitter.ts';
import type { Steps } from '../steps/steps.ts';
import { undecodable } from './errors.ts';

/** RFC 7386, except that objects inside a new list lose their nulls too, as they do in kube-apiserver. */
export function applyMergePatchInSteps(target: JsonObject, patch: Json, splitter: Splitter): Steps<Json> {
  if (patch === null) throw badRequest('Invalid JSON Patch');
  if (!isMap(patch)) throw undecodable(patch, 'value of type map[string]interface {}');
  return merge(target, patch, splitter);
}

function* merge(target: Json | undefined, patch: Json, splitter: Splitter): Steps<Json> {
  if (splitter.isDue()) yield;
  const isLarge = splitter.isLarge(patch);
  if (!isMap(target) && !isLarge) return withoutNulls(patch);
  if (!isMap(target) && Array.isArray(patch)) {
    const items: Json[] = [];
    for (const item of patch) items.push(yield* merge(undefined, item, splitter));
    return items;
  }
  if (!isMap(patch)) return patch;
  const merged = !isMap(target) ? {} : splitter.splits ? yield* splitter.copy(target) : { ...target };
  for (const key of splitter.keys(patch)) {
    const value = patch[key];
    if (value === null) delete merged[key];
    else if (value !== undefined)
      setOwn(
        merged,
        key,
        typeof value === 'object' || splitter.splits ? yield* merge(getOwn(merged, key), value, splitter) : value,
      );
  }
  return merged;
}

/** Drops the keys whose value is null, at any depth. A null item of a list stays. */
export function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isMap(value)) return value;
  const kept: JsonObject = {};
  for (const key in value) {
    const item = value[key];
    if (item != null) setOwn(kept, key, withoutNulls(item));
  }
  return kept;
}
