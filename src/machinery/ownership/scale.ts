import type { ManagedFieldsEntry } from '#catalog/types/meta.v1.ts';
import { messageOf, unclassified } from '../errors/status-error.ts';
import { type Entry, ownerKey, readEntries, withFields, writeEntries } from './entries.ts';
import { difference, type FieldSet, intersection, setOfPaths } from './field-set.ts';

/** A Scale shows its parent's replicas, and so shares the ownership of that one field with it. */

/**
 * Where the parent keeps its replicas in an apiVersion, such as `['spec', 'replicas']`. `[]` if that version has no
 * scale subresource, and undefined if the version is gone.
 */
export type ReplicasPath = (apiVersion: string) => readonly string[] | undefined;

type Entries = readonly ManagedFieldsEntry[] | undefined;

const SCALE_VERSION = 'autoscaling/v1';
const SCALE_REPLICAS = setOfPaths([['spec', 'replicas']]);

/** The managedFields of the Scale that is about to be written. A Scale that is sent to a client has none. */
export function scaleEntries(parent: Entries, replicasPath: ReplicasPath): ManagedFieldsEntry[] | undefined {
  const owners = read(parent).filter((entry) => intersection(setOf(replicasPath(entry.apiVersion)), entry.fieldsV1));
  return writeEntries(owners.map((entry) => ({ ...entry, apiVersion: SCALE_VERSION, fieldsV1: SCALE_REPLICAS })));
}

/** The parent's managedFields after its Scale was written. `apiVersion` is the parent's version in the request. */
export function parentEntries(
  parent: Entries,
  scale: Entries,
  apiVersion: string,
  replicasPath: ReplicasPath,
): ManagedFieldsEntry[] | undefined {
  const newOwners = new Map(read(scale).map((entry) => [ownerKey(entry), entry]));
  const result = new Map<string, Entry>();
  const times = new Map<string, string | undefined>();
  for (const entry of read(parent)) {
    const key = ownerKey(entry);
    const path = replicasPath(entry.apiVersion);
    times.set(key, entry.time);
    if (!path) continue;
    const replicas = setOf(path);
    const stillOwns = intersection(replicas, entry.fieldsV1) && newOwners.delete(key);
    result.set(key, stillOwns ? entry : withFields(entry, difference(entry.fieldsV1, replicas)));
  }
  const fieldsV1 = setOf(replicasPath(apiVersion));
  for (const [key, entry] of newOwners) {
    // The time is the parent's, so an entry that the Scale brought has none.
    if (intersection(SCALE_REPLICAS, entry.fieldsV1))
      result.set(key, { ...entry, apiVersion, time: times.get(key), fieldsV1 });
  }
  return writeEntries([...result.values()]);
}

const setOf = (path: readonly string[] | undefined): FieldSet | undefined =>
  path?.length ? setOfPaths([path]) : undefined;

function read(entries: Entries): Entry[] {
  try {
    return readEntries(entries);
  } catch (error) {
    throw unclassified(messageOf(error));
  }
}
