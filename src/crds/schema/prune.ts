import { decodeInSteps, decodeValue, withoutLiterals } from '../../machinery/codec/decode.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { DecodeError, formatPath, MAX_STRICT_ERRORS, NumberLiteral } from '../../machinery/json/exact-parser.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { deepEqual, isObject, type Json, type JsonObject, setOwn } from '../../machinery/json/value.ts';
import type { Schema, StructSchema } from '../../machinery/schema/schema.ts';
import { type Splitter, UNSPLIT } from '../../machinery/steps/splitter.ts';
import { finish, type Steps } from '../../machinery/steps/steps.ts';
import { type AsSent, noteAsSent } from './as-sent.ts';
import { isResourceField, schemaUnder } from './from-declared.ts';

export interface PruneOptions {
  /** The schema of ObjectMeta, against which the metadata of the object and of those embedded in it is decoded. */
  readonly objectMeta: StructSchema;
  /** Gets a message for each field that is dropped. */
  readonly unknownFields?: string[];
  /** A null where none is allowed is left for validation to refuse, and not dropped. */
  readonly keepsNulls?: boolean;
  /** For what an apply has merged: admission and validation see all of it, and it is pruned when it is stored. */
  readonly keepsAll?: boolean;
}

/** A copy of `value` without what its schema does not declare. Throws a DecodeError for malformed metadata. */
export const prune = (schema: Schema, value: Json, options: PruneOptions): Json =>
  finish(pruneInSteps(schema, value, options, UNSPLIT));

export function* pruneInSteps(schema: Schema, value: Json, options: PruneOptions, splitter: Splitter): Steps<Json> {
  const pruner = new Pruner(options, value);
  const pruned = splitter.splits
    ? yield* pruner.inSteps(schema, value, false, splitter)
    : pruner.value(schema, value, false);
  options.unknownFields?.push(...pruner.unknownInMetadata, ...pruner.unknown.sort());
  if (pruner.sent && isObject(pruned)) noteAsSent(pruned, pruner.sent);
  return pruned;
}

const isResource = (schema: Schema | undefined): boolean =>
  schema?.kind === 'struct' && schema.embeddedResource === true;

class Pruner {
  readonly unknown: string[] = [];
  readonly unknownInMetadata: string[] = [];
  sent: AsSent | undefined = undefined;
  private readonly path: (string | number)[] = [];

  constructor(
    private readonly options: PruneOptions,
    private readonly root: Json,
  ) {}

  /** `isOpen`: an enclosing schema preserves unknown fields, and no declared field has been entered since. */
  value(schema: Schema | undefined, value: Json, isOpen: boolean): Json {
    if (typeof value !== 'object' || value === null) return value;
    if (value instanceof NumberLiteral) {
      this.note('wholeFloats');
      return Number(value.text);
    }
    const keepsUnknown = isOpen || schema?.declared?.['x-kubernetes-preserve-unknown-fields'] === true;
    if (!Array.isArray(value)) return this.object(schema, value, keepsUnknown);
    const items = schema?.kind === 'list' ? schema.items : undefined;
    return value.map((item, index) => this.inside(index, items, item, keepsUnknown));
  }

  *inSteps(schema: Schema | undefined, value: Json, isOpen: boolean, splitter: Splitter): Steps<Json> {
    if (splitter.isDue()) yield;
    if (!splitter.isLarge(value) || value instanceof NumberLiteral) return this.value(schema, value, isOpen);
    const keepsUnknown = isOpen || schema?.declared?.['x-kubernetes-preserve-unknown-fields'] === true;
    if (Array.isArray(value)) {
      const items: Json[] = [];
      for (const item of value) {
        this.path.push(items.length);
        items.push(
          yield* this.inSteps(schema?.kind === 'list' ? schema.items : undefined, item, keepsUnknown, splitter),
        );
        this.path.pop();
      }
      return items;
    }
    const takesAnyKey = schema?.declared?.additionalProperties !== undefined;
    const pruned: JsonObject = {};
    for (const key of splitter.keys(value)) {
      if (splitter.isDue()) yield;
      const [item, inner] = [value[key], schemaUnder(schema, key)];
      const isOwn = isResource(schema) && isResourceField(key);
      if (!splitter.isLarge(item) || !(isOwn ? key === 'metadata' : inner || takesAnyKey || keepsUnknown))
        this.member(schema, pruned, key, item, keepsUnknown);
      else if (isOwn) pruned[key] = yield* this.metadata(item, splitter);
      else {
        this.path.push(key);
        setOwn(pruned, key, yield* this.inSteps(inner, item, !inner && !takesAnyKey, splitter));
        this.path.pop();
      }
    }
    return pruned;
  }

  private inside(step: string | number, schema: Schema | undefined, value: Json, isOpen: boolean): Json {
    if (typeof value !== 'object') return value;
    this.path.push(step);
    const pruned = this.value(schema, value, isOpen);
    this.path.pop();
    return pruned;
  }

  private object(schema: Schema | undefined, object: JsonObject, keepsUnknown: boolean): JsonObject {
    const pruned: JsonObject = {};
    for (const key in object) this.member(schema, pruned, key, object[key], keepsUnknown);
    return pruned;
  }

  private member(
    schema: Schema | undefined,
    pruned: JsonObject,
    key: string,
    value: Json | undefined,
    keepsUnknown: boolean,
  ): void {
    if (value === undefined) return;
    const takesAnyKey = schema?.declared?.additionalProperties !== undefined;
    const inner = schemaUnder(schema, key);
    if (isResource(schema) && isResourceField(key))
      pruned[key] = key === 'metadata' ? finish(this.metadata(value, UNSPLIT)) : this.typeField(key, value);
    else if (value === null && inner && this.dropsNull(inner)) {
      if (this.options.keepsAll) this.keep(pruned, key, value);
    } else if (inner || takesAnyKey || keepsUnknown)
      setOwn(pruned, key, this.inside(key, inner, value, !inner && !takesAnyKey));
    else if (this.options.keepsAll) this.keep(pruned, key, value);
    else if (this.unknown.length < MAX_STRICT_ERRORS)
      this.unknown.push(`unknown field ${quote(formatPath([...this.path, key]))}`);
  }

  private keep(object: JsonObject, key: string, value: Json): void {
    setOwn(object, key, withoutLiterals(value));
    this.note('unpruned', key);
  }

  /** `key` is that of the object which is being read. */
  private note(what: 'wholeFloats' | 'unpruned', key?: string): void {
    this.sent ??= { json: this.root, wholeFloats: new Set(), unpruned: new Set() };
    this.sent[what].add(String(this.path[0] ?? key));
  }

  /** One that has a default stays, for the default to replace. */
  private dropsNull({ declared }: Schema): boolean {
    return !this.options.keepsNulls && !declared?.nullable && declared?.default === undefined;
  }

  private refusal(key: string, value: Json, why: string): DecodeError {
    const path = formatPath([...this.path, key]);
    return new DecodeError(this.path.length > 0 ? `${path}: Invalid value: ${stringify(value)}: ${why}` : why);
  }

  private typeField(key: string, value: Json): Json {
    if (typeof value !== 'string' && this.path.length > 0) throw this.refusal(key, value, 'must be a string');
    return withoutLiterals(value);
  }

  private *metadata(value: Json, splitter: Splitter): Steps<Json> {
    const key = 'metadata';
    const unknown: string[] = [];
    try {
      const metadata = yield* decodeMetadata(this.options.objectMeta, value, unknown, splitter);
      if (this.options.keepsAll && !isAsDecoded(value, metadata, this.path.length === 0)) this.note('unpruned', key);
      // An empty list asks for the entries to be cleared, so it differs from none.
      if (this.path.length === 0 && isObject(value) && Array.isArray(value.managedFields))
        metadata.managedFields ??= [];
      return metadata;
    } catch (error) {
      throw error instanceof DecodeError ? this.refusal(key, value, error.message) : error;
    } finally {
      if (unknown.length > 0 && this.unknownInMetadata.length < MAX_STRICT_ERRORS) {
        const prefix = `unknown field ${quote(`${formatPath([...this.path, key])}.`).slice(0, -1)}`;
        this.unknownInMetadata.push(...unknown.map((each) => prefix + each.slice('unknown field "'.length)));
      }
    }
  }
}

/** Go writes metadata out and reads it again, so there `2.0` is an integer. */
function* decodeMetadata(
  objectMeta: StructSchema,
  value: Json,
  unknown: string[],
  splitter: Splitter,
): Steps<JsonObject> {
  try {
    return splitter.splits
      ? yield* decodeInSteps(objectMeta, value, splitter, unknown)
      : decodeValue(objectMeta, value, unknown);
  } catch {
    unknown.length = 0;
    return yield* decodeInSteps(objectMeta, withoutLiterals(value), splitter, unknown);
  }
}

/** Empty maps and null values are not. At the root, the server sets the two fields that are passed over. */
function isAsDecoded(given: Json, decoded: JsonObject, isRoot: boolean): boolean {
  const own = isRoot && { managedFields: undefined, creationTimestamp: undefined };
  return isObject(given) && deepEqual({ ...given, ...own }, { ...decoded, ...own });
}
