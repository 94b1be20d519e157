// The catalog's Schemas as OpenAPI writes them.

import type { Json, JsonObject } from '../../machinery/json/value.ts';
import type { Field, ScalarKind, Schema, StructSchema } from '../../machinery/schema/schema.ts';
import { compareText } from '../../machinery/text-order.ts';
import { groupVersionKind } from '../group-version.ts';
import type { Definitions } from './definitions.ts';
import { describeType } from './descriptions.ts';

export const SCALARS: Readonly<Record<ScalarKind, { type: string; format?: string }>> = {
  string: { type: 'string' },
  boolean: { type: 'boolean' },
  int32: { type: 'integer', format: 'int32' },
  int64: { type: 'integer', format: 'int64' },
  number: { type: 'number', format: 'double' },
  bytes: { type: 'string', format: 'byte' },
  time: { type: 'string', format: 'date-time' },
  microTime: { type: 'string', format: 'date-time' },
  duration: { type: 'string' },
  quantity: { type: 'string' },
  intOrString: { type: 'string', format: 'int-or-string' },
};

/** What v3 states as the default of a list's item or a map's value. */
const ZERO_VALUES: Readonly<Partial<Record<Schema['kind'], Json>>> = {
  string: '',
  boolean: false,
  int32: 0,
  int64: 0,
  number: 0,
  struct: {},
};

/** These belong to every group version that the server knows, served or not. */
const SHARED_KINDS = new Set(['DeleteOptions', 'WatchEvent']);
const GROUPS_WITHOUT_SHARED_KINDS = new Set(['meta.k8s.io', 'apidiscovery.k8s.io']);
const VERSIONS_OUTSIDE_CATALOG = ['apiextensions.k8s.io/v1beta1', 'apiregistration.k8s.io/v1beta1'];
/** The documents of custom resources know only the groups for which client-go has a client. */
const GROUPS_WITHOUT_CLIENT = /^(admission|apiextensions|apiregistration|imagepolicy)\.k8s\.io$/;

/** Upstream marks these as atomic lists, though they are bytes. */
const MARKED_AS_LISTS = new Set([
  'CertificateSigningRequestSpec.request',
  'CertificateSigningRequestStatus.certificate',
  'APIServiceSpec.caBundle',
]);
/** Upstream does not describe these references, and a description would change their shape in v3. */
const BARE_REFERENCES = new Set([
  'IngressRule.http',
  ...['additionalItems', 'additionalProperties', 'example', 'externalDocs', 'items', 'not'].map(
    (name) => `JSONSchemaProps.${name}`,
  ),
]);

/** A reference to the schema if it has a name, or else the schema itself. */
export function builtInSchema(schema: Schema, definitions: Definitions): JsonObject {
  const name = schema.definition;
  if (!name) return shape(schema, definitions);
  return definitions.refer(name, () => ({
    description: describeType(name).description,
    ...shape(schema, definitions),
  }));
}

function shape(schema: Schema, definitions: Definitions): JsonObject {
  const v3 = definitions.dialect === 'v3';
  switch (schema.kind) {
    case 'struct':
      return structShape(schema, definitions);
    case 'list':
      return {
        type: 'array',
        items: element(schema.items, definitions),
        'x-kubernetes-list-map-keys': schema.listMapKeys && [...schema.listMapKeys],
        'x-kubernetes-list-type': schema.listType,
      };
    case 'map':
      return { type: 'object', additionalProperties: element(schema.values, definitions) };
    case 'either':
      return {};
    case 'any':
      return schema.definition?.endsWith('.JSON') ? {} : { type: 'object' };
    case 'quantity':
      return v3 ? { oneOf: [{ type: 'string' }, { type: 'number' }] } : SCALARS.quantity;
    case 'intOrString':
      return v3 ? { format: 'int-or-string', oneOf: [{ type: 'integer' }, { type: 'string' }] } : SCALARS.intOrString;
    default:
      return {
        ...SCALARS[schema.kind],
        enum: schema.enum && definitions.catalog.features.has('OpenAPIEnums') ? [...schema.enum] : undefined,
      };
  }
}

function element(schema: Schema, definitions: Definitions): JsonObject {
  const zero = definitions.dialect === 'v3' ? ZERO_VALUES[schema.kind] : undefined;
  return definitions.annotate(builtInSchema(schema, definitions), { default: zero });
}

function structShape(schema: StructSchema, definitions: Definitions): JsonObject {
  const required = schema.fields.filter((field) => field.required).map((field) => field.name);
  const properties = schema.fields
    .toSorted((a, b) => compareText(a.name, b.name))
    .map((field) => [field.name, property(schema.definition ?? '', field, definitions)]);
  return {
    type: 'object',
    required: required.length > 0 ? required : undefined,
    properties: properties.length > 0 ? Object.fromEntries(properties) : undefined,
    'x-kubernetes-group-version-kind': kindsOf(schema, definitions),
    'x-kubernetes-map-type': schema.mapType,
    'x-kubernetes-unions': schema.unions,
  };
}

function property(owner: string, field: Field, definitions: Definitions): JsonObject {
  const qualified = `${owner.slice(owner.lastIndexOf('.') + 1)}.${field.name}`;
  const description = describeType(owner).fields[field.name];
  const isMarked =
    qualified === 'Status.details'
      ? definitions.catalog.features.has('StatusDetailsMarkedAsList')
      : MARKED_AS_LISTS.has(qualified);
  return definitions.annotate(builtInSchema(field.schema, definitions), {
    description: BARE_REFERENCES.has(qualified) ? undefined : (description ?? summaryOf(field.schema)),
    default: definitions.dialect === 'v3' ? field.default : undefined,
    'x-kubernetes-list-type': isMarked ? 'atomic' : undefined,
    'x-kubernetes-map-type': field.mapType,
    'x-kubernetes-patch-merge-key': field.patchMergeKey,
    'x-kubernetes-patch-strategy': field.patchStrategy,
  });
}

/** The client library does not describe a field that holds a struct, so the struct's first sentence stands in. */
function summaryOf({ definition }: Schema): string | undefined {
  return definition && describeType(definition).description?.split(/(?<=\.)\s+(?=[A-Z])/, 1)[0];
}

function kindsOf(schema: StructSchema, { catalog, custom }: Definitions): JsonObject[] | undefined {
  const [group, version, kind = ''] = schema.definition?.split('.').slice(-3) ?? [];
  const { packages, borrowed = [] } = catalog.release;
  if (SHARED_KINDS.has(kind)) {
    return [...Object.keys(packages), ...VERSIONS_OUTSIDE_CATALOG]
      .filter((apiVersion) => !borrowed.includes(apiVersion))
      .map((apiVersion) => groupVersionKind(apiVersion, kind))
      .filter((each) => !GROUPS_WITHOUT_SHARED_KINDS.has(each.group))
      .filter((each) => !(custom && GROUPS_WITHOUT_CLIENT.test(each.group)))
      .sort((a, b) => compareText(a.group, b.group) || compareText(a.version, b.version));
  }
  if (!schema.fieldsByName.get('kind')?.namesType) return undefined;
  const apiVersion =
    group === 'meta' ? 'v1' : Object.keys(packages).find((each) => packages[each] === `${group}.${version}`);
  // That one version registers Status as its own too.
  const others = kind === 'Status' ? ['resource.k8s.io/v1alpha2'].filter((each) => each in packages) : [];
  return apiVersion ? [apiVersion, ...others].map((each) => groupVersionKind(each, kind)) : undefined;
}
