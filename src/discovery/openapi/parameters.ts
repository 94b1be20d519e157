import type { StructSchema } from '../../machinery/schema/schema.ts';
import { SCALARS } from './built-in-schemas.ts';
import { describeParameter } from './descriptions.ts';
import type { Parameter } from './route.ts';

/** The fields of a type of options that a query can set. A list is a parameter that may be repeated. */
export function queryParameters(options: StructSchema): Parameter[] {
  const kind = options.definition?.split('.').at(-1) ?? '';
  return options.fields.flatMap(({ name, schema, namesType }): Parameter[] => {
    const value = schema.kind === 'list' ? schema.items : schema;
    if (namesType || value.definition || !(value.kind in SCALARS)) return [];
    const { type } = SCALARS[value.kind as keyof typeof SCALARS];
    return [{ name, in: 'query', type, description: describeParameter(kind, name) }];
  });
}

export function prettyParameter(): Parameter {
  return { name: 'pretty', in: 'query', type: 'string', description: describeParameter('ListOptions', 'pretty') };
}

/** One for each `{placeholder}` of a path. */
export function pathParameters(path: string, kind: string): Parameter[] {
  const descriptions = {
    name: `name of the ${kind}`,
    namespace: describeParameter('ListOptions', 'namespace'),
    path: 'path to the resource',
  };
  return Object.entries(descriptions)
    .filter(([name]) => path.includes(`{${name}}`))
    .map(([name, description]) => ({ name, in: 'path', type: 'string', description }));
}
