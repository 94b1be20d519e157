// Walks objects along their OpenAPI v3 schema.
import { isObject } from './json.ts';

/** Follows references. A named schema gains `name`. */
export function resolve(schemas, schema = {}) {
  const name = (schema.allOf?.[0] ?? schema).$ref?.split('/').pop();
  return name ? { ...schemas[name], name } : schema;
}

export function schemaOfKind(schemas, apiVersion, kind) {
  const describes = (id) => id.kind === kind && [id.group, id.version].filter(Boolean).join('/') === apiVersion;
  const name = Object.keys(schemas).find((each) => schemas[each]['x-kubernetes-group-version-kind']?.some(describes));
  return { ...schemas[name], name };
}

/** Identifies a field wherever its parent type is used. */
export const fieldId = (parentSchema, key) => `${parentSchema.name}.${key}`;

/** Yields {path, value, schema, field} for `value` and everything inside it. */
export function* sitesOf(schemas, value, schema, path = [], field = '') {
  yield { path, value, schema, field };
  if (Array.isArray(value)) {
    const itemSchema = resolve(schemas, schema.items);
    for (const [index, item] of value.entries())
      yield* sitesOf(schemas, item, itemSchema, [...path, index], `${field}[]`);
  } else if (isObject(value)) {
    for (const key of Object.keys(value).sort()) {
      const property = schema.properties?.[key];
      const id = property ? fieldId(schema, key) : `${field}.${key}`;
      yield* sitesOf(
        schemas,
        value[key],
        resolve(schemas, property ?? schema.additionalProperties),
        [...path, key],
        id,
      );
    }
  }
}
