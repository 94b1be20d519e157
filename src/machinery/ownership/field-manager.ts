import type { ManagedFieldsEntry } from '#catalog/types/meta.v1.ts';
import { NotYet } from '../errors/not-yet.ts';
import { badRequest, messageOf, unclassified } from '../errors/status-error.ts';
import { copyWith, deepCopy, isObject, isSameList, type Json, type JsonObject } from '../json/value.ts';
import type { StructSchema } from '../schema/schema.ts';
import { zeroValue } from '../schema/zero-value.ts';
import { deepEqualInSteps } from '../steps/equal.ts';
import { type Splitter, UNSPLIT } from '../steps/splitter.ts';
import { finish, type Steps } from '../steps/steps.ts';
import { capUpdaters } from './cap-updaters.ts';
import { fits, typeProblems } from './check-types.ts';
import { type Changes, compare, compareInSteps, hasEntries } from './compare.ts';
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
import {
  difference,
  differenceInSteps,
  type FieldSet,
  intersectionInSteps,
  outside,
  setOfPaths,
  union,
  unionInSteps,
} from './field-set.ts';
import { clientAppliedFields, KUBECTL, refreshLastApplied } from './last-applied.ts';
import { mergeInSteps } from './merge.ts';
import { type Outline, outlineOf } from './outline.ts';
import { prune } from './prune.ts';
import { type Shape, Shapes } from './shape.ts';
import { statedFieldsInSteps } from './stated-fields.ts';
import { longStep, type OtherVersion, step, type Versioned, Versions } from './version.ts';

export { isValidManagedFields, managedFieldsProblem } from './entries.ts';
export type { OtherVersion };

export interface FieldManagerOptions {
  apiVersion: string;
  kind: string;
  schema: StructSchema;
  /** For a custom kind, whose schema leaves out the metadata of the resources that are embedded in it. */
  objectMeta?: StructSchema;
  subresource?: string;
  /** Paths that writes here cannot change, and so never own: `[['status']]`, or `[['spec'], ['metadata', 'labels']]`. */
  ignored?: readonly (readonly string[])[];
  /** Whether they are ignored in another apiVersion too. By default they are. */
  isIgnoredIn?(apiVersion: string): boolean | undefined;
  /** A write that cannot be tracked leaves the entries as they were, and does not drop them. */
  keepsUntracked?: boolean;
  /** For entries recorded in another apiVersion of the resource. undefined: it is gone, so its entries are dropped. */
  otherVersion?(apiVersion: string): OtherVersion | undefined;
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

/** One object in any of its versions. */
type InVersion = (apiVersion: string) => Versioned;

/** What a write changes, in any of the versions. */
type ChangesIn = (apiVersion: string) => Steps<Changes>;

/** Keeps `metadata.managedFields` for the writes to one version of a resource, or to one of its subresources. */
export class FieldManager {
  private readonly shape: Shape;
  private readonly versions: Versions;
  private readonly ignored: FieldSet | undefined;
  private readonly empty: JsonObject;
  private lastCreated: { readonly outline: Outline; readonly fields: FieldSet | undefined } | undefined = undefined;

  constructor(private readonly options: FieldManagerOptions) {
    const { apiVersion, kind, schema } = options;
    const shapes = new Shapes(options.objectMeta);
    this.shape = shapes.of(schema);
    this.versions = new Versions(apiVersion, this.shape, shapes, options.otherVersion);
    this.ignored = setOfPaths(options.ignored ?? []);
    this.empty = { ...zeroValue(schema), apiVersion, kind };
  }

  /**
   * The managedFields that `next` should have after an ordinary write. `live` is undefined on create. Both are decoded
   * and defaulted. A write never fails over its bookkeeping.
   */
  *updateInSteps(
    live: JsonObject | undefined,
    next: JsonObject,
    manager: string,
    now: string,
    splitter: Splitter,
  ): Steps<ManagedFieldsEntry[] | undefined> {
    try {
      const entries = this.startingEntries(live, next);
      yield;
      // An object that has lost its entries stays without until someone applies to it.
      if (entries.length === 0 && metadataOf(live).uid) return undefined;
      const after = withManagedFields(next, undefined);
      // A custom object is not of the right types just because it was decoded.
      const mayMisfit = this.options.schema.declared !== undefined;
      if (mayMisfit && !fits(after, this.shape)) return this.untracked(live);
      yield;
      if (!live && entries.length === 0 && !splitter.isLarge(after))
        return writeEntries([this.entry(manager, 'Update', now, this.created(after))]);
      const before = live ? withManagedFields(live, undefined) : this.empty;
      if (mayMisfit && !fits(before, this.shape)) return this.untracked(live);
      return writeEntries(yield* this.recordUpdate(entries, before, after, manager, now, splitter));
    } catch (error) {
      if (error instanceof NotYet) throw error;
      return this.untracked(live);
    }
  }

  private untracked(live: JsonObject | undefined): ManagedFieldsEntry[] | undefined {
    return this.options.keepsUntracked ? (deepCopy(managedFieldsOf(live)) as ManagedFieldsEntry[]) : undefined;
  }

  /** Server-side apply. `applied` is parsed but not decoded, and so is the result, which has its managedFields. */
  *applyInSteps(
    live: JsonObject | undefined,
    applied: JsonObject,
    manager: string,
    force: boolean,
    now: string,
    splitter: Splitter,
  ): Steps<JsonObject> {
    const { apiVersion, kind } = this.options;
    const before = live ? { ...withManagedFields(live, undefined), apiVersion, kind } : this.empty;
    let entries = this.liveEntries(live);
    yield;
    if (applied.apiVersion !== apiVersion || applied.kind !== kind)
      throw badRequest(`invalid object type: ${showKind(applied)}`);
    const liveProblems = live && !fits(before, this.shape) ? typeProblems(before, this.shape, 'allowed') : undefined;
    yield;
    if (live && entries.length === 0) {
      const failure = `failed to create manager for existing fields: failed to convert new object (${showObject(before)})`;
      if (liveProblems) throw unclassified(`${failure} to smd typed: ${liveProblems}`);
      entries = yield* this.recordUpdate([], this.empty, before, 'before-first-apply', now, splitter);
    }
    if (managedFieldsOf(applied)?.every(isObject)) throw badRequest('metadata.managedFields must be nil');
    refuseTypes('patch', applied, typeProblems(applied, this.shape, 'refused'));
    refuseTypes('live', before, liveProblems);
    yield;

    const beforeIn = this.inEachVersion(before);
    const stated = outside(yield* statedFieldsInSteps(applied, this.shape, splitter), this.ignored);
    const own = this.entry(manager, 'Apply', undefined, stated);
    // The time outlasts an entry whose version is gone.
    const lastTime = entries.find((entry) => isSameOwner(entry, own))?.time;
    entries = this.conformed(entries, beforeIn);
    yield;
    const last = entries.find((entry) => isSameOwner(entry, own));
    const others = entries.filter((entry) => entry !== last);
    let after = (yield* mergeInSteps(before, applied, this.shape, splitter)) as JsonObject;
    const released = yield* differenceInSteps(last?.fieldsV1, stated, splitter);
    // Where there are other versions, even pruning nothing can fail or change the object.
    if (last && (released || entries.some((entry) => entry.apiVersion !== apiVersion))) {
      const merged = this.versions.own(after);
      after = yield* longStep('failed to prune fields', prune(merged, last, [...others, own], this.versions, splitter));
    }

    const changesIn = this.changesByVersion(beforeIn, after, splitter);
    if (!force) {
      let contested = yield* narrow(others, (entry) => overwritten(entry, changesIn, splitter));
      if (contested.length > 0 && manager === KUBECTL) {
        const excused = clientAppliedFields(before, this.shape);
        contested = yield* narrow(contested, ({ fieldsV1 }) => differenceInSteps(fieldsV1, excused, splitter));
      }
      if (contested.length > 0) throw yield* conflictError(contested);
    }
    yield;
    const time = (yield* deepEqualInSteps(before, after, splitter)) ? lastTime : now;
    yield;
    const kept = yield* narrow(others, (entry) => untouched(entry, changesIn, splitter));
    kept.push(this.entry(manager, 'Apply', time, yield* differenceInSteps(stated, NEVER_OWNED, splitter)));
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
    const fields = finish(this.recordUpdate([], this.empty, object, '', '', UNSPLIT))[0]?.fieldsV1;
    if (outline.length <= MAX_OUTLINE) this.lastCreated = { outline, fields };
    return fields;
  }

  private *recordUpdate(
    entries: Entry[],
    before: JsonObject,
    after: JsonObject,
    manager: string,
    now: string,
    splitter: Splitter,
  ): Steps<Entry[]> {
    const beforeIn = this.inEachVersion(before);
    const changesIn = this.changesByVersion(beforeIn, after, splitter);
    const { written, removed } = yield* changesIn(this.options.apiVersion);
    const { splits } = splitter;
    const owned = splits ? yield* differenceInSteps(written, NEVER_OWNED, splitter) : difference(written, NEVER_OWNED);
    let own = this.entry(manager, 'Update', now, owned);
    const kept: Entry[] = [];
    for (const entry of this.conformed(entries, beforeIn)) {
      if (own.fieldsV1 && isSameOwner(entry, own)) {
        const still = splits
          ? yield* differenceInSteps(entry.fieldsV1, removed, splitter)
          : difference(entry.fieldsV1, removed);
        own = withFields(own, splits ? yield* unionInSteps(still, own.fieldsV1, splitter) : union(still, own.fieldsV1));
      } else {
        kept.push(withFields(entry, yield* untouched(entry, changesIn, splitter)));
      }
    }
    kept.push(own);
    return capUpdaters(kept);
  }

  /** Fits the entries to today's schemas, and drops those of versions that are gone. */
  private conformed(entries: Entry[], liveIn: InVersion): Entry[] {
    const fitted: Entry[] = [];
    for (const entry of entries) {
      const { apiVersion, fieldsV1 } = entry;
      if (fieldsV1 && !this.versions.isGone(apiVersion))
        fitted.push(withFields(entry, conform(fieldsV1, liveIn(apiVersion).shape)));
    }
    return fitted;
  }

  private inEachVersion(object: JsonObject): InVersion {
    const own = this.versions.own(object);
    let known: Map<string, Versioned> | undefined;
    return (apiVersion) => {
      if (apiVersion === own.apiVersion) return own;
      known ??= new Map();
      const converted = known.get(apiVersion) ?? this.versions.convert(own, apiVersion);
      known.set(apiVersion, converted);
      return converted;
    };
  }

  /** An entry's paths are those of its own version, so the objects are compared in each version that has one. */
  private changesByVersion(beforeIn: InVersion, after: JsonObject, splitter: Splitter): ChangesIn {
    const known = new Map<string, Changes>();
    return (apiVersion) => this.changes(known, beforeIn, after, apiVersion, splitter);
  }

  private *changes(
    known: Map<string, Changes>,
    beforeIn: InVersion,
    after: JsonObject,
    apiVersion: string,
    splitter: Splitter,
  ): Steps<Changes> {
    let changes = known.get(apiVersion);
    if (changes) return changes;
    const { object, shape } = step('failed to convert new object', () =>
      this.versions.convert(this.versions.own(after), apiVersion),
    );
    const before = beforeIn(apiVersion).object;
    const { written, removed } =
      (splitter.splits ? yield* compareInSteps(before, object, shape, splitter) : compare(before, object, shape)) ?? {};
    const { apiVersion: own, isIgnoredIn } = this.options;
    const ignored = apiVersion === own || !isIgnoredIn || isIgnoredIn(apiVersion) ? this.ignored : undefined;
    changes = { written: outside(written, ignored), removed: outside(removed, ignored) };
    known.set(apiVersion, changes);
    return changes;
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
}

function refuseTypes(role: 'patch' | 'live', object: JsonObject, problems: string | undefined): void {
  if (problems) throw unclassified(`failed to create typed ${role} object (${showObject(object)}): ${problems}`);
}

function validEntries(entries: ManagedFieldsEntry[] | undefined): Entry[] | undefined {
  try {
    return readEntries(entries);
  } catch {
    return undefined;
  }
}

/** Gives each entry other fields, and drops those that are left with none. */
function* narrow(entries: Entry[], fieldsOf: (entry: Entry) => Steps<FieldSet | undefined>): Steps<Entry[]> {
  const narrowed: Entry[] = [];
  for (const entry of entries) {
    const fields = yield* fieldsOf(entry);
    if (fields) narrowed.push(withFields(entry, fields));
  }
  return narrowed;
}

function* overwritten(
  { apiVersion, fieldsV1 }: Entry,
  changesIn: ChangesIn,
  splitter: Splitter,
): Steps<FieldSet | undefined> {
  return yield* intersectionInSteps(fieldsV1, (yield* changesIn(apiVersion)).written, splitter);
}

function* untouched(
  { apiVersion, fieldsV1 }: Entry,
  changesIn: ChangesIn,
  splitter: Splitter,
): Steps<FieldSet | undefined> {
  const { written, removed } = yield* changesIn(apiVersion);
  if (!splitter.splits) return difference(difference(fieldsV1, written), removed);
  return yield* differenceInSteps(yield* differenceInSteps(fieldsV1, written, splitter), removed, splitter);
}

export function withManagedFields(object: JsonObject, managedFields: ManagedFieldsEntry[] | undefined): JsonObject {
  const metadata = metadataOf(object);
  return metadata.managedFields === managedFields
    ? object
    : { ...object, metadata: copyWith(metadata, { managedFields }) };
}

const textOf = (value: Json | undefined): string => (typeof value === 'string' ? value : '');

/** As the errors of an apply name an object. */
export function showObject(object: JsonObject): string {
  const { namespace, name } = metadataOf(object);
  return `${textOf(namespace)}/${textOf(name)}; ${showKind(object)}`;
}

export function showKind({ apiVersion, kind }: JsonObject): string {
  const parts = textOf(apiVersion).split('/');
  if (parts.length > 2) return '/, Kind=';
  return `${parts.length === 1 ? '/' : ''}${parts.join('/')}, Kind=${textOf(kind)}`;
}
