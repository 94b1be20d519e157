// Helpers for the tests of this folder.
import type { JSONSchemaProps } from '#catalog/types/apiextensions.v1.ts';
import type { Json } from '../machinery/json/value.ts';
import type { Field, Schema } from '../machinery/schema/schema.ts';
import type { Environment } from './environment.ts';
import type { Program } from './program.ts';
import { jsonValue } from './schema/json-value.ts';
import { schemaType } from './schema/schema-type.ts';
import { DYN } from './types.ts';
import type { Value } from './values/value.ts';

const SCALARS = { string: 'string', boolean: 'boolean', integer: 'int64', number: 'number' } as const;

/** As much of a CustomResourceDefinition's schema as CEL reads. */
export function schemaOf(declared: JSONSchemaProps): Schema {
  const { type, items, additionalProperties, properties = {} } = declared;
  if (declared['x-kubernetes-int-or-string']) return { kind: 'intOrString', declared };
  if (type === 'array') {
    const listType = declared['x-kubernetes-list-type'] as 'set' | 'map' | undefined;
    const listMapKeys = declared['x-kubernetes-list-map-keys'];
    return { kind: 'list', declared, items: schemaOf(items as JSONSchemaProps), listType, listMapKeys };
  }
  if (typeof additionalProperties === 'object')
    return { kind: 'map', declared, values: schemaOf(additionalProperties) };
  if (type !== 'object') return { kind: type ? SCALARS[type as keyof typeof SCALARS] : 'any', declared };
  const fields = Object.entries(properties).map(
    ([name, node]): Field => ({ name, schema: schemaOf(node), presence: 'optional' }),
  );
  const fieldsByName = new Map(fields.map((field) => [field.name, field]));
  return {
    kind: 'struct',
    declared,
    fields,
    fieldsByName,
    wire: [],
    embeddedResource: declared['x-kubernetes-embedded-resource'],
  };
}

export function compileRule(environment: Environment, rule: string, schema?: Schema): Program {
  const type = (schema && schemaType(schema)) ?? DYN;
  const program = environment.compile(rule, { self: type, oldSelf: type });
  if (!program.ok) throw new Error(program.error);
  return program;
}

/** The value of a rule, or the text of its error. */
export function runRule(environment: Environment, rule: string, self: Json = null, schema?: Schema): Value {
  const outcome = compileRule(environment, rule, schema).run({ self: jsonValue(self, schema) });
  return outcome.ok ? outcome.value : outcome.error;
}
