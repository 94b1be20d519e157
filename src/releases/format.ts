// The files under catalog/<release>/, which tools/catalog/ writes.
import type { Json, JsonObject } from '../machinery/json/value.ts';
import type { ListSchema, MapType, Presence } from '../machinery/schema/schema.ts';
import type { Feature } from './features.ts';

/** A type as Go writes it, with packages named as the catalog's files are: `[]core.v1.Container`. */
export type TypeExpression = string;

export interface FieldFacts {
  name: string;
  /** Unless it is `name` with a capital. */
  goName?: string;
  type: TypeExpression;
  /** Absent for `apiVersion` and `kind`, which protobuf carries in its envelope. */
  number?: number;
  presence: Presence;
  required?: true;
  default?: Json;
  enum?: string[];
  listType?: ListSchema['listType'];
  listMapKeys?: string[];
  mapType?: MapType;
  patchStrategy?: string;
  patchMergeKey?: string;
}

export interface InlineFacts {
  inline: TypeExpression;
  number?: number;
}

export interface StructFacts {
  fields: (FieldFacts | InlineFacts)[];
  mapType?: MapType;
  unions?: Json;
}

/** A name for another type. */
export interface NamedFacts {
  type: TypeExpression;
}

/** packages/<name>.json */
export interface PackageFacts {
  /** What its OpenAPI definitions' names begin with. */
  definitionPrefix: string;
  types: Record<string, StructFacts | NamedFacts>;
}

export interface SubresourceFacts {
  name: string;
  /** What it takes and gives, which may belong to another group. */
  apiVersion: string;
  kind: string;
  verbs: string[];
}

export interface ResourceFacts {
  name: string;
  singularName: string;
  kind: string;
  namespaced: boolean;
  verbs: string[];
  shortNames?: string[];
  categories?: string[];
  /** Absent if its objects are not stored. `prefix` is the part of its etcd keys after `/registry/`. */
  storage?: { prefix: string; apiVersion: string };
  subresources?: SubresourceFacts[];
  /** The warning for every request to a beta version that is deprecated. */
  deprecation?: string;
}

export interface GroupVersionFacts {
  group: string;
  version: string;
  groupPriority: number;
  versionPriority: number;
  resources: ResourceFacts[];
}

/** release.json */
export interface ReleaseFacts {
  /** Such as `1.34.3`. */
  version: string;
  /** Which package declares the kinds of each `apiVersion`, served or not. */
  packages: Record<string, string>;
  /** Those of `packages` that keelson works in and the release does not have. */
  borrowed?: string[];
  /** What is served by default, in the order of discovery. */
  groupVersions: GroupVersionFacts[];
  /** What is off by default, and `--runtime-config` can turn on. */
  betaVersions?: GroupVersionFacts[];
  /** Whether each gate is open by default. */
  features: Record<string, boolean>;
}

/** A default role or binding, or one rule of a role, that is there only while a gate is open. */
export interface GatedFacts {
  gate: Feature;
  resource: string;
  name: string;
  namespace?: string;
  /** Empty where the gate is open by default, since the object is then among the others. */
  object?: JsonObject;
  rule?: JsonObject;
  /** One more of the `nonResourceURLs` of the role's first rule. */
  url?: string;
  /** How many of the role's other rules come before it. By default all. */
  position?: number;
}

/** bootstrap.json: the objects that a server makes at its start, by resource. `gated` holds GatedFacts instead. */
export type BootstrapFacts = Record<string, JsonObject[]>;
