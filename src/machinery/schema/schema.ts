import type { JSONSchemaProps } from '#catalog/types/apiextensions.v1.ts';
import type { Json } from '../json/value.ts';

/**
 * The shape of a value, for built-in and custom kinds alike. Decoding, encoding, patching, field ownership, OpenAPI
 * and CEL all walk it. Built-in schemas form a graph with cycles, and are shared: never change one.
 */
export type Schema = ScalarSchema | ListSchema | MapSchema | StructSchema | AnySchema | EitherSchema;

interface SchemaBase {
  /** The name of its OpenAPI definition, such as `io.k8s.api.core.v1.Pod`, if others refer to it by name. */
  readonly definition?: string;
  /** What Go calls a built-in type, such as `[]v1.Container`. Decoding errors quote it. */
  readonly goType?: string;
  /** The node of a CustomResourceDefinition that this was made from, with its limits, format, default and rules. */
  readonly declared?: JSONSchemaProps;
}

/**
 * As JSON values: `bytes` is base64 text, `time` and `microTime` are RFC 3339 text in UTC, `duration` and `quantity`
 * are canonical text, and an `int64` is a bigint only past 2^53.
 */
export type ScalarKind =
  | 'string'
  | 'boolean'
  | 'int32'
  | 'int64'
  | 'number'
  | 'bytes'
  | 'time'
  | 'microTime'
  | 'duration'
  | 'quantity'
  | 'intOrString';

export interface ScalarSchema extends SchemaBase {
  readonly kind: ScalarKind;
  /** For OpenAPI only: a built-in kind refuses other values in its validation. */
  readonly enum?: readonly string[];
}

export interface ListSchema extends SchemaBase {
  readonly kind: 'list';
  readonly items: Schema;
  /** Absent when the type does not say; then the patch strategy decides, or else the list is atomic. */
  readonly listType?: 'atomic' | 'set' | 'map';
  readonly listMapKeys?: readonly string[];
  /** Protobuf has no list of lists or map of lists, so some lists travel inside a message of their own. */
  readonly wrapped?: boolean;
}

export interface MapSchema extends SchemaBase {
  readonly kind: 'map';
  readonly values: Schema;
  readonly mapType?: MapType;
}

export interface StructSchema extends SchemaBase {
  readonly kind: 'struct';
  /** In the order in which JSON writes them, those of inlined structs included. */
  readonly fields: readonly Field[];
  readonly fieldsByName: ReadonlyMap<string, Field>;
  /** For a built-in struct, the fields that are written even when unset. */
  readonly unomitted?: readonly Field[];
  /** By ascending number. Custom kinds have none. */
  readonly wire: readonly WireField[];
  readonly mapType?: MapType;
  /** `x-kubernetes-unions`, for OpenAPI only. */
  readonly unions?: Json;
  /** Keys that are not fields are kept, and may hold anything. */
  readonly preservesUnknown?: boolean;
  /** It has `apiVersion`, `kind` and `metadata`, whether or not it lists them. */
  readonly embeddedResource?: boolean;
}

/** Any JSON value. */
export interface AnySchema extends SchemaBase {
  readonly kind: 'any';
}

/** A struct, or one other thing in its place. Only CustomResourceDefinition has these. */
export interface EitherSchema extends SchemaBase {
  readonly kind: 'either';
  readonly struct: StructSchema;
  readonly other: ListSchema | ScalarSchema;
  /** The protobuf message that has one field for each. */
  readonly message: StructSchema;
}

export type MapType = 'atomic' | 'granular';

/**
 * What an unset field looks like in a decoded object and in JSON:
 * - `optional`: absent, and any value that is set stays, `0` and `{}` included (a Go pointer, or a custom field);
 * - `nonEmpty`: absent, and so is a value of `""`, `0`, `false`, `[]` or `{}`;
 * - `always`: its zero value, which is `null` for a list, a map, bytes or a time;
 * - `nullable`: `null` (a Go pointer that is always written).
 */
export type Presence = 'optional' | 'nonEmpty' | 'always' | 'nullable';

export interface Field {
  readonly name: string;
  /** In the `fields` of a built-in struct. */
  readonly position?: number;
  /** Unless it is `name` with a capital. A few messages show it. */
  readonly goName?: string;
  readonly schema: Schema;
  readonly presence: Presence;
  /** As OpenAPI states it. A built-in kind checks this in its validation. */
  readonly required?: boolean;
  /** As OpenAPI states it. It completes the key of a list's item; a built-in kind defaults in its own hook. */
  readonly default?: Json;
  /** Overrides that of a struct's own schema. */
  readonly mapType?: MapType;
  /** For strategic merge: `merge`, `retainKeys` or `replace`, or several joined by commas. */
  readonly patchStrategy?: string;
  readonly patchMergeKey?: string;
  /** It is the `apiVersion` or the `kind` that says what the struct itself is. */
  readonly namesType?: boolean;
}

/** A protobuf field: one of the struct's fields, or a message whose own fields JSON shows inline. */
export type WireField =
  | { readonly number: number; readonly field: Field; readonly inlined?: undefined }
  | { readonly number: number; readonly field?: undefined; readonly inlined: StructSchema };
