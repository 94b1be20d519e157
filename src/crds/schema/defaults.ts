import { tooLarge } from '../../machinery/errors/status-error.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { deepCopy, getOwn, isObject, type Json, setOwn } from '../../machinery/json/value.ts';
import type { Schema } from '../../machinery/schema/schema.ts';

/** Defaults inside defaults multiply, and what is past this could not be stored. */
const MAX_DEFAULTED_BYTES = 3 << 20;

type Fill = (value: Json | undefined, spent: { bytes: number }) => Json | undefined;

/** Returns a function that fills in a value's defaults in place. It visits only the parts that have any. */
export function defaulterOf(schema: Schema): (value: Json) => void {
  const fill = filler(schema);
  return (value) => void fill?.(value, { bytes: 0 });
}

function filler(schema: Schema): Fill | undefined {
  const fillInside = innerFiller(schema);
  const { default: byDefault, nullable } = schema.declared ?? {};
  if (byDefault === undefined) return fillInside;
  const size = stringify(byDefault).length;
  return (value, spent) => {
    let filled = value;
    if (value === undefined || (value === null && !nullable)) {
      spent.bytes += size;
      if (spent.bytes > MAX_DEFAULTED_BYTES) throw tooLarge(`its defaults are more than ${MAX_DEFAULTED_BYTES} bytes`);
      filled = deepCopy(byDefault);
    }
    return fillInside ? fillInside(filled, spent) : filled;
  };
}

function innerFiller(schema: Schema): Fill | undefined {
  if (schema.kind === 'struct') {
    const fields = schema.fields.flatMap(({ name, schema: inner }) => {
      const fill = filler(inner);
      return fill ? [{ name, fill }] : [];
    });
    if (fields.length === 0) return undefined;
    return (value, spent) => {
      if (!isObject(value)) return value;
      for (const { name, fill } of fields) {
        const given = getOwn(value, name);
        const filled = fill(given, spent);
        if (filled !== given) setOwn(value, name, filled);
      }
      return value;
    };
  }
  const fill =
    schema.kind === 'list' ? filler(schema.items) : schema.kind === 'map' ? filler(schema.values) : undefined;
  if (!fill) return undefined;
  return (value, spent) => {
    if (schema.kind === 'list' && Array.isArray(value))
      for (const [index, item] of value.entries()) value[index] = fill(item, spent) as Json;
    else if (schema.kind === 'map' && isObject(value)) for (const key in value) value[key] = fill(value[key], spent);
    return value;
  };
}
