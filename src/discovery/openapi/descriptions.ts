import { createRequire } from 'node:module';
import { getOwn } from '../../machinery/json/value.ts';

export interface TypeDescriptions {
  description?: string;
  fields: Record<string, string>;
}

/** dist/descriptions.json, which tools/descriptions.ts writes. */
export interface Descriptions {
  /** By a name such as `v1.Pod`, or `core.v1.Event` where several groups have the name. */
  types: Record<string, TypeDescriptions>;
  /** By the name of a type of options, such as `ListOptions`, and then by the parameter's. */
  parameters: Record<string, Record<string, string>>;
  /** By an operation's id without its group and version, such as `readNamespacedPod`. */
  operations: Record<string, string>;
}

/** The client library has no class for these. */
const UNMODELLED: ReadonlyMap<string, string> = new Map([
  ['Time', 'A time in RFC 3339 form, to the second.'],
  ['MicroTime', 'A time in RFC 3339 form, to the microsecond.'],
  ['Quantity', 'A number with an optional decimal or binary suffix, such as 500m, 2G or 128Mi.'],
  ['IntOrString', 'A 32-bit integer or a string.'],
  ['RawExtension', 'An object of any kind.'],
  ['FieldsV1', 'A set of fields, written as a tree of their paths.'],
  ['Patch', 'The body of a PATCH request, in the format that its content type names.'],
  ['JSON', 'Any JSON value.'],
  ['JSONSchemaPropsOrArray', 'A schema, or a list of schemas.'],
  ['JSONSchemaPropsOrBool', 'A schema, or a boolean.'],
  ['JSONSchemaPropsOrStringArray', 'A schema, or a list of strings.'],
  ['CustomResourceSubresourceStatus', 'Serves `.status` as a subresource, and ignores other writes to it.'],
]);

const require = createRequire(import.meta.url);
const load = (): Descriptions => require('#descriptions') as Descriptions;

export function describeType(definition: string): TypeDescriptions {
  const [group, version, name = ''] = definition.split('.').slice(-3);
  const { types } = load();
  return (
    types[`${group}.${version}.${name}`] ??
    types[`${version}.${name}`] ?? { description: UNMODELLED.get(name), fields: {} }
  );
}

export const describeParameter = (options: string, name: string): string | undefined =>
  load().parameters[options]?.[name];

export const describeOperation = (name: string): string | undefined => getOwn(load().operations, name);
