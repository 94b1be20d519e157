import { STEP_SIZE, type Steps } from './steps.ts';

/** A sorted copy. `sort` finds the two sorted halves in what it is given, so joining them takes one pass. */
export function* sortInSteps<T>(items: readonly T[], compare?: (left: T, right: T) => number): Steps<T[]> {
  if (items.length <= STEP_SIZE) return items.toSorted(compare);
  const half = items.length >> 1;
  const left = yield* sortInSteps(items.slice(0, half), compare);
  const right = yield* sortInSteps(items.slice(half), compare);
  yield;
  return left.concat(right).sort(compare);
}
