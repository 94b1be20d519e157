// A CustomResourceDefinition's schema as OpenAPI publishes it.
import type { JSONSchemaProps } from '#catalog/types/apiextensions.v1.ts';
import type { ResourceInfo } from '../../contracts/resources.ts';
import { deepEqual, isEmptyObject, type JsonObject, setOwn } from '../../machinery/json/value.ts';
import { builtInSchema } from './built-in-schemas.ts';
import type { Definitions } from './definitions.ts';
import { describeType } from './descriptions.ts';

const INT_OR_STRING: JSONSchemaProps[] = [{ type: 'integer' }, { type: 'string' }];

// Generators copy these texts into their clients, so they are the ones that kube-apiserver serves.
const CONVENTIONS = 'https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md';
const METADATA = {
  ObjectMeta: `Standard object's metadata. More info: ${CONVENTIONS}#metadata`,
  ListMeta: `Standard list metadata. More info: ${CONVENTIONS}#types-kinds`,
};
const EMBEDDED_TYPE = {
  apiVersion: `apiVersion defines the versioned schema of this representation of an object. More info: ${CONVENTIONS}#resources`,
  kind: `kind is a string value representing the type of this object. In CamelCase. More info: ${CONVENTIONS}#types-kinds`,
};

export function customKindSchema(resource: ResourceInfo, definitions: Definitions): JsonObject {
  return defineKind(resource, resource.kind, definitions, () => {
    const { declared } = resource.schema;
    // Reading v2, kubectl refuses every unlisted field of an object that lists any.
    if (!declared || (definitions.dialect === 'v2' && declared['x-kubernetes-preserve-unknown-fields'])) {
      return { type: 'object' };
    }
    return withMetadata(publish(declared, definitions), 'ObjectMeta', definitions);
  });
}

export function customListSchema(resource: ResourceInfo, definitions: Definitions): JsonObject {
  return defineKind(resource, resource.listKind, definitions, () => {
    const items = {
      description: `List of ${resource.name}. More info: ${CONVENTIONS}`,
      type: 'array',
      items: customKindSchema(resource, definitions),
    };
    const description = `${resource.listKind} is a list of ${resource.kind}`;
    const list = { description, type: 'object', required: ['items'], properties: { items } };
    return withMetadata(list, 'ListMeta', definitions);
  });
}

function defineKind(
  { group, version, selectableFields }: ResourceInfo,
  kind: string,
  definitions: Definitions,
  make: () => JsonObject,
): JsonObject {
  return definitions.refer([...group.split('.').reverse(), version, kind].join('.'), () => ({
    ...make(),
    'x-kubernetes-group-version-kind': [{ group, kind, version }],
    'x-kubernetes-selectable-fields': selectableFields?.length
      ? selectableFields.map((fieldPath) => ({ fieldPath }))
      : undefined,
  }));
}

/** Whatever the schema says of `apiVersion`, `kind` and `metadata` gives way to the standard. */
function withMetadata(
  schema: JsonObject,
  type: 'ObjectMeta' | 'ListMeta',
  definitions: Definitions,
  { apiVersion, kind } = describeType('meta.v1.Status').fields,
): JsonObject {
  const metadata = builtInSchema(definitions.catalog.type(`meta.v1.${type}`), definitions);
  return {
    ...schema,
    properties: {
      ...(schema.properties as JsonObject | undefined),
      apiVersion: { description: apiVersion, type: 'string' },
      kind: { description: kind, type: 'string' },
      metadata: definitions.annotate(metadata, { description: METADATA[type] }),
    },
  };
}

function publish(declared: JSONSchemaProps, definitions: Definitions): JsonObject {
  const v2 = definitions.dialect === 'v2';
  const { example, externalDocs, ...node } = v2 ? reduceToV2(declared) : spellOutIntOrString(declared);
  const { properties, items, additionalProperties, not } = node;
  const published = node as JsonObject;
  if (definitions.catalog.features.has('CustomSchemaExamples')) Object.assign(published, { example, externalDocs });

  if (properties) {
    const members: JsonObject = {};
    for (const [name, member] of Object.entries(properties)) setOwn(members, name, publish(member, definitions));
    published.properties = isEmptyObject(members) ? undefined : members;
  }
  if (items && !Array.isArray(items)) published.items = publish(items, definitions);
  if (typeof additionalProperties === 'object') {
    published.additionalProperties = publish(additionalProperties, definitions);
  }
  for (const junctor of ['allOf', 'oneOf', 'anyOf'] as const) {
    const branches = node[junctor];
    if (branches) published[junctor] = branches.map((branch) => publish(branch, definitions));
  }
  if (not) published.not = publish(not, definitions);

  if (!node['x-kubernetes-embedded-resource'] || (v2 && node['x-kubernetes-preserve-unknown-fields'])) return published;
  const required = [...new Set([...(node.required ?? []), 'kind', 'apiVersion'])];
  return withMetadata({ ...published, required }, 'ObjectMeta', definitions, EMBEDDED_TYPE);
}

/** States `x-kubernetes-int-or-string` in standard keywords too, unless the schema already does. */
function spellOutIntOrString(node: JSONSchemaProps): JSONSchemaProps {
  if (!node['x-kubernetes-int-or-string']) return node;
  const either = { anyOf: INT_OR_STRING };
  if (deepEqual(node.anyOf, INT_OR_STRING) || deepEqual(node.allOf?.[0], either)) return node;
  return node.anyOf ? { ...node, allOf: [either, ...(node.allOf ?? [])] } : { ...node, ...either };
}

/** Drops what v2 cannot say, and whatever would then make a client refuse a valid object. */
function reduceToV2(declared: JSONSchemaProps): JSONSchemaProps {
  const { allOf: _all, oneOf: _one, anyOf: _any, not: _not, default: _default, nullable, ...node } = declared;
  const open = node['x-kubernetes-preserve-unknown-fields'];
  if (nullable || open) {
    node.items = undefined;
    node.properties = undefined;
  }
  if (nullable || (open && node.type === 'object') || (node.type === 'array' && !node.items)) node.type = undefined;

  // To kubectl, a field that is null is missing.
  const valuesMayBeNull = typeof node.additionalProperties === 'object' && node.additionalProperties.nullable;
  const required = node.required?.filter((name) => !valuesMayBeNull && !node.properties?.[name]?.nullable);
  node.required = required?.length ? required : undefined;
  return node;
}
