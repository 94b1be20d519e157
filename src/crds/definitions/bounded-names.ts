import { asNode, type Declared } from '../schema/from-declared.ts';

const MAX_NAME_LENGTH = 253;

const bounded = (node: Declared | undefined, most: number): Declared => ({
  ...node,
  type: 'string',
  maxLength: Math.min(Number(node?.maxLength ?? most), most),
});

function withIdentity(properties: Record<string, Declared> = {}): Record<string, Declared> {
  const { apiVersion, kind, metadata } = properties;
  const { name, generateName } = metadata?.properties ?? {};
  // A schema that declares all four is taken at its word.
  if ([apiVersion, kind, name, generateName].every((node) => node?.type === 'string')) return properties;
  const names = { name: bounded(name, MAX_NAME_LENGTH), generateName: bounded(generateName, MAX_NAME_LENGTH - 1) };
  const text = (node: Declared | undefined): Declared => ({ ...node, type: 'string', maxLength: undefined });
  return {
    ...properties,
    apiVersion: text(apiVersion),
    kind: text(kind),
    metadata: { ...metadata, type: 'object', properties: names },
  };
}

/** A schema for estimating the cost of rules, in which the name of each resource has the length that names can have. */
export function withBoundedNames(node: Declared, isRoot = true): Declared {
  const inner = (each: Declared): Declared => withBoundedNames(each, false);
  const [items, values] = [asNode(node.items), asNode(node.additionalProperties)];
  const properties =
    node.properties && Object.fromEntries(Object.entries(node.properties).map(([name, each]) => [name, inner(each)]));
  return {
    ...node,
    ...(items && { items: inner(items) }),
    ...(values && { additionalProperties: inner(values) }),
    properties: (isRoot || node['x-kubernetes-embedded-resource']) && !values ? withIdentity(properties) : properties,
  };
}
