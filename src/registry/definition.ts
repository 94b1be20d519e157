// What is particular to a kind. The verbs do the rest, the same way for all.

import type { DeleteOptions, TableRowCondition } from '#catalog/types/meta.v1.ts';
import type { Context } from '../contracts/context.ts';
import type { Environment } from '../contracts/environment.ts';
import type { User } from '../contracts/user.ts';
import type { Transaction } from '../contracts/views.ts';
import type { Int64, Json, JsonObject } from '../machinery/json/value.ts';
import type { Eventually, KubeObject } from '../machinery/object.ts';
import type { Check } from '../machinery/validation/check.ts';
import type { NameRule } from '../machinery/validation/metadata.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { Feature, Features } from '../releases/features.ts';

export type FieldPath = readonly string[];

/** The request that a hook is called for. */
export interface Call {
  readonly env: Environment;
  readonly user: User;
  /** The version in the URL, which for a kind with two forms may not be that of the object. */
  readonly apiVersion: string;
  readonly namespace: string;
  readonly name: string;
  /** What the request was authorized for: empty when it creates by POST. */
  readonly urlName: string;
  readonly dryRun: boolean;
  readonly context: Context;
  warn(message: string): void;
  /** Adds to the request's audit event, if it has one. */
  annotate?(key: string, value: string): void;
}

export interface Write extends Call {
  /** For a change to an object that exists: the verb that it was authorized with. */
  readonly verb: 'update' | 'patch';
  /** Commits with the object. The hooks run again, on a fresh object, if what it read has changed. */
  readonly transaction: Transaction;
}

/** The rules for one way of writing an object. `old` is absent on create, and must never be changed. */
export interface Rules<T, Old = T | undefined> {
  /** After mutating admission: drops or restores what the client may not set, and fills in what the server chooses. */
  prepare?(object: T, old: Old, write: Write): Eventually<void>;
  /** `check` stands at the object's root. Metadata has been checked already. It may wait for a module to load. */
  validate?(object: T, check: Check, old: Old, write: Write): Eventually<void>;
  /** Once the object is known to be valid. */
  warnings?(object: T, old: Old, write: Write): readonly string[];
  /**
   * Every update has its metadata checked once. Most kinds then check it again, with their own rules for names and
   * finalizers, and clients see those causes twice. This says what is checked again: its changes (the default), the
   * whole of it as on create, both, or nothing.
   */
  recheckMetadata?: 'changes' | 'whole' | 'both' | 'nothing';
  /** kube-apiserver also checks an update of this kind as if it were a create, so clients see those causes twice. */
  repeatsCreateChecks?: boolean;
  /** What such a write cannot change, and so never owns in `managedFields`. */
  ignored?: readonly FieldPath[] | ((features: Features) => readonly FieldPath[]);
}

/** Who gets a Form: a client, validating admission, or a write that is about to patch or replace it. */
export type Purpose = 'client' | 'admission' | 'write';

/** Another shape in which clients read and write an object: an older version, or its Scale. */
export interface Form<Stored, Shown> {
  /** Must not change `stored`. */
  read(stored: Stored, purpose: Purpose, catalog: Catalog): Shown;
  /** `old` is absent on create. */
  write(shown: Shown, old: Stored | undefined, catalog: Catalog): Stored;
  defaults?(shown: Shown, features: Features, catalog: Catalog): void;
  /** By default those of the stored object's kind. */
  columns?: readonly Column<Stored>[];
}

/** A POST that does something, and stores no object of its own. */
export interface Action<Body> {
  defaults?(body: Body, features: Features): void;
  /** The body's uid and creation time are the client's own, where a create would clear them. */
  keepsIdentity?: boolean;
  /** An older `apiVersion` of the body that has the same fields. */
  alsoTakes?: string;
  /** Between the two stages of admission: refuses a bad body, and fills in what the server chooses. */
  prepare?(body: Body, call: Call): void;
  /** Resolves to the answer: an object of the body's kind, or a Status. */
  run(body: Body, call: Call): Eventually<object>;
}

export type Subresource<T> = Rules<T, T> | { form: Form<T, KubeObject> } | { action: Action<KubeObject> };

export interface Column<T> {
  readonly name: string;
  readonly type: 'string' | 'integer' | 'number' | 'boolean' | 'date';
  readonly format?: string;
  readonly description: string;
  /** 1 for a column that only `-o wide` shows. */
  readonly priority?: number;
  /** A server that lacks this feature has no such column. */
  readonly feature?: Feature;
  cell(object: T): Json;
}

export interface Deletion<T> {
  /** A delete that removes the object answers with it, and not with a Status. */
  returnsObject?: boolean;
  /** What becomes of dependents unless the request says. With `unsupported`, the request cannot say. */
  dependents?: 'delete' | 'orphan' | 'unsupported';
  /** Why this object may never be deleted, if that is so. */
  refusal?(object: T): string | undefined;
  /** What the client should hear about a delete with these options. */
  warning?(options: DeleteOptions): string | undefined;
  /** Makes deletion graceful: the seconds that the object has, given those asked for. */
  gracePeriod?(object: T, asked: Int64 | undefined): Int64;
  /** Makes the first delete only mark the object, which this then changes, as a Namespace's phase is. */
  begin?(object: T, options: DeleteOptions): void;
  /** Something besides `metadata.finalizers` keeps the marked object. */
  isHeld?(object: T): boolean;
  /** Adds to the transaction that removes the object. */
  onRemove?(object: T, write: Write): void;
}

/** A version that is not served, has another shape, and is what kube-apiserver writes to etcd as JSON. */
export interface EtcdForm {
  read(stored: JsonObject): JsonObject;
  write(object: JsonObject): JsonObject;
}

export interface Definition<T> extends Rules<T> {
  /** By default a DNS subdomain. */
  name?: NameRule;
  /** In place of `name`, where the rule depends on the object's other fields. */
  nameOf?(object: T): NameRule;
  /** The `apiVersion` in which a new object's metadata is checked only once all else has passed. */
  checksMetadataLastIn?: string;
  /** Finalizers need no domain. */
  anyFinalizer?: boolean;
  createOnUpdate?: boolean;
  /** An update must give a `resourceVersion`. */
  requiresVersion?: boolean;
  /** Changes a decoded object in place. It is called more than once, and must then change nothing. */
  defaults?(object: T, features: Features): void;
  /** The parts whose change raises `metadata.generation`, which then starts at 1. */
  generation?(object: T): unknown;
  /**
   * With a `status` subresource, a create clears the status unless this is set, and an update keeps the old one.
   * A write to `status` keeps everything but the status and the metadata, before its own rules are asked.
   */
  createsWithStatus?: boolean;
  /** Both a create and an update set the status, although there is a subresource for it. */
  writesStatus?: boolean;
  /** A warning for every request to the resource. */
  deprecation?: string;
  subresources?: Readonly<Record<string, Subresource<T>>>;
  deletion?: Deletion<T>;
  /** For how many milliseconds an object lives after each write. */
  timeToLive?(env: Environment): number;
  inEtcd?: EtcdForm;
  /** What field selectors can ask, besides name and namespace. */
  fields?: Readonly<Record<string, (object: T) => string>>;
  /** By default the name and the time of creation. */
  columns?: readonly Column<T>[];
  /** An annotation that stands for a field of kube-apiserver's own type, so that a row's metadata lacks it. */
  rowOmits?: string;
  rowConditions?(object: T): TableRowCondition[] | undefined;
  /** The order of a Table's rows, if not by name. */
  compareRows?(left: T, right: T): number;
  /** For a resource that stores nothing: what a POST does. */
  action?: Action<T>;
  /** For a resource that stores nothing: its objects, made when they are asked for. */
  compute?(env: Environment): T[];
  /** By the name of a feature, what is otherwise where the server lacks it. */
  without?: { readonly [Lacked in Feature]?: Omit<Definition<T>, 'defaults' | 'inEtcd' | 'without'> };
}

export interface ResourceDefinition {
  readonly apiVersion: string;
  readonly resource: string;
  readonly definition: Definition<KubeObject>;
  readonly otherForm?: OtherForm<KubeObject, KubeObject>;
}

export interface OtherForm<Stored, Shown> extends Form<Stored, Shown> {
  /** The resource whose objects these are, and whose rules they follow. */
  of: ResourceDefinition;
  /** Every field that a selector can name here, with its name there. By default they are the same. */
  fieldNames?: Readonly<Record<string, string>>;
}

export function defineResource<T extends KubeObject>(
  apiVersion: string,
  resource: string,
  definition: Definition<T>,
): ResourceDefinition {
  // The registry gives each definition only objects that were decoded against its own kind's schema.
  return { apiVersion, resource, definition: definition as unknown as Definition<KubeObject> };
}

/** A second form of another resource's objects. */
export function defineForm<Stored extends KubeObject, Shown extends KubeObject>(
  apiVersion: string,
  resource: string,
  form: OtherForm<Stored, Shown>,
): ResourceDefinition {
  return {
    apiVersion,
    resource,
    definition: form.of.definition,
    otherForm: form as unknown as OtherForm<KubeObject, KubeObject>,
  };
}

export function definitionFor(definition: Definition<KubeObject>, features: Features): Definition<KubeObject> {
  const lacked = Object.entries(definition.without ?? {}).filter(([feature]) => !features.has(feature as Feature));
  const revised: Definition<KubeObject> = Object.assign({}, definition, ...lacked.map(([, changes]) => changes));
  return { ...revised, columns: revised.columns?.filter(({ feature }) => !feature || features.has(feature)) };
}

export const defineAction = <Body extends KubeObject>(action: Action<Body>): { action: Action<KubeObject> } => ({
  action: action as unknown as Action<KubeObject>,
});

/** The release that a built-in resource's `deprecation` says will lack it. */
export const removedIn = (deprecation: string): string | undefined => /unavailable in v([\d.]+)/.exec(deprecation)?.[1];
