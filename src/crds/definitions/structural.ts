// Whether a schema is structural: every field has one type, said in one place. Each function yields after each node.

import { deepEqual, getOwn } from '../../machinery/json/value.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { asNode, type Declared } from '../schema/from-declared.ts';
import type { Patterns } from '../schema/patterns.ts';

const INT_OR_STRING = [{ type: 'integer' }, { type: 'string' }];
const NEEDS_TYPE = { root: 'at the root', item: 'for specified array items', field: 'for specified object fields' };
const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
const EMBEDDED = 'x-kubernetes-embedded-resource';

/** What an alternative may not say, since only the schema itself says it, and what it must be instead. */
const NOT_IN_ALTERNATIVES: readonly [keyword: keyof Declared, unset: string][] = [
  ['type', 'empty'],
  ['default', 'undefined'],
  ['title', 'empty'],
  ['description', 'empty'],
  ['nullable', 'false'],
  [PRESERVE, 'false'],
  [EMBEDDED, 'false'],
  ['x-kubernetes-int-or-string', 'false'],
  ['x-kubernetes-list-map-keys', 'empty'],
  ['x-kubernetes-list-type', 'undefined'],
  ['x-kubernetes-map-type', 'undefined'],
  ['x-kubernetes-validations', 'empty'],
];

/** The schemas under `allOf`, `anyOf`, `oneOf` and `not`. */
export function alternativesOf(node: Declared, check: Check): [Declared, Check][] {
  if (!node.allOf && !node.anyOf && !node.oneOf && !node.not) return [];
  const listed = (['allOf', 'anyOf', 'oneOf'] as const).flatMap((keyword) =>
    (node[keyword] ?? []).map((each, i): [Declared, Check] => [each, check.at(keyword).item(i)]),
  );
  return node.not ? [...listed, [node.not, check.at('not')]] : listed;
}

export function requireType({ type }: Declared, wanted: string, check: Check, when: string): void {
  if (!type) check.at('type').required(`must be ${wanted} if ${when}`);
  else check.at('type').holds(type === wanted, type, `must be ${wanted} if ${when}`);
}

export function* checkStructural(root: Declared, check: Check, patterns: Patterns): Steps {
  const found = check.apart();
  yield* checkNode(root, 'root', found, patterns);
  for (const [alternative, at] of alternativesOf(root, found)) checkComplete(alternative, root, found, at);
  const text = ({ field, message }: (typeof found.causes)[number]): string => `${field}: ${message}`;
  found.causes.sort((a, b) => (text(a) < text(b) ? -1 : 1));
  check.include(found);
}

function* checkNode(node: Declared, level: keyof typeof NEEDS_TYPE, check: Check, patterns: Patterns): Steps {
  yield;
  const {
    type,
    properties,
    additionalProperties,
    [EMBEDDED]: isEmbedded,
    [PRESERVE]: preserves,
    'x-kubernetes-int-or-string': isIntOrString,
  } = node;
  const [items, values] = [asNode(node.items), asNode(additionalProperties)];
  if (type === 'array' && !items) check.at('items').required('must be specified');
  if (items) yield* checkNode(items, 'item', check.at('items'), patterns);
  if (values) yield* checkNode(values, 'field', check.at('additionalProperties'), patterns);
  for (const name in properties)
    yield* checkNode(properties[name] as Declared, 'field', check.at('properties').item(name), patterns);

  for (const keyword of isIntOrString ? ([PRESERVE, EMBEDDED] as const) : []) {
    if (node[keyword]) check.at(keyword).invalid(true, 'must be false if x-kubernetes-int-or-string is true');
  }
  yield* checkAlternatives(node, check, patterns, [node, node.allOf?.[0]]);
  if (isEmbedded) requireType(node, 'object', check, `${EMBEDDED} is true`);
  else if (!type && !isIntOrString && !preserves) check.at('type').required(`must not be empty ${NEEDS_TYPE[level]}`);
  if (level === 'root' && type) check.at('type').holds(type === 'object', type, 'must be object at the root');

  if (additionalProperties !== undefined) {
    if (level === 'root') check.at('additionalProperties').forbidden('must not be used at the root');
    if (isEmbedded) check.at('additionalProperties').forbidden(`must not be used if ${EMBEDDED} is set`);
  }
  if (isEmbedded && !preserves && !properties)
    check.at('properties').required(`must not be empty if ${EMBEDDED} is true without ${PRESERVE}`);
  if (isEmbedded || level === 'root') checkResourceFields(properties ?? {}, level === 'root', check.at('properties'));
}

function checkResourceFields(properties: Record<string, Declared>, isRoot: boolean, check: Check): void {
  for (const [name, wanted] of Object.entries({ kind: 'string', apiVersion: 'string', metadata: 'object' })) {
    const type = properties[name]?.type ?? '';
    if (properties[name])
      check
        .item(name)
        .at('type')
        .holds(type === wanted, type, `must be ${wanted}`);
  }
  if (!isRoot || !properties.metadata) return;
  const {
    type: _,
    default: __,
    example: ___,
    externalDocs: ____,
    properties: fields = {},
    ...rest
  } = properties.metadata;
  if (Object.keys(rest).length > 0 || Object.keys(fields).some((name) => name !== 'name' && name !== 'generateName')) {
    check
      .item('metadata')
      .forbidden('must not specify anything other than name and generateName, but metadata is implicitly specified');
  }
}

/** The one use of types in alternatives is "integer or string", in the `anyOf` of those in `mayNameTypes`. */
function* checkAlternatives(
  node: Declared,
  check: Check,
  patterns: Patterns,
  mayNameTypes: readonly (Declared | undefined)[] = [],
): Steps {
  const isIntOrString = mayNameTypes.includes(node) && deepEqual(node.anyOf, INT_OR_STRING);
  for (const [alternative, at] of alternativesOf(isIntOrString ? { ...node, anyOf: undefined } : node, check)) {
    yield* checkAlternative(alternative, at, patterns, mayNameTypes);
  }
  const compiled = node.pattern && patterns.compile(node.pattern);
  if (compiled && typeof compiled === 'string')
    check.at('pattern').invalid(node.pattern, `must be a valid regular expression, but isn't: ${compiled}`);
}

function* checkAlternative(
  node: Declared,
  check: Check,
  patterns: Patterns,
  mayNameTypes?: readonly (Declared | undefined)[],
): Steps {
  yield;
  yield* checkAlternatives(node, check, patterns, mayNameTypes);
  const items = asNode(node.items);
  if (items) yield* checkAlternative(items, check.at('items'), patterns);
  for (const [name, field] of Object.entries(node.properties ?? {}))
    yield* checkAlternative(field, check.at('properties').item(name), patterns);
  for (const [keyword, unset] of NOT_IN_ALTERNATIVES) {
    if (unset === 'false' ? node[keyword] : node[keyword] !== undefined)
      check.at(keyword).forbidden(`must be ${unset} to be structural`);
  }
  if (node.additionalProperties) check.at('additionalProperties').forbidden('must be undefined to be structural');
  if (node.properties?.metadata)
    check.at('properties').item('metadata').forbidden('must not be specified in a nested context');
}

/** Whatever an alternative of the root speaks of, the schema itself must declare. */
function checkComplete(alternative: Declared, node: Declared | undefined, atNode: Check, atAlternative: Check): void {
  if (!node) {
    atNode.required(`because it is defined in ${atAlternative.path}`);
    return;
  }
  for (const [inner, at] of alternativesOf(alternative, atAlternative)) checkComplete(inner, node, atNode, at);
  const items = asNode(alternative.items);
  if (items) checkComplete(items, asNode(node.items), atNode.at('items'), atAlternative.at('items'));
  for (const [name, field] of Object.entries(alternative.properties ?? {})) {
    checkComplete(
      field,
      getOwn(node.properties, name),
      atNode.at('properties').item(name),
      atAlternative.at('properties').item(name),
    );
  }
}
