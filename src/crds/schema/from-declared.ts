import type { JSONSchemaProps } from '#catalog/types/apiextensions.v1.ts';
import { isObject } from '../../machinery/json/value.ts';
import type { Field, ListSchema, MapType, ScalarKind, Schema, StructSchema } from '../../machinery/schema/schema.ts';

export type Declared = JSONSchemaProps;

const SCALARS = new Map<string, ScalarKind>(
  Object.entries({ string: 'string', boolean: 'boolean', integer: 'int64', number: 'number' } as const),
);

/** `items` and `additionalProperties` may also be a list or a boolean. */
export const asNode = (value: Declared | Declared[] | string[] | boolean | undefined): Declared | undefined =>
  isObject(value) ? (value as Declared) : undefined;

export const isResourceField = (name: string): boolean =>
  name === 'apiVersion' || name === 'kind' || name === 'metadata';

/** The Schema of a custom kind. */
export const rootSchemaOf = (declared: Declared): StructSchema => ({ ...structOf(declared), embeddedResource: true });

export function schemaOf(declared: Declared): Schema {
  if (declared['x-kubernetes-int-or-string']) return { kind: 'intOrString', declared };
  const scalar = SCALARS.get(declared.type ?? '');
  if (scalar) return { kind: scalar, declared };
  const items = asNode(declared.items);
  if (declared.type === 'array' && items) {
    const listType = declared['x-kubernetes-list-type'] as ListSchema['listType'];
    return {
      kind: 'list',
      items: schemaOf(items),
      listType,
      listMapKeys: declared['x-kubernetes-list-map-keys'],
      declared,
    };
  }
  const values = asNode(declared.additionalProperties);
  if (values)
    return {
      kind: 'map',
      values: schemaOf(values),
      mapType: declared['x-kubernetes-map-type'] as MapType | undefined,
      declared,
    };
  return declared.type === 'object' || declared.properties ? structOf(declared) : { kind: 'any', declared };
}

function structOf(declared: Declared): StructSchema {
  const required = new Set(declared.required);
  const fields = Object.entries(declared.properties ?? {}).map(
    ([name, property]): Field => ({
      name,
      schema: schemaOf(property),
      presence: 'optional',
      required: required.has(name),
      default: property.default,
    }),
  );
  return {
    kind: 'struct',
    fields,
    fieldsByName: new Map(fields.map((field) => [field.name, field])),
    wire: [],
    mapType: declared['x-kubernetes-map-type'] as MapType | undefined,
    preservesUnknown: declared['x-kubernetes-preserve-unknown-fields'],
    embeddedResource: declared['x-kubernetes-embedded-resource'],
    declared,
  };
}

/** The schema of what an object has under `key`. */
export const schemaUnder = (schema: Schema | undefined, key: string): Schema | undefined =>
  schema?.kind === 'struct' ? schema.fieldsByName.get(key)?.schema : schema?.kind === 'map' ? schema.values : undefined;
