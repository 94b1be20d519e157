import type { Json } from '../json/value.ts';
import type { Schema, StructSchema } from '../schema/schema.ts';
import { STEP_SIZE, type Steps } from '../steps/steps.ts';
import { encodeJson } from './encode-json.ts';
import { encodeAsField } from './encode-protobuf.ts';

const emptySizes = new WeakMap<StructSchema, number>();

function emptySize(schema: StructSchema): number {
  if (!emptySizes.has(schema))
    emptySizes.set(schema, Math.min(encodeAsField(1, schema, {}).length, encodeJson(schema, {}).length));
  return emptySizes.get(schema) as number;
}

/**
 * How many bytes a decoded value takes at least, as protobuf or as JSON, going by its structs and their texts. Both
 * write fields that are not set, so a container that is sent as `{}` takes over twenty.
 */
export function* leastSize(schema: Schema, value: Json | undefined, visited = { count: 0 }): Steps<number> {
  if (typeof value !== 'object' || value === null) return 0;
  let size = 0;
  if (schema.kind === 'list' && schema.items.kind === 'struct' && Array.isArray(value)) {
    size = value.length * emptySize(schema.items);
    for (const item of value) {
      if (++visited.count % STEP_SIZE === 0) yield;
      size += yield* leastSize(schema.items, item, visited);
    }
  } else if (schema.kind === 'struct' && !Array.isArray(value)) {
    for (const key in value) {
      const [item, type] = [value[key], schema.fieldsByName.get(key)?.schema];
      if (type?.kind === 'string' && typeof item === 'string') size += item.length;
      else if (type && typeof item === 'object') size += yield* leastSize(type, item, visited);
    }
  }
  return size;
}
