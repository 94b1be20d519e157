import type { ManagedFieldsEntry } from '#catalog/types/meta.v1.ts';
import { messageOf, quote } from '../errors/status-error.ts';
import { isObject, type JsonObject } from '../json/value.ts';
import { compareText } from '../text-order.ts';
import type { FieldSet } from './field-set.ts';
import { UntrackableError } from './path-element.ts';
import { readFieldSet } from './read-field-set.ts';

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
  const fieldsV1 = readFieldSet(entry.fieldsV1);
  return (fieldsV1 === entry.fieldsV1 ? entry : { ...entry, fieldsV1 }) as Entry;
}

export const withFields = (entry: Entry, fieldsV1: FieldSet | undefined): Entry =>
  fieldsV1 === entry.fieldsV1 ? entry : { ...entry, fieldsV1 };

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
