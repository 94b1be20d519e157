import type { Schema, StructSchema } from '../../machinery/schema/schema.ts';
import { RESERVED_WORDS } from '../syntax/parser.ts';
import { BOOL, BYTES, DOUBLE, DYN, INT, STRING, type Type } from '../types.ts';
import { listOf, mapOf, objectType } from '../values/collections.ts';
import { DURATION, TIMESTAMP } from '../values/time.ts';
import { escapeName, unescapeName } from './escaping.ts';
import { type ScalarShape, scalarShape, visible } from './shape.ts';

/** Where a schema sets no bound, the size of a request does. */
const MAX_REQUEST_BYTES = 3 * 1024 * 1024;
/** Inside brackets or quotes. */
const MAX_CONTENT_BYTES = MAX_REQUEST_BYTES - 2;
const BYTES_PER_CHARACTER = 4;

/** The shortest JSON of each scalar. */
const MIN_BYTES: Readonly<Record<ScalarShape, number>> = {
  string: 2,
  byte: 2,
  boolean: 4,
  integer: 1,
  number: 1,
  intOrString: 1,
  duration: 3,
  date: 12,
  'date-time': 21,
};

function bounded(type: Type, declared: number | bigint | undefined, otherwise: () => number, unit = 1): Type {
  return { ...type, maxSize: declared === undefined ? Math.floor(otherwise()) : Math.max(Number(declared), 0) * unit };
}

function longestText(values: readonly unknown[] | undefined): number {
  if (!values?.length) return MAX_CONTENT_BYTES;
  return values.reduce<number>(
    (most, value) => Math.max(most, typeof value === 'string' ? Buffer.byteLength(value) : 0),
    0,
  );
}

function scalarType(shape: ScalarShape, { declared }: Schema): Type {
  switch (shape) {
    case 'string':
      return bounded(STRING, declared?.maxLength, () => longestText(declared?.enum), BYTES_PER_CHARACTER);
    case 'intOrString':
      return bounded(DYN, declared?.maxLength, () => MAX_CONTENT_BYTES, BYTES_PER_CHARACTER);
    case 'byte':
      return bounded(BYTES, declared?.maxLength, () => MAX_CONTENT_BYTES);
    case 'duration':
      return { ...DURATION, maxSize: 32 };
    case 'date':
      return { ...TIMESTAMP, maxSize: 12 };
    case 'date-time':
      return { ...TIMESTAMP, maxSize: 32 };
    case 'boolean':
      return BOOL;
    case 'integer':
      return INT;
    case 'number':
      return DOUBLE;
  }
}

function hasType(node: Schema): boolean {
  const schema = visible(node);
  if (schema.kind === 'list') return hasType(schema.items);
  if (schema.kind === 'map') return hasType(schema.values);
  return schema.kind !== 'any' && schema.kind !== 'either';
}

function minStructSize({ fields, declared }: StructSchema): number {
  const required = new Set(declared?.required);
  return fields
    .filter((field) => field.required || required.has(field.name))
    .filter((field) => (field.default ?? field.schema.declared?.default) === undefined && hasType(field.schema))
    .reduce((size, field) => size + Buffer.byteLength(field.name) + minJsonSize(field.schema) + 4, 2);
}

/** The length of the shortest JSON that a schema accepts, as Kubernetes reckons it. */
function minJsonSize(node: Schema): number {
  const schema = visible(node);
  switch (schema.kind) {
    case 'struct':
      return minStructSize(schema);
    case 'list':
    case 'map':
    case 'any':
    case 'either':
      return 2;
    default:
      return MIN_BYTES[scalarShape(schema.kind, schema)];
  }
}

/** How many values of a schema fit into one request: the most times that a rule under an unbounded list can run. */
export const maxOccurrences = (schema: Schema): number => Math.floor(MAX_REQUEST_BYTES / (minJsonSize(schema) + 1));

function structType(schema: StructSchema, name: string): Type {
  const known = new Map<string, Type | undefined>();
  return objectType(name, (written) => {
    // `a.namespace` is allowed for `a.__namespace__`.
    const escaped = RESERVED_WORDS.has(written) ? `__${written}__` : written;
    const field = schema.fieldsByName.get(unescapeName(escaped));
    if (!field || escapeName(field.name) !== escaped) return undefined;
    if (!known.has(escaped)) known.set(escaped, schemaType(field.schema, `${name}.${escaped}`));
    return known.get(escaped);
  });
}

/**
 * The CEL type of a node, with the bounds on its size, or undefined if it may hold anything. Objects are named by their
 * path from `name`. For the root of a resource, pass `asResource(schema)`.
 */
export function schemaType(node: Schema, name = 'selfType'): Type | undefined {
  const schema = visible(node);
  switch (schema.kind) {
    case 'struct':
      return structType(schema, name);
    case 'list': {
      const item = schemaType(schema.items, `${name}.@idx`);
      const fitting = (): number => MAX_CONTENT_BYTES / (minJsonSize(schema.items) + 1);
      return item && bounded(listOf(item), schema.declared?.maxItems, fitting);
    }
    case 'map': {
      const value = schemaType(schema.values, `${name}.@elem`);
      const fitting = (): number => MAX_CONTENT_BYTES / (minJsonSize(schema.values) + 6);
      return value && bounded(mapOf(STRING, value), schema.declared?.maxProperties, fitting);
    }
    case 'any':
    case 'either':
      return undefined;
    default:
      return scalarType(scalarShape(schema.kind, schema), schema);
  }
}
