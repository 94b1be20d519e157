import { deepEqual, getOwn, isObject, type Json } from '../json/value.ts';
import { Splitter } from './splitter.ts';
import type { Steps } from './steps.ts';

export function* deepEqualInSteps(
  left: Json | undefined,
  right: Json | undefined,
  splitter = new Splitter(),
): Steps<boolean> {
  if (splitter.isDue()) yield;
  if (!splitter.isLarge(left === right ? null : left)) return deepEqual(left, right);
  if (Array.isArray(left)) {
    if (!Array.isArray(right) || left.length !== right.length) return false;
    for (const [index, item] of left.entries())
      if (!(yield* deepEqualInSteps(item, right[index], splitter))) return false;
    return true;
  }
  if (!isObject(left) || !isObject(right)) return false;
  for (const key of splitter.keys(left))
    if (!(yield* deepEqualInSteps(left[key], getOwn(right, key), splitter))) return false;
  return splitter.keys(right).every((key) => right[key] === undefined || Object.hasOwn(left, key));
}
