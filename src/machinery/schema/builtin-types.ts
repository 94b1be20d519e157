import type { AnySchema, ScalarSchema } from './schema.ts';

const META = 'io.k8s.apimachinery.pkg.apis.meta.v1';

/** The types that are not read from their declarations: Go's own, and those with encodings of their own. */
export const BUILTIN_TYPES: ReadonlyMap<string, ScalarSchema | AnySchema> = new Map<string, ScalarSchema | AnySchema>([
  ['string', { kind: 'string', goType: 'string' }],
  ['bool', { kind: 'boolean', goType: 'bool' }],
  ['int32', { kind: 'int32', goType: 'int32' }],
  ['int64', { kind: 'int64', goType: 'int64' }],
  ['float64', { kind: 'number', goType: 'float64' }],
  ['[]byte', { kind: 'bytes', goType: '[]uint8' }],
  ['types.UID', { kind: 'string', goType: 'types.UID' }],
  ['types.NodeName', { kind: 'string', goType: 'types.NodeName' }],
  ['meta.v1.Time', { kind: 'time', goType: 'string', definition: `${META}.Time` }],
  ['meta.v1.MicroTime', { kind: 'microTime', goType: 'string', definition: `${META}.MicroTime` }],
  ['meta.v1.Duration', { kind: 'duration', goType: 'string', definition: `${META}.Duration` }],
  ['meta.v1.FieldsV1', { kind: 'any', definition: `${META}.FieldsV1` }],
  ['resource.Quantity', { kind: 'quantity', definition: 'io.k8s.apimachinery.pkg.api.resource.Quantity' }],
  [
    'intstr.IntOrString',
    { kind: 'intOrString', goType: 'int32', definition: 'io.k8s.apimachinery.pkg.util.intstr.IntOrString' },
  ],
  ['runtime.RawExtension', { kind: 'any', definition: 'io.k8s.apimachinery.pkg.runtime.RawExtension' }],
  [
    'apiextensions.v1.JSON',
    { kind: 'any', definition: 'io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSON' },
  ],
]);

/** Structs of two fields that JSON writes as one or the other. The first of them is named `schema`. */
export const isEitherType = (expression: string): boolean =>
  expression.startsWith('apiextensions.v1.JSONSchemaPropsOr');

/** `core.v1.Pod` becomes `['core.v1', 'Pod']`. */
export function splitTypeName(expression: string): [packageName: string, typeName: string] {
  const dot = expression.lastIndexOf('.');
  return [expression.slice(0, dot), expression.slice(dot + 1)];
}

/** The type that a list or a map holds. */
export function elementType(expression: string): string | undefined {
  if (BUILTIN_TYPES.has(expression) || !expression.includes(']')) return undefined;
  return expression.slice(expression.indexOf(']') + 1);
}

export const capitalized = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);
