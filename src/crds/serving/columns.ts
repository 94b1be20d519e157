import type { CustomResourceColumnDefinition } from '#catalog/types/apiextensions.v1.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import type { Json } from '../../machinery/json/value.ts';
import { compileJsonPath } from '../../machinery/json-path.ts';
import { asJson, type KubeObject } from '../../machinery/object.ts';
import { goValue } from '../../machinery/patch/go-format.ts';
import { parseTime } from '../../machinery/time.ts';
import { ageOf, humanDuration, nameColumn } from '../../registry/columns.ts';
import type { Column } from '../../registry/definition.ts';

export const AGE: CustomResourceColumnDefinition = {
  name: 'Age',
  type: 'date',
  jsonPath: '.metadata.creationTimestamp',
  description: 'How long ago the object was created.',
};

function dateCell(text: string): string {
  try {
    return text === '' ? ageOf(undefined) : humanDuration(Date.now() - parseTime(text).seconds * 1000);
  } catch {
    return '<invalid>';
  }
}

/** A value of another type than its column's is shown as nothing. */
function cellOf(type: string, value: Json | undefined): Json {
  if (value === undefined) return null;
  if (type === 'string')
    return value === null ? '<no value>' : typeof value === 'object' ? stringify(value) : goValue(value);
  if (type === 'date') return typeof value === 'string' ? dateCell(value) : null;
  if (type === 'boolean') return typeof value === 'boolean' ? value : null;
  if (typeof value === 'number') return type === 'integer' ? Math.trunc(value) : value;
  return typeof value === 'bigint' ? value : null;
}

/** As in kube-apiserver, the columns end before the first whose path is malformed. */
export function columnsOf(declared: readonly CustomResourceColumnDefinition[] = [AGE]): Column<KubeObject>[] {
  const columns = [nameColumn];
  for (const { name, type, format, description, priority, jsonPath } of declared) {
    const find = compileJsonPath(jsonPath);
    if (!find) break;
    columns.push({
      name,
      type: type as Column<KubeObject>['type'],
      format,
      priority,
      description: description ?? `Custom resource definition column (in JSONPath format): ${jsonPath}`,
      cell: (object) => cellOf(type, find(asJson(object))[0]),
    });
  }
  return columns;
}
