import { randomUUID } from 'node:crypto';
import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import type { Context } from '../contracts/context.ts';
import type { View } from '../contracts/views.ts';
import { ByteWriter, withWriter } from '../machinery/codec/byte-writer.ts';
import { writeJson, writeJsonInSteps } from '../machinery/codec/encode-json.ts';
import { encodeAsFieldInSteps } from '../machinery/codec/encode-protobuf.ts';
import { tooLarge } from '../machinery/errors/status-error.ts';
import { parseOwnJson, parseOwnJsonInSteps } from '../machinery/json/parse.ts';
import { skimOwnJson } from '../machinery/json/skim.ts';
import { copyWith, type JsonObject } from '../machinery/json/value.ts';
import { asJson, asObject, type Eventually, type KubeObject } from '../machinery/object.ts';
import type { StructSchema } from '../machinery/schema/schema.ts';
import { type Splitter, UNSPLIT } from '../machinery/steps/splitter.ts';
import { finish, oneStep, type Steps } from '../machinery/steps/steps.ts';
import { now } from '../machinery/time.ts';
import type { Collection } from '../storage/collection.ts';
import type { Entry, Summary } from '../storage/entry.ts';
import { followInSlices } from '../storage/follow-in-slices.ts';
import type { KeyRange } from '../storage/key-range.ts';
import type { Definition } from './definition.ts';
import { Encoded, REVISION_MARK } from './encoded.ts';
import { RecentFieldSets } from './recent-field-sets.ts';
import { fieldAt, joinFields, SharedLabels } from './summaries.ts';

/** etcd's limit, so that what keelson stores can be moved there. */
const MAX_STORED_BYTES = 1.5 * 2 ** 20;
/** Kept free, so that an object can always take what a deletion adds to it, and etcd its key. */
const ROOM_FOR_DELETION = 4 << 10;
/** The tag and the length before a protobuf message of about that size. */
const FIELD_START_BYTES = 4;
const DECODED_PER_GENERATION = 1000;

export const keyOf = (name: string, namespace = ''): string => (namespace ? `${namespace}/${name}` : name);

export function splitKey(key: string): { namespace: string; name: string } {
  const slash = key.indexOf('/');
  return { namespace: key.slice(0, Math.max(slash, 0)), name: key.slice(slash + 1) };
}

/** `0` is the character after `/`. */
export const rangeOf = (namespace = ''): KeyRange =>
  namespace ? { from: `${namespace}/`, to: `${namespace}0` } : { from: '' };

export function giveIdentity({ metadata }: KubeObject): void {
  metadata.uid = randomUUID();
  metadata.creationTimestamp = now();
}

export interface RepositoryOptions {
  collection: Collection;
  apiVersion: string;
  kind: string;
  schema(): StructSchema;
  fields?: Definition<KubeObject>['fields'];
  timeToLive?(): number;
}

/** A collection's entries as objects. They are stored as the JSON that clients get. */
export class Repository<T extends KubeObject = KubeObject> implements View<T> {
  readonly collection: Collection;
  readonly fieldNames: readonly string[];
  /** Whether reading an entry that has not been prefetched can throw a NotYet. */
  readonly readsMayWait: boolean = false;
  /** Settles when a pass that decodes every entry has ended. Another pass does well to wait for its summaries. */
  summarizing: Promise<void> | undefined = undefined;
  /** False where `json` is overridden. */
  protected readonly servesStoredBytes: boolean = true;
  protected readonly labels: SharedLabels = new SharedLabels();
  private readonly fieldGetters: readonly ((object: T) => string)[];
  /** Two generations, so that what is read often stays decoded and the rest is let go. */
  private decoded = new WeakMap<Entry, T>();
  private decodedBefore = new WeakMap<Entry, T>();
  private decodedCount = 0;
  private readonly fieldSets = new RecentFieldSets();
  private builtSchema: StructSchema | undefined;

  constructor(private readonly options: RepositoryOptions) {
    this.collection = options.collection;
    this.fieldNames = Object.keys(options.fields ?? {});
    this.fieldGetters = Object.values(options.fields ?? {});
  }

  get schema(): StructSchema {
    this.builtSchema ??= this.options.schema();
    return this.builtSchema;
  }

  /** The JSON that clients get. */
  json(entry: Entry): Buffer {
    return entry.bytes;
  }

  /** For a large entry. */
  jsonInSteps(entry: Entry): Steps<Buffer> {
    return oneStep(() => this.json(entry));
  }

  jsonAfter(entry: Entry, skipped: number): Uint8Array {
    return this.servesStoredBytes ? entry.bytesAfter(skipped) : this.json(entry).subarray(skipped);
  }

  /** Makes entries readable without waiting, with as few calls to a webhook as it can. */
  prefetch(_entries: readonly Entry[], _context: Context): Promise<void> | undefined {
    return undefined;
  }

  /** A copy of the caller's own. */
  decode(entry: Entry): T {
    return asObject<T>(parseOwnJson(this.json(entry).toString()) as JsonObject);
  }

  *decodeInSteps(entry: Entry): Steps<T> {
    return asObject<T>((yield* parseOwnJsonInSteps((yield* this.jsonInSteps(entry)).toString())) as JsonObject);
  }

  labelsOf(entry: Entry): Summary['labels'] {
    return this.summaryOf(entry).labels;
  }

  /** `name` is one of `fieldNames`. */
  fieldOf(entry: Entry, name: string): string {
    return fieldAt(this.fieldsOf(entry) ?? '', this.fieldNames.indexOf(name));
  }

  /** An object in the version that is stored. */
  toStored(object: T, _context: Context): Eventually<T> {
    return object;
  }

  /** Whether an apply has left something in `object` that kube-apiserver would store, and prune only on reading. */
  isUnpruned(_object: T): boolean {
    return false;
  }

  /** What a read would give if `object` were stored. */
  readBack(object: T, _context: Context): Eventually<T> {
    return object;
  }

  /** The JSON of `object` as it would be read back. */
  toJson(object: T): Buffer {
    return finish(this.write(object, object.metadata, UNSPLIT, (json) => json.toOwnBuffer()));
  }

  /** Throws a 413 if the object is too large to store. */
  encode(object: T, timeToLive?: number): Encoded {
    return finish(this.encodeInSteps(object, UNSPLIT, timeToLive));
  }

  *encodeInSteps(object: T, splitter: Splitter, timeToLive = this.options.timeToLive?.()): Steps<Encoded> {
    const summary = this.summarize(object);
    yield;
    const { metadata } = object;
    if (metadata.managedFields) metadata.managedFields = this.fieldSets.share(metadata.managedFields);
    const marked = copyWith(metadata, { resourceVersion: REVISION_MARK, selfLink: undefined });
    const expiresAt = timeToLive ? Date.now() + timeToLive : 0;
    const encoded = yield* this.write(
      object,
      marked,
      splitter,
      (json) => new Encoded(object, json, this.collection, summary, expiresAt),
    );
    this.fieldSets.remember(metadata.managedFields ?? [], encoded.size);
    const limit = MAX_STORED_BYTES + (metadata.deletionTimestamp ? ROOM_FOR_DELETION : -ROOM_FOR_DELETION);
    if (encoded.size > limit && !(yield* this.fitsAsProtobuf(object, limit))) {
      throw tooLarge(`the object is ${encoded.size} bytes, and the limit for storage is ${limit}`);
    }
    return encoded;
  }

  get(name: string, namespace?: string): T | undefined {
    const entry = this.collection.get(keyOf(name, namespace));
    return entry && this.shared(entry);
  }

  has(name: string, namespace?: string): boolean {
    return this.collection.get(keyOf(name, namespace)) !== undefined;
  }

  list(namespace?: string): T[] {
    const objects: T[] = [];
    if (this.collection.size > 0)
      this.collection.scan(rangeOf(namespace), Infinity, (entry) => objects.push(this.shared(entry)) > 0);
    return objects;
  }

  keys(): string[] {
    const keys: string[] = [];
    this.collection.scan(rangeOf(), Infinity, ({ key }) => keys.push(key) > 0);
    return keys;
  }

  follow(listener: (current: T | undefined, previous: T | undefined) => void): () => void {
    for (const object of this.list()) listener(object, undefined);
    return this.collection.subscribe(({ current, previous }) =>
      listener(current && this.shared(current), previous && this.shared(previous)),
    );
  }

  followKeys(listener: (key: string, exists: boolean) => void): () => void {
    return this.collection.subscribe(({ key, current }) => listener(key, current !== undefined));
  }

  followInSlices(listener: (current: T | undefined, previous: T | undefined) => void): Promise<void> {
    const read = (entry: Entry | undefined): T | undefined => {
      const object = entry && this.skim(entry);
      // Selectors will want it next, and it costs little now.
      if (entry && object) entry.summary ??= this.summarize(object);
      return object;
    };
    const { caughtUp } = followInSlices(this.collection, (current, previous) =>
      listener(read(current), read(previous)),
    );
    this.summarizing = caughtUp.catch(() => {});
    return caughtUp;
  }

  private skim(entry: Entry): T {
    return asObject<T>(skimOwnJson(this.json(entry)) as JsonObject);
  }

  private shared(entry: Entry): T {
    let object = this.decoded.get(entry);
    if (object) return object;
    object = this.decodedBefore.get(entry) ?? this.decode(entry);
    if (++this.decodedCount % DECODED_PER_GENERATION === 0)
      [this.decodedBefore, this.decoded] = [this.decoded, new WeakMap()];
    this.decoded.set(entry, object);
    return object;
  }

  private summaryOf(entry: Entry): Summary {
    entry.summary ??= this.summarize(this.skim(entry));
    return entry.summary;
  }

  /** `take` copies the JSON out of its writer. */
  protected *write<R>(object: T, metadata: ObjectMeta, splitter: Splitter, take: (json: ByteWriter) => R): Steps<R> {
    const value = this.withType(object, metadata);
    if (splitter.isLarge(value)) {
      const out = new ByteWriter();
      yield* writeJsonInSteps(out, this.schema, value, true, splitter);
      return take(out);
    }
    return withWriter((out) => {
      writeJson(out, this.schema, value, true);
      return take(out);
    });
  }

  protected withType(object: T, metadata: ObjectMeta): JsonObject {
    const { apiVersion, kind } = this.options;
    return asJson(copyWith(object, { apiVersion, kind, metadata }));
  }

  protected fieldsOf(entry: Entry): Summary['fields'] {
    return this.summaryOf(entry).fields;
  }

  protected summarize(object: T): Summary {
    return { labels: this.labels.of(object.metadata.labels), fields: this.readFields(object) };
  }

  protected readFields(object: T): Summary['fields'] {
    return this.fieldGetters.length > 0 ? joinFields(this.fieldGetters.map((get) => get(object) ?? '')) : undefined;
  }

  /** etcd holds built-in kinds as protobuf, which is smaller. */
  private *fitsAsProtobuf(object: T, limit: number): Steps<boolean> {
    if (this.schema.wire.length === 0) return false;
    return (yield* encodeAsFieldInSteps(1, this.schema, asJson(object))).length - FIELD_START_BYTES <= limit;
  }
}
