import { badRequest } from '../errors/status-error.ts';
import { isMap } from '../json/exact-parser.ts';
import { getOwn, type Json, type JsonObject, setOwn } from '../json/value.ts';
import { undecodable } from './errors.ts';

/** RFC 7386, except that objects inside a new list lose their nulls too, as they do in kube-apiserver. */
export function applyMergePatch(target: JsonObject, patch: Json): Json {
  if (patch === null) throw badRequest('Invalid JSON Patch');
  if (!isMap(patch)) throw undecodable(patch, 'value of type map[string]interface {}');
  return merge(target, patch);
}

function merge(target: Json | undefined, patch: Json): Json {
  if (!isMap(target)) return withoutNulls(patch);
  if (!isMap(patch)) return patch;
  const merged = { ...target };
  for (const key in patch) {
    const value = patch[key];
    if (value === null) delete merged[key];
    else if (value !== undefined) setOwn(merged, key, merge(getOwn(target, key), value));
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
