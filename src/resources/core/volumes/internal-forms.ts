// Values in messages. kube-apiserver's own copies of some types of volumes list their fields in another order.
import type { Environment } from '../../../contracts/environment.ts';
import type { Field, Schema } from '../../../machinery/schema/schema.ts';
import type { Verbatim } from '../../../machinery/validation/check.ts';
import { valueDiff } from '../../../machinery/validation/diff.ts';
import { internalForm } from '../../../machinery/validation/internal-form.ts';

/** After which field each of these stands there. */
const MOVED_SOURCES = { quobyte: 'rbd', flexVolume: 'iscsi' };

function reordered(schema: Schema): Schema {
  if (schema.kind !== 'struct') return schema;
  const fields: Field[] = schema.fields.map((field) => ({ ...field, schema: reordered(field.schema) }));
  const indexOf = (wanted: string): number => fields.findIndex(({ name }) => name === wanted);
  for (const [name, after] of Object.entries(MOVED_SOURCES)) {
    if (indexOf(name) < 0) continue;
    const moved = fields.splice(indexOf(name), 1);
    fields.splice(indexOf(after) + 1, 0, ...moved);
  }
  return { ...schema, fields };
}

export const showStorageValue = ({ catalog }: Environment, type: string, value: unknown): Verbatim =>
  internalForm(reordered(catalog.type(type)), value);

export const diffStorageValues = (env: Environment, type: string, before: unknown, after: unknown): string =>
  valueDiff(before, after, (value) => showStorageValue(env, type, value));
