import { deepEqual, getOwn, isObject } from '../json/value.ts';
import { Quantity } from '../quantity.ts';
import type { Schema } from './schema.ts';

const itemsOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : []);

/** As `deepEqual`, except that `1Ki` equals `1024`, and an absent list an empty one. */
export const equalByValue = (schema: Schema, left: unknown, right: unknown): boolean =>
  deepEqual(left, right) || compare(schema, left, right);

function compare(schema: Schema, left: unknown, right: unknown): boolean {
  if ((left ?? null) === (right ?? null)) return true;
  // A custom schema has no quantities, and may keep fields that it does not name.
  if (schema.declared) return deepEqual(left, right);
  if (schema.kind === 'list') {
    const [ours, theirs] = [itemsOf(left), itemsOf(right)];
    return ours.length === theirs.length && ours.every((item, index) => compare(schema.items, item, theirs[index]));
  }
  if (schema.kind === 'quantity' && typeof left === 'string' && typeof right === 'string') {
    return Quantity.parse(left).compare(Quantity.parse(right)) === 0;
  }
  if (!isObject(left) || !isObject(right)) return deepEqual(left, right);
  if (schema.kind === 'struct')
    return schema.fields.every((field) => compare(field.schema, left[field.name], right[field.name]));
  if (schema.kind !== 'map') return deepEqual(left, right);
  return [...Object.keys(left), ...Object.keys(right)].every((key) =>
    compare(schema.values, getOwn(left, key), getOwn(right, key)),
  );
}
