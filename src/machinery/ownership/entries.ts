import type { ManagedFieldsEntry } from '#catalog/types/meta.v1.ts';
import { messageOf, quote } from '../errors/status-error.ts';
import { isObject, type Json, type JsonObject } from '../json/value.ts';
import {
  type Children,
  type FieldSet,
  isLeaf,
  LEAF,
  mapChildren,
  nodeOf,
  SELF,
  union,
  unionOfAll,
} from './field-set.ts';
import { canonicalElement, UntrackableError } from './path-element.ts';

/** An entry of `metadata.managedFields` that has been checked. One that owns nothing has no `fieldsV1`. */
export type Entry = {
  readonly manager?: string;
  readonly operation: 'Apply' | 'Update';
  readonly apiVersion: string;
  readonly time?: string;
  readonly fieldsType: 'FieldsV1';
  readonly fieldsV1: FieldSet | undefined;
  readonly subresource?: string;
};

const MAX_UPDATE_ENTRIES = 10;

export const metadataOf = (object: JsonObject | undefined): JsonObject =>
  isObject(object?.metadata) ? object.metadata : {};

export function managedFieldsOf(object: JsonObject | undefined): ManagedFieldsEntry[] | undefined {
  const { managedFields } = metadataOf(object);
  return Array.isArray(managedFields) ? (managedFields as ManagedFieldsEntry[]) : undefined;
}

/** An applier keeps its entry when it moves to another version; an updater has one entry for each. */
export const isSameOwner = (a: Entry, b: Entry): boolean =>
  a.manager === b.manager &&
  a.operation === b.operation &&
  (a.subresource || '') === (b.subresource || '') &&
  (a.operation === 'Apply' || a.apiVersion === b.apiVersion);

/** Equal for the same owner. Messages list owners in the order of this text. */
export const ownerKey = ({ manager, operation, apiVersion, subresource }: Entry): string =>
  JSON.stringify({
    manager: manager || undefined,
    operation,
    apiVersion: operation === 'Update' ? apiVersion : undefined,
    subresource: subresource || undefined,
  });

/** Checks entries, and throws an UntrackableError if one is invalid. Of two for one owner, the later counts. */
export function readEntries(entries: readonly ManagedFieldsEntry[] | undefined): Entry[] {
  const read = entries?.map(readEntry) ?? [];
  if (read.length < 2 || new Set(read.map((entry) => entry.manager)).size === read.length) return read;
  return [...new Map(read.map((entry) => [ownerKey(entry), entry])).values()];
}

/** Why the entries are invalid, if they are. */
export function managedFieldsProblem(entries: readonly ManagedFieldsEntry[] | undefined): string | undefined {
  try {
    readEntries(entries);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

export const isValidManagedFields = (entries: readonly ManagedFieldsEntry[] | undefined): boolean =>
  managedFieldsProblem(entries) === undefined;

function readEntry(entry: ManagedFieldsEntry, index: number): Entry {
  const { operation, apiVersion, fieldsType } = entry;
  if (operation !== 'Apply' && operation !== 'Update') {
    throw new UntrackableError('operation must be `Apply` or `Update`');
  }
  if (!apiVersion) throw new UntrackableError('apiVersion must not be empty');
  if (fieldsType !== 'FieldsV1') {
    const problem = fieldsType ? `invalid fieldsType ${quote(fieldsType)}` : 'missing fieldsType';
    throw new UntrackableError(`${problem} in managed fields entry ${index}`);
  }
  let fieldsV1: FieldSet | undefined = readNode(entry.fieldsV1);
  if (fieldsV1[SELF] || isLeaf(fieldsV1)) fieldsV1 = mapChildren(fieldsV1, false, (child) => child);
  return (fieldsV1 === entry.fieldsV1 ? entry : { ...entry, fieldsV1 }) as Entry;
}

const readNode = (node: Json | undefined): FieldSet => (isCanonical(node) ? (node as FieldSet) : respell(node));

function isCanonical(node: Json | undefined): boolean {
  if (!isObject(node)) return false;
  let children = 0;
  for (const element in node) {
    if (element === SELF) continue;
    if (canonicalElement(element) !== element || !isCanonical(node[element])) return false;
    children++;
  }
  const self = node[SELF];
  return self === undefined || (children > 0 && isObject(self) && isLeaf(self as FieldSet));
}

function respell(node: Json | undefined): FieldSet {
  if (node == null) return LEAF;
  if (!isObject(node)) throw new UntrackableError('error decoding set: expected an object');
  let children: Children | undefined;
  for (const [spelling, child] of Object.entries(node)) {
    const element = spelling === SELF || child === undefined ? undefined : canonicalElement(spelling);
    if (element === undefined) continue;
    children ??= {};
    children[element] = union(children[element], respell(child)) ?? LEAF;
  }
  return nodeOf(node[SELF] !== undefined, children) ?? LEAF;
}

export const withFields = (entry: Entry, fieldsV1: FieldSet | undefined): Entry =>
  fieldsV1 === entry.fieldsV1 ? entry : { ...entry, fieldsV1 };

export const compareText = (a = '', b = ''): number => (a < b ? -1 : a > b ? 1 : 0);

/** The entries as an object shows them: appliers first, then the oldest first. */
export function writeEntries(entries: readonly Entry[]): ManagedFieldsEntry[] | undefined {
  const owning = entries.filter((entry) => entry.fieldsV1);
  if (owning.length < 2) return owning.length > 0 ? owning : undefined;
  return owning.sort(
    (a, b) =>
      compareText(a.operation, b.operation) ||
      compareText(a.time, b.time) ||
      compareText(a.manager, b.manager) ||
      compareText(a.apiVersion, b.apiVersion) ||
      compareText(a.subresource, b.subresource),
  );
}

/** Folds the oldest updaters into one entry for each version, so that their number stays bounded. */
export function capUpdaters(entries: Entry[]): Entry[] {
  if (entries.length <= MAX_UPDATE_ENTRIES) return entries;
  const kept = new Map(entries.filter((entry) => entry.fieldsV1).map((entry) => [ownerKey(entry), entry]));
  const updaters = [...kept]
    .filter(([, entry]) => entry.operation === 'Update')
    .sort(([keyA, a], [keyB, b]) => compareText(a.time, b.time) || compareText(keyA, keyB));
  const oldestOfVersion = new Map<string, string>();
  const buckets = new Map<string, Entry>();
  const folded = new Map<string, (FieldSet | undefined)[]>();
  let excess = updaters.length - MAX_UPDATE_ENTRIES;
  for (const [key, { apiVersion, time, fieldsV1 }] of updaters) {
    if (excess <= 0) break;
    const oldest = oldestOfVersion.get(apiVersion);
    if (oldest === undefined) {
      oldestOfVersion.set(apiVersion, key);
      continue;
    }
    const bucket: Entry = {
      manager: 'ancient-changes',
      operation: 'Update',
      apiVersion,
      time,
      fieldsType: 'FieldsV1',
      fieldsV1,
    };
    const bucketKey = ownerKey(bucket);
    let sets = folded.get(bucketKey);
    if (!sets) {
      const seed = kept.has(bucketKey) ? bucketKey : oldest;
      sets = [kept.get(seed)?.fieldsV1];
      folded.set(bucketKey, sets);
      kept.delete(seed);
    }
    sets.push(fieldsV1);
    buckets.set(bucketKey, bucket);
    kept.delete(key);
    excess--;
  }
  return [
    ...kept.values(),
    ...[...buckets].map(([key, bucket]) => withFields(bucket, unionOfAll(folded.get(key) ?? []))),
  ];
}
