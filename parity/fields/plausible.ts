// A value that a user might give to a field: one that a sample uses for it, or else one built from its schema.
import { base64, deadUrl, MICRO_TIME, TIME, UID } from './samples/parts.ts';
import { fieldId, resolve } from './schema.ts';

const MAX_DEPTH = 4;
const BY_TYPE_NAME = {
  Time: TIME,
  MicroTime: MICRO_TIME,
  Quantity: '1',
  IntOrString: 1,
  RawExtension: { note: 'text' },
};
const BY_FIELD_NAME = [
  [/url$/i, deadUrl('sample')],
  [/uid$/i, UID],
  [/IPs?(\[\])?$/, '192.0.2.99'],
  [/path$/i, '/sample'],
  [/resourceVersion$/, '1'],
];

export function plausibleValue(context, schema, field, depth = 0) {
  const { schemas, examples, random } = context;
  if (schema.enum) return random.pick(schema.enum);
  if (schema.type === 'boolean') return random.chance(0.7);
  if (examples.has(field)) return random.pick(examples.get(field));

  const known = BY_TYPE_NAME[schema.name?.split('.').pop()];
  if (known) return known;
  const inner = (child, id) => plausibleValue(context, resolve(schemas, child), id, depth + 1);
  switch (schema.type) {
    case 'integer':
    case 'number':
      return random.pick([1, 2, 30]);
    case 'string':
      return schema.format === 'byte'
        ? base64('sample')
        : (BY_FIELD_NAME.find(([pattern]) => pattern.test(field))?.[1] ?? 'sample');
    case 'array':
      return depth < MAX_DEPTH ? [inner(schema.items, `${field}[]`)] : [];
    default: {
      if (depth >= MAX_DEPTH) return {};
      if (schema.additionalProperties) return { sample: inner(schema.additionalProperties, `${field}.sample`) };
      const all = Object.keys(schema.properties ?? {});
      const keys = schema.required ?? (all.length ? [random.pick(all)] : []);
      return Object.fromEntries(keys.map((key) => [key, inner(schema.properties[key], fieldId(schema, key))]));
    }
  }
}
