import { badRequest, messageOf } from '../machinery/errors/status-error.ts';
import type { Json, JsonObject } from '../machinery/json/value.ts';
import type { Schema, StructSchema } from '../machinery/schema/schema.ts';
import { canonicalTime } from '../machinery/time.ts';
import { isTrue, parseInteger } from './query.ts';

/** A query as an object of options, such as PodLogOptions. Parameters that it has no field for are ignored. */
export function decodeQuery({ fields }: StructSchema, query: URLSearchParams): JsonObject {
  const given = fields.filter(({ name }) => query.has(name));
  const decoded = given.map(({ name, schema }) => [name, decodeParameter(schema, query.getAll(name))]);
  return Object.fromEntries(decoded.filter(([, value]) => value !== false));
}

function decodeParameter(schema: Schema, values: string[]): Json {
  const [text = ''] = values;
  switch (schema.kind) {
    case 'boolean':
      return isTrue(text);
    case 'int32':
    case 'int64':
      return parseInteger(text);
    case 'list': {
      const items = schema.items.kind === 'string' ? values : values.flatMap((value) => value.split(','));
      return items.map((item) => decodeParameter(schema.items, [item]));
    }
    case 'time':
      try {
        return text ? canonicalTime(text) : null;
      } catch (error) {
        throw badRequest(messageOf(error));
      }
    default:
      return text;
  }
}
