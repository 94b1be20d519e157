import { expect, test } from 'vitest';
import { deepCopy } from '../../machinery/json/value.ts';
import { Catalog } from '../../releases/catalog.ts';
import { widgetGroupVersion } from '../fixtures.ts';
import { customKindSchema } from './custom-schemas.ts';
import { Definitions } from './definitions.ts';

const catalog = new Catalog();
const text = { type: 'string' };
const open = { 'x-kubernetes-preserve-unknown-fields': true };
const intOrString = { 'x-kubernetes-int-or-string': true };
const either = { anyOf: [{ type: 'integer' }, text] };

function publishRoot(dialect, declared, changes?) {
  const definitions = new Definitions(catalog, dialect, true);
  const before = deepCopy(declared);
  customKindSchema(widgetGroupVersion(declared, changes).resources[0], definitions);
  const root = new Map(definitions.entries()).get('com.example.v1.Widget');
  expect(declared).toEqual(before);
  return root;
}
const publish = (dialect, spec) => publishRoot(dialect, { type: 'object', properties: { spec } }).properties.spec;

test.each([
  ['defaults and junctors', { ...text, default: 'a', not: { pattern: 'b' }, maxLength: 3 }, { ...text, maxLength: 3 }],
  ['the type of what may be null', { type: 'array', items: text, nullable: true }, {}],
  ['the fields of an open object', { type: 'object', properties: { a: text }, ...open }, open],
  [
    'the need for a field that may be null',
    { type: 'object', required: ['a', 'b'], properties: { a: { ...text, nullable: true }, b: text } },
    { type: 'object', required: ['b'], properties: { a: {}, b: text } },
  ],
])('v2 drops %s, and v3 does not', (_, declared, reduced) => {
  expect(publish('v2', declared)).toEqual(reduced);
  expect(publish('v3', declared)).toEqual(declared);
});

test('v2 lists no field of an open kind', () => {
  const root = publishRoot('v2', { type: 'object', properties: { a: text }, ...open }, { selectableFields: ['a'] });
  expect(root).toEqual({
    type: 'object',
    'x-kubernetes-group-version-kind': [{ group: 'example.com', version: 'v1', kind: 'Widget' }],
    'x-kubernetes-selectable-fields': [{ fieldPath: 'a' }],
  });
});

test('v3 spells out int-or-string, once', () => {
  expect(publish('v3', intOrString)).toEqual({ ...intOrString, ...either });
  expect(publish('v3', { ...intOrString, ...either })).toEqual({ ...intOrString, ...either });
  const constrained = { ...intOrString, anyOf: [{ pattern: 'a' }] };
  expect(publish('v3', constrained)).toEqual({ ...constrained, allOf: [either] });
});

test('an embedded resource gains the standard fields, unless it is open and in v2', () => {
  const embedded = { type: 'object', 'x-kubernetes-embedded-resource': true, ...open };
  const { required, properties } = publish('v3', embedded);
  expect(required).toEqual(['kind', 'apiVersion']);
  expect(properties.metadata.allOf[0].$ref).toMatch(/ObjectMeta$/);
  expect(publish('v2', embedded).properties).toBeUndefined();
});

test('a field may have any name', () => {
  const properties = JSON.parse('{"__proto__":{"type":"string"},"example":{"type":"string","example":"a"}}');
  expect(JSON.stringify(publish('v3', { type: 'object', properties }).properties)).toBe(
    '{"__proto__":{"type":"string"},"example":{"type":"string"}}',
  );
});

test('the standard fields of a resource are described as kube-apiserver describes them', () => {
  const { kind, metadata } = publish('v3', {
    type: 'object',
    ...open,
    'x-kubernetes-embedded-resource': true,
  }).properties;
  expect(kind.description).toMatch(/^kind is a string value representing the type of this object/);
  expect(metadata.description).toMatch(/^Standard object's metadata\. More info: .*#metadata$/);
});
