import { getOwn } from '../../machinery/json/value.ts';
import type { Field, ScalarKind, Schema, StructSchema } from '../../machinery/schema/schema.ts';

/** What CEL makes of a scalar. */
export type ScalarShape =
  'string' | 'boolean' | 'integer' | 'number' | 'byte' | 'date' | 'date-time' | 'duration' | 'intOrString';

const SHAPES: Readonly<Record<ScalarKind, ScalarShape>> = {
  string: 'string',
  boolean: 'boolean',
  int32: 'integer',
  int64: 'integer',
  number: 'number',
  bytes: 'byte',
  time: 'date-time',
  microTime: 'date-time',
  // OpenAPI gives these two no format.
  duration: 'string',
  quantity: 'string',
  intOrString: 'intOrString',
};

export function scalarShape(kind: ScalarKind, { declared }: Schema): ScalarShape {
  const format = declared?.type === 'string' ? declared.format : undefined;
  const isTyped = format === 'byte' || format === 'date' || format === 'date-time' || format === 'duration';
  return isTyped ? format : SHAPES[kind];
}

const STRING: Schema = { kind: 'string' };

function struct(schemas: Record<string, Schema>, base?: StructSchema): StructSchema {
  const fieldsByName = new Map<string, Field>(base?.fieldsByName);
  for (const [name, schema] of Object.entries(schemas)) fieldsByName.set(name, { name, schema, presence: 'optional' });
  return {
    ...base,
    kind: 'struct',
    fields: [...fieldsByName.values()],
    fieldsByName,
    wire: [],
    embeddedResource: false,
  };
}

function declaresIdentity({ declared, fieldsByName }: StructSchema): boolean {
  if (!declared) return fieldsByName.has('metadata');
  const metadata = getOwn(declared.properties, 'metadata');
  const isText = (owner: typeof metadata, name: string): boolean => getOwn(owner?.properties, name)?.type === 'string';
  return (
    isText(declared, 'apiVersion') &&
    isText(declared, 'kind') &&
    isText(metadata, 'name') &&
    isText(metadata, 'generateName')
  );
}

/** Rules on a resource always see its `apiVersion`, `kind`, `metadata.name` and `metadata.generateName`. */
export function asResource(schema: Schema): Schema {
  const object = schema.kind === 'any' ? struct({}) : schema;
  if (object.kind !== 'struct' || declaresIdentity(object)) return object;
  return struct({ apiVersion: STRING, kind: STRING, metadata: struct({ name: STRING, generateName: STRING }) }, object);
}

/** The schema by which CEL sees a node. */
export function visible(schema: Schema): Schema {
  if (schema.kind === 'struct') return schema.embeddedResource ? asResource(schema) : schema;
  return schema.kind === 'any' && schema.declared?.type === 'object' ? struct({}) : schema;
}
