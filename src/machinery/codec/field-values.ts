import type { Json, JsonObject } from '../json/value.ts';
import type { StructSchema } from '../schema/schema.ts';

/**
 * An object's values by the positions of their fields. Most fields are absent, and asking objects of many shapes for
 * keys that they lack is the slowest thing that V8 does with them.
 */
export function fieldValues({ fields, fieldsByName }: StructSchema, object: JsonObject): (Json | undefined)[] {
  const values = new Array<Json | undefined>(fields.length);
  for (const key in object) {
    const position = fieldsByName.get(key)?.position;
    if (position !== undefined) values[position] = object[key];
  }
  return values;
}
