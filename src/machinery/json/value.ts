/** A bigint is an integer that a number cannot hold exactly; every other integer is a number. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;

/** A key whose value is `undefined` counts as absent. */
export interface JsonObject {
  [key: string]: Json | undefined;
}

export type Int64 = number | bigint;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Reads a key that a user chose, so that `constructor` and its like are not inherited. */
export function getOwn<T>(object: Readonly<Record<string, T>> | null | undefined, key: string): T | undefined {
  return object != null && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Writes a key that a user chose, so that `__proto__` is a key like any other. */
export function setOwn<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
}

/**
 * `{ ...object, ...fields }`, for what every request runs, and for keys that keelson chose. Where that literal adds a
 * key, Node 20 makes a new hidden class each time, which only a full collection frees.
 */
export const copyWith = <T extends object, F extends object>(object: T, fields: F): Omit<T, keyof F> & F =>
  Object.assign({}, object, fields);

export function isEmptyObject(object: object): boolean {
  for (const _ in object) return false;
  return true;
}

export function narrowInteger(value: bigint): Int64 {
  const narrow = Number(value);
  return Number.isSafeInteger(narrow) ? narrow : value;
}

export function deepCopy<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(deepCopy) as T;
  // Spreading defines own keys, `__proto__` included, and assigning to an own key is safe.
  const copy = { ...value } as Record<string, unknown>;
  for (const key in copy) {
    const item = copy[key];
    if (typeof item === 'object' && item !== null) copy[key] = deepCopy(item);
  }
  return copy as T;
}

/** Whether two lists hold the very same things. */
export function isSameList(left: readonly unknown[], right: readonly unknown[]): boolean {
  if (left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) if (left[index] !== right[index]) return false;
  return true;
}

export function deepEqual(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (Array.isArray(left)) {
    return Array.isArray(right) && left.length === right.length && left.every((item, i) => deepEqual(item, right[i]));
  }
  if (!isObject(left) || !isObject(right)) return false;
  for (const key in left) if (!deepEqual(left[key], getOwn(right, key))) return false;
  for (const key in right) if (right[key] !== undefined && !Object.hasOwn(left, key)) return false;
  return true;
}
