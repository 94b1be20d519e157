import type { ManagedFieldsEntry } from '#catalog/types/meta.v1.ts';
import { NotYet } from '../errors/not-yet.ts';
import { badRequest, messageOf, unclassified } from '../errors/status-error.ts';
import { copyWith, deepEqual, isObject, isSameList, type Json, type JsonObject } from '../json/value.ts';
import type { StructSchema } from '../schema/schema.ts';
import { zeroValue } from '../schema/zero-value.ts';
import { capUpdaters } from './cap-updaters.ts';
import { typeProblems } from './check-types.ts';
import { type Changes, compare, hasEntries } from './compare.ts';
import { conflictError } from './conflicts.ts';
import { conform } from './conform.ts';
import {
  type Entry,
  isSameOwner,
  managedFieldsOf,
  metadataOf,
  readEntries,
  withFields,
  writeEntries,
} from './entries.ts';
import { difference, type FieldSet, intersection, outside, setOfPaths, union } from './field-set.ts';
import { clientAppliedFields, KUBECTL, refreshLastApplied } from './last-applied.ts';
import { merge } from './merge.ts';
import { type Outline, outlineOf } from './outline.ts';
import { prune } from './prune.ts';
import { type Shape, Shapes } from './shape.ts';
import { statedFields } from './stated-fields.ts';
import type { Version, VersionFinder } from './version.ts';

export { isValidManagedFields, managedFieldsProblem } from './entries.ts';

export interface FieldManagerOptions {
  apiVersion: string;
  kind: string;
  schema: StructSchema;
  subresource?: string;
  /** Paths that writes here cannot change, and so never own: `[['status']]`, or `[['spec'], ['metadata', 'labels']]`. */
  ignored?: readonly (readonly string[])[];
  /** For entries recorded in another apiVersion of the resource. undefined: it is gone, so its entries are dropped. */
  otherVersion?(apiVersion: string): OtherVersion | undefined;
}

export interface OtherVersion {
  schema: StructSchema;
  convert(object: JsonObject): JsonObject;
  convertBack(object: JsonObject): JsonObject;
}

const SERVER_METADATA = [
  'name',
  'namespace',
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'selfLink',
  'clusterName',
  'managedFields',
];

const NEVER_OWNED = setOfPaths([
  ['apiVersion'],
  ['kind'],
  ['metadata'],
  ...SERVER_METADATA.map((name) => ['metadata', name]),
]);

/** The fields of a larger object are not kept for the next. */
const MAX_OUTLINE = 4096;

const NO_CHANGES: Changes = { written: undefined, removed: undefined };

/** Keeps `metadata.managedFields` for the writes to one version of a resource, or to one of its subresources. */
export class FieldManager {
  private readonly shapes = new Shapes();
  private readonly shape: Shape;
  private readonly ownVersion: Version;
  private readonly ignored: FieldSet | undefined;
  private readonly empty: JsonObject;
  private lastCreated: { readonly outline: Outline; readonly fields: FieldSet | undefined } | undefined = undefined;

  constructor(private readonly options: FieldManagerOptions) {
    const { apiVersion, kind, schema } = options;
    this.shape = this.shapes.of(schema);
    this.ownVersion = { shape: this.shape, convert: (object) => object, convertBack: (object) => object };
    this.ignored = setOfPaths(options.ignored ?? []);
    this.empty = { ...zeroValue(schema), apiVersion, kind };
  }

  /**
   * The managedFields that `next` should have after an ordinary write. `live` is undefined on create. Both are decoded
   * and defaulted. A write never fails over its bookkeeping: an object that cannot be tracked has no entries.
   */
  update(
    live: JsonObject | undefined,
    next: JsonObject,
    manager: string,
    now: string,
  ): ManagedFieldsEntry[] | undefined {
    try {
      const entries = this.startingEntries(live, next);
      // An object that has lost its entries stays without until someone applies to it.
      if (entries.length === 0 && metadataOf(live).uid) return undefined;
      const after = withManagedFields(next, undefined);
      if (!live && entries.length === 0) return writeEntries([this.entry(manager, 'Update', now, this.created(after))]);
      const before = live ? withManagedFields(live, undefined) : this.empty;
      return writeEntries(this.recordUpdate(entries, before, after, manager, now));
    } catch (error) {
      if (error instanceof NotYet) throw error;
      return undefined;
    }
  }

  /** Server-side apply. `applied` is parsed but not decoded, and so is the result, which has its managedFields. */
  apply(live: JsonObject | undefined, applied: JsonObject, manager: string, force: boolean, now: string): JsonObject {
    const { apiVersion, kind } = this.options;
    const before = live ? { ...withManagedFields(live, undefined), apiVersion, kind } : this.empty;
    let entries = this.liveEntries(live);
    this.checkApplied(applied);
    if (live) {
      this.checkTypes('live', before);
      if (entries.length === 0) entries = this.recordUpdate([], this.empty, before, 'before-first-apply', now);
    }
    entries = this.conformed(entries);

    const stated = this.ownable(statedFields(applied, this.shape));
    const own = this.entry(manager, 'Apply', undefined, stated);
    const last = entries.find((entry) => isSameOwner(entry, own));
    const others = entries.filter((entry) => entry !== last);
    let after = merge(before, applied, this.shape) as JsonObject;
    if (last && (last.apiVersion !== apiVersion || difference(last.fieldsV1, stated))) {
      after = prune(after, last, [...others, own], this.findVersion);
    }

    const changesIn = this.changesByVersion(before, after);
    if (!force) {
      let contested = narrow(others, ({ fieldsV1, apiVersion }) =>
        intersection(fieldsV1, changesIn(apiVersion).written),
      );
      if (contested.length > 0 && manager === KUBECTL) {
        const excused = clientAppliedFields(before, this.shape);
        contested = narrow(contested, ({ fieldsV1 }) => difference(fieldsV1, excused));
      }
      if (contested.length > 0) throw conflictError(contested);
    }
    const time = deepEqual(before, after) ? last?.time : now;
    const kept = narrow(others, (entry) => untouched(entry.fieldsV1, changesIn(entry.apiVersion)));
    kept.push(this.entry(manager, 'Apply', time, difference(stated, NEVER_OWNED)));
    return withManagedFields(manager === KUBECTL ? refreshLastApplied(after, applied) : after, writeEntries(kept));
  }

  /** A client may rewrite the entries, or clear them with `[]` or `[{}]`, but not through a subresource. */
  private startingEntries(live: JsonObject | undefined, next: JsonObject): Entry[] {
    const sent = this.options.subresource ? undefined : managedFieldsOf(next);
    if (sent && sent.length <= 1 && !hasEntries(sent[0])) return [];
    return (sent && validEntries(sent)) ?? validEntries(managedFieldsOf(live)) ?? [];
  }

  private liveEntries(live: JsonObject | undefined): Entry[] {
    try {
      return readEntries(managedFieldsOf(live));
    } catch (error) {
      throw unclassified(`failed to decode managed fields: ${messageOf(error)}`);
    }
  }

  /** The fields of an object that is new. */
  private created(object: JsonObject): FieldSet | undefined {
    const outline = outlineOf(object, this.empty, this.shape);
    if (this.lastCreated && isSameList(outline, this.lastCreated.outline)) return this.lastCreated.fields;
    const fields = this.recordUpdate([], this.empty, object, '', '')[0]?.fieldsV1;
    if (outline.length <= MAX_OUTLINE) this.lastCreated = { outline, fields };
    return fields;
  }

  private recordUpdate(entries: Entry[], before: JsonObject, after: JsonObject, manager: string, now: string): Entry[] {
    const changesIn = this.changesByVersion(before, after);
    const { written, removed } = changesIn(this.options.apiVersion);
    let own = this.entry(manager, 'Update', now, difference(written, NEVER_OWNED));
    const kept: Entry[] = [];
    for (const entry of this.conformed(entries)) {
      if (own.fieldsV1 && isSameOwner(entry, own)) {
        own = withFields(own, union(difference(entry.fieldsV1, removed), own.fieldsV1));
      } else {
        kept.push(withFields(entry, untouched(entry.fieldsV1, changesIn(entry.apiVersion))));
      }
    }
    kept.push(own);
    return capUpdaters(kept);
  }

  /** Fits the entries to today's schemas, and drops those of versions that are gone. */
  private conformed(entries: Entry[]): Entry[] {
    return narrow(entries, ({ apiVersion, fieldsV1 }) => {
      const version = this.findVersion(apiVersion);
      return version && fieldsV1 && conform(fieldsV1, version.shape);
    });
  }

  /** An entry's paths are those of its own version, so the objects are compared in each version that has one. */
  private changesByVersion(before: JsonObject, after: JsonObject): (apiVersion: string) => Changes {
    const known = new Map<string, Changes>();
    return (apiVersion) => {
      let changes = known.get(apiVersion);
      if (!changes) {
        const version = this.findVersion(apiVersion);
        const found = version && compare(version.convert(before), version.convert(after), version.shape);
        changes = found ? { written: this.ownable(found.written), removed: this.ownable(found.removed) } : NO_CHANGES;
        known.set(apiVersion, changes);
      }
      return changes;
    };
  }

  private readonly findVersion: VersionFinder = (apiVersion) => {
    if (apiVersion === this.options.apiVersion) return this.ownVersion;
    const other = this.options.otherVersion?.(apiVersion);
    return (
      other && {
        shape: this.shapes.of(other.schema),
        convert: (object) => other.convert(object),
        convertBack: (object) => other.convertBack(object),
      }
    );
  };

  private ownable(set: FieldSet | undefined): FieldSet | undefined {
    return outside(set, this.ignored);
  }

  private entry(
    manager: string,
    operation: Entry['operation'],
    time: string | undefined,
    fieldsV1: FieldSet | undefined,
  ): Entry {
    const { apiVersion, subresource } = this.options;
    return {
      manager: manager || 'unknown',
      operation,
      apiVersion,
      time,
      fieldsType: 'FieldsV1',
      fieldsV1,
      subresource: subresource || undefined,
    };
  }

  private checkApplied(applied: JsonObject): void {
    if (applied.apiVersion !== this.options.apiVersion || applied.kind !== this.options.kind) {
      throw badRequest(`invalid object type: ${showKind(applied)}`);
    }
    if (managedFieldsOf(applied)?.every(isObject)) throw badRequest('metadata.managedFields must be nil');
    this.checkTypes('patch', applied);
  }

  private checkTypes(role: 'patch' | 'live', object: JsonObject): void {
    const problems = typeProblems(object, this.shape, role === 'live' ? 'allowed' : 'refused');
    if (problems === undefined) return;
    const { namespace, name } = metadataOf(object);
    const subject = `${textOf(namespace)}/${textOf(name)}; ${showKind(object)}`;
    throw unclassified(`failed to create typed ${role} object (${subject}): ${problems}`);
  }
}

function validEntries(entries: ManagedFieldsEntry[] | undefined): Entry[] | undefined {
  try {
    return readEntries(entries);
  } catch {
    return undefined;
  }
}

/** Gives each entry other fields, and drops those that are left with none. */
const narrow = (entries: Entry[], fieldsOf: (entry: Entry) => FieldSet | undefined): Entry[] =>
  entries.map((entry) => withFields(entry, fieldsOf(entry))).filter((entry) => entry.fieldsV1);

const untouched = (set: FieldSet | undefined, { written, removed }: Changes): FieldSet | undefined =>
  difference(difference(set, written), removed);

function withManagedFields(object: JsonObject, managedFields: ManagedFieldsEntry[] | undefined): JsonObject {
  const metadata = metadataOf(object);
  return metadata.managedFields === managedFields
    ? object
    : { ...object, metadata: copyWith(metadata, { managedFields }) };
}

const textOf = (value: Json | undefined): string => (typeof value === 'string' ? value : '');

function showKind({ apiVersion, kind }: JsonObject): string {
  const parts = textOf(apiVersion).split('/');
  if (parts.length > 2) return '/, Kind=';
  return `${parts.length === 1 ? '/' : ''}${parts.join('/')}, Kind=${textOf(kind)}`;
}
