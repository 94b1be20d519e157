// Which keywords a schema may use, and how Kubernetes' extensions go together.

import type { ValidationRule } from '#catalog/types/apiextensions.v1.ts';
import { getOwn } from '../../machinery/json/value.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { resolveFieldPath } from '../schema/field-path.ts';
import { asNode, type Declared, isResourceField } from '../schema/from-declared.ts';
import { alternativesOf, requireType } from './structural.ts';

const TYPES = ['array', 'boolean', 'integer', 'number', 'object', 'string'];
const REASONS = ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired'];
const UNSUPPORTED = ['id', 'additionalItems', 'patternProperties', 'definitions', 'dependencies', '$ref'] as const;
const [LIST_TYPE, MAP_KEYS, MAP_TYPE] = [
  'x-kubernetes-list-type',
  'x-kubernetes-list-map-keys',
  'x-kubernetes-map-type',
] as const;

interface Place {
  readonly isRoot?: boolean;
  readonly isInResourceFields?: boolean;
  /** Where this is, if no default may stand here. */
  readonly defaultsForbidden?: string;
}

export interface Findings {
  /** Why the schema cannot be read as a structural one at all. */
  unreadable?: string;
}

export function* checkKeywords(
  node: Declared,
  check: Check,
  findings: Findings,
  place: Place = { isRoot: true },
): Steps {
  yield;
  const { properties, additionalProperties, items } = node;
  checkOwnKeywords(node, check, findings, place);

  const inner = place.isRoot ? {} : place;
  const values = asNode(additionalProperties);
  if (properties && additionalProperties !== undefined && additionalProperties !== true) {
    check.at('additionalProperties').forbidden('additionalProperties and properties are mutual exclusive');
  }
  const inValues = place.isInResourceFields
    ? { ...place, defaultsForbidden: 'inside additionalProperties applying to object metadata' }
    : inner;
  if (values) yield* checkKeywords(values, check.at('additionalProperties'), findings, inValues);
  for (const name in properties) {
    const isOwnField = (place.isRoot || node['x-kubernetes-embedded-resource']) && isResourceField(name);
    const inField = isOwnField
      ? { isInResourceFields: true, defaultsForbidden: place.isRoot ? `in top-level ${name}` : place.defaultsForbidden }
      : inner;
    yield* checkKeywords(properties[name] as Declared, check.at('properties').item(name), findings, inField);
  }
  for (const [alternative, at] of alternativesOf(node, check)) yield* checkKeywords(alternative, at, findings, inner);
  if (items && !Array.isArray(items)) yield* checkKeywords(items, check.at('items'), findings, inner);

  checkMergeKeywords(node, check);
  check
    .at('x-kubernetes-validations')
    .each(node['x-kubernetes-validations'], (rule, at) => checkRuleFields(rule, node, at));
}

function checkOwnKeywords(node: Declared, check: Check, findings: Findings, place: Place): void {
  if (node.type) check.at('type').oneOf(node.type, TYPES);
  if (node.default !== undefined && place.defaultsForbidden)
    check.at('default').forbidden(`must not be set ${place.defaultsForbidden}`);
  const unsupported = UNSUPPORTED.filter((keyword) => node[keyword] !== undefined);
  for (const keyword of unsupported) check.at(keyword).forbidden(`${keyword} is not supported`);
  if (node.type === 'null') check.at('type').forbidden('type cannot be set to null, use nullable as an alternative');
  if (Array.isArray(node.items)) check.at('items').forbidden('items must be a schema object and not an array');
  if (place.isInResourceFields && node['x-kubernetes-embedded-resource'])
    check.at('x-kubernetes-embedded-resource').forbidden('must not be used inside of resource meta');
  if (node.uniqueItems)
    check
      .at('uniqueItems')
      .forbidden('uniqueItems cannot be set to true since the runtime complexity becomes quadratic');
  const neverPreserves = node['x-kubernetes-preserve-unknown-fields'] === false;
  if (neverPreserves) check.at('x-kubernetes-preserve-unknown-fields').invalid(false, 'must be true or undefined');
  if (node.$schema || unsupported.length > 0 || Array.isArray(node.items) || neverPreserves)
    findings.unreadable = "OpenAPIV3Schema 'schema' is not supported";
}

function checkMergeKeywords(node: Declared, check: Check): void {
  const { [LIST_TYPE]: listType, [MAP_KEYS]: keys, [MAP_TYPE]: mapType } = node;
  const items = asNode(node.items);
  if (mapType !== undefined) {
    requireType(node, 'object', check, `${MAP_TYPE} is specified`);
    check.at(MAP_TYPE).oneOf(mapType, ['atomic', 'granular']);
  }
  if (listType !== undefined) {
    requireType(node, 'array', check, `${LIST_TYPE} is specified`);
    if (listType === 'set' && node.type === 'array' && items) checkSetItems(items, check.at('items'));
    check.at(LIST_TYPE).oneOf(listType, ['atomic', 'set', 'map']);
  }
  if (keys && listType === undefined) check.at(LIST_TYPE).required(`must be map if ${MAP_KEYS} is non-empty`);
  else if (keys) check.at(LIST_TYPE).holds(listType === 'map', listType, `must be map if ${MAP_KEYS} is non-empty`);
  if (listType === 'map') checkMapList(node, check);
  if (items?.nullable && (listType === 'set' || listType === 'map'))
    check.at('items.nullable').forbidden(`cannot be nullable when ${LIST_TYPE} is ${listType}`);
}

function checkSetItems({ type, [LIST_TYPE]: listType, [MAP_TYPE]: mapType }: Declared, check: Check): void {
  const why = `must be atomic as item of a list with ${LIST_TYPE}=set`;
  if (type === 'array') check.at(LIST_TYPE).holds((listType ?? 'atomic') === 'atomic', listType, why);
  if (type === 'object') check.at(MAP_TYPE).holds(mapType === 'atomic', listType, why);
}

function checkMapList({ items: given, [MAP_KEYS]: keys }: Declared, check: Check): void {
  const items = asNode(given);
  const inMapList = `if parent array's ${LIST_TYPE} is map`;
  check.at(MAP_KEYS).present(keys, `must not be empty if ${LIST_TYPE} is map`);
  if (!given) check.at('items').required(`must have a schema if ${LIST_TYPE} is map`);
  else if (!items) check.at('items').invalid(given, `must only have a single schema if ${LIST_TYPE} is map`);
  const isObjectList =
    items && check.at('items.type').holds(items.type === 'object', items.type ?? '', `must be object ${inMapList}`);

  const [seen, required] = [new Set<string>(), new Set(items?.required)];
  for (const name of keys ?? []) {
    const [key, atKey] = [getOwn(items?.properties, name), check.at('items.properties').item(name)];
    if (isObjectList && !key) check.at(MAP_KEYS).invalid(keys, 'entries must all be names of item properties');
    if (isObjectList && (key?.type === 'array' || key?.type === 'object'))
      atKey.at('type').invalid('object', `must be a scalar type ${inMapList}`);
    if (isObjectList && seen.size === seen.add(name).size)
      check.at(MAP_KEYS).invalid(keys, 'must not contain duplicate entries');
    if (key && key.default === undefined && !required.has(name))
      atKey
        .at('default')
        .required(`this property is in ${MAP_KEYS}, so it must have a default or be a required property`);
    if (key?.nullable) atKey.at('nullable').forbidden(`this property is in ${MAP_KEYS}, so it cannot be nullable`);
  }
}

const hasLineBreak = (text: string): boolean => /[\r\n]/.test(text);

function checkRuleFields(
  { rule, message = '', messageExpression, reason, fieldPath }: ValidationRule,
  node: Declared,
  check: Check,
): void {
  if (!rule.trim()) check.at('rule').required('rule is not specified');
  else if (message && !message.trim()) check.at('message').invalid(message, 'must be non-empty if specified');
  else if (hasLineBreak(message.trim())) check.at('message').invalid(message, 'must not contain line breaks');
  else if (hasLineBreak(rule.trim()) && !message)
    check.at('message').required('message must be specified if rule contains line breaks');
  if (messageExpression && !messageExpression.trim())
    check.at('messageExpression').required('messageExpression must be non-empty if specified');
  if (reason !== undefined) check.at('reason').oneOf(reason, REASONS);
  if (!fieldPath) return;
  const at = check.at('fieldPath');
  at.holds(fieldPath.trim() !== '', fieldPath, 'must be non-empty if specified');
  at.holds(!hasLineBreak(fieldPath), fieldPath, 'must not contain line breaks');
  at.holds(typeof resolveFieldPath(fieldPath, node, true) !== 'string', fieldPath, 'must be a valid path');
}
