import type { Splitter } from '../steps/splitter.ts';
import { STEP_SIZE, type Steps } from '../steps/steps.ts';

/**
 * A set of paths, kept as the tree that `fieldsV1` shows, so that nothing is converted on the way in or out. A key is
 * a path element. A node is itself in the set if it has no keys, or has the key `.`:
 *
 *     { 'f:spec': { 'f:ports': { 'k:{"port":80}': { '.': {}, 'f:name': {} } } } }
 *
 * holds `.spec.ports[port=80]` and `.spec.ports[port=80].name`. The empty set is `undefined`. Sets are never changed,
 * and an operation that changes nothing returns its first argument.
 */
export type FieldSet = { readonly [element: string]: FieldSet | undefined };

export type Children = Record<string, FieldSet>;

export const SELF = '.';

/** Every node without keys is this very object, since asking a large object whether it is empty is slow. */
export const LEAF: FieldSet = Object.freeze({});

export const hasSelf = (set: FieldSet): boolean => set === LEAF || set[SELF] !== undefined;

/** Takes over `children`. */
export function nodeOf(self: boolean, children: Children | undefined): FieldSet | undefined {
  if (!children) return self ? LEAF : undefined;
  if (self) children[SELF] = LEAF;
  return children;
}

export const withSelf = (set: FieldSet | undefined): FieldSet =>
  !set ? LEAF : hasSelf(set) ? set : { ...set, [SELF]: LEAF };

/** The set with each child transformed, and with or without its own root. */
export function mapChildren(
  set: FieldSet,
  self: boolean,
  transform: (child: FieldSet, element: string) => FieldSet | undefined,
): FieldSet | undefined {
  // Most calls change nothing, so nothing is built until one child does.
  let changed: Map<string, FieldSet | undefined> | undefined;
  for (const element in set) {
    if (element === SELF) continue;
    const child = set[element] as FieldSet;
    const result = transform(child, element);
    if (result === child) continue;
    changed ??= new Map();
    changed.set(element, result);
  }
  if (!changed && self === hasSelf(set)) return set;
  let children: Children | undefined;
  for (const element in set) {
    const child = changed?.has(element) ? changed.get(element) : set[element];
    if (!child || element === SELF) continue;
    children ??= {};
    children[element] = child;
  }
  return nodeOf(self, children);
}

/** `mapChildren` for a set that `splitter` has found large. */
export function* mapChildrenInSteps(
  set: FieldSet,
  self: boolean,
  splitter: Splitter,
  transform: (child: FieldSet, element: string) => Steps<FieldSet | undefined>,
): Steps<FieldSet | undefined> {
  const elements = splitter.keys(set).filter((element) => element !== SELF);
  const results: (FieldSet | undefined)[] = [];
  let isChanged = self !== hasSelf(set);
  for (const element of elements) {
    const child = set[element] as FieldSet;
    const result = yield* transform(child, element);
    isChanged ||= result !== child;
    results.push(result);
  }
  if (!isChanged) return set;
  let children: Children | undefined;
  for (const [index, child] of results.entries()) {
    if ((index + 1) % STEP_SIZE === 0) yield;
    if (!child) continue;
    children ??= {};
    children[elements[index] as string] = child;
  }
  return nodeOf(self, children);
}

export function union(left: FieldSet | undefined, right: FieldSet | undefined): FieldSet | undefined {
  if (!left || !right || left === right) return left ?? right;
  if (right === LEAF) return withSelf(left);
  if (left === LEAF) return withSelf(right);
  let merged: Record<string, FieldSet | undefined> | undefined;
  for (const element in right) {
    const child = union(left[element], right[element]);
    if (child === left[element]) continue;
    merged ??= { ...left };
    merged[element] = child;
  }
  return merged ?? left;
}

export function difference(left: FieldSet | undefined, right: FieldSet | undefined): FieldSet | undefined {
  if (!left || !right) return left;
  if (left === LEAF) return hasSelf(right) ? undefined : left;
  return mapChildren(left, hasSelf(left) && !hasSelf(right), (child, element) => difference(child, right[element]));
}

/** Like `difference`, this costs by the size of `left`. */
export function intersection(left: FieldSet | undefined, right: FieldSet | undefined): FieldSet | undefined {
  if (!left || !right) return undefined;
  return mapChildren(left, hasSelf(left) && hasSelf(right), (child, element) => intersection(child, right[element]));
}

export function* unionInSteps(
  left: FieldSet | undefined,
  right: FieldSet | undefined,
  splitter: Splitter,
): Steps<FieldSet | undefined> {
  if (splitter.isDue()) yield;
  const isLarge = splitter.isLarge(right && left) || splitter.isLarge(left && right);
  if (!isLarge || !left || !right || left === LEAF || right === LEAF) return union(left, right);
  let merged: Record<string, FieldSet | undefined> | undefined;
  for (const element of splitter.keys(right)) {
    const child = yield* unionInSteps(left[element], right[element], splitter);
    if (child === left[element]) continue;
    merged ??= (yield* splitter.copy(left)) as Children;
    merged[element] = child;
  }
  return merged ?? left;
}

export function* differenceInSteps(
  left: FieldSet | undefined,
  right: FieldSet | undefined,
  splitter: Splitter,
): Steps<FieldSet | undefined> {
  if (splitter.isDue()) yield;
  if (!splitter.isLarge(right && left) || !left || !right) return difference(left, right);
  return yield* mapChildrenInSteps(left, hasSelf(left) && !hasSelf(right), splitter, (child, element) =>
    differenceInSteps(child, right[element], splitter),
  );
}

export function* intersectionInSteps(
  left: FieldSet | undefined,
  right: FieldSet | undefined,
  splitter: Splitter,
): Steps<FieldSet | undefined> {
  if (splitter.isDue()) yield;
  if (!splitter.isLarge(right && left) || !left || !right) return intersection(left, right);
  return yield* mapChildrenInSteps(left, hasSelf(left) && hasSelf(right), splitter, (child, element) =>
    intersectionInSteps(child, right[element], splitter),
  );
}

/** Without the paths of `roots` and everything below them. */
export function outside(set: FieldSet | undefined, roots: FieldSet | undefined): FieldSet | undefined {
  if (!set || !roots) return set;
  if (hasSelf(roots)) return undefined;
  return mapChildren(set, hasSelf(set), (child, element) => outside(child, roots[element]));
}

/** The set of these paths of field names. */
export function setOfPaths(paths: readonly (readonly string[])[]): FieldSet | undefined {
  const wrap = (child: FieldSet, name: string): FieldSet => ({ [`f:${name}`]: child });
  return unionOfAll(paths.map((path) => path.reduceRight(wrap, LEAF)));
}

/** Halves the work, since adding many small sets one by one to a large one would copy it each time. */
export function unionOfAll(sets: readonly (FieldSet | undefined)[]): FieldSet | undefined {
  if (sets.length < 2) return sets[0];
  const half = sets.length >> 1;
  return union(unionOfAll(sets.slice(0, half)), unionOfAll(sets.slice(half)));
}
