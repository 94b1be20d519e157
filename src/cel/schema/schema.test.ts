import { describe, expect, it } from 'vitest';
import { Catalog } from '../../releases/catalog.ts';
import { runRule, schemaOf } from '../fixtures.ts';
import { kubernetesEnvironments } from '../kubernetes.ts';
import { formatType } from '../types.ts';
import { escapeName, unescapeName } from './escaping.ts';
import { maxOccurrences, schemaType } from './schema-type.ts';
import { asResource } from './shape.ts';

const environment = kubernetesEnvironments().forNew;
const integer = { type: 'integer' };
const string = (more = {}) => ({ type: 'string', ...more });
const array = (items, more = {}) => ({ type: 'array', items, ...more });
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const preserving = { 'x-kubernetes-preserve-unknown-fields': true };

describe('the type of a schema', () => {
  it.each([
    [string(), 'string', 3145726],
    [string({ maxLength: 10 }), 'string', 40],
    [string({ enum: ['a', 'éé'] }), 'string', 4],
    [string({ format: 'byte', maxLength: 10 }), 'bytes', 10],
    [string({ format: 'date' }), 'timestamp', 12],
    [{ 'x-kubernetes-int-or-string': true }, 'dyn', 3145726],
    [array(integer), 'list(int)', 1572863],
    [array(integer, { maxItems: 3 }), 'list(int)', 3],
    [
      array(object({ a: string(), b: string({ default: '' }) }, { required: ['a', 'b'] })),
      'list(selfType.@idx)',
      314572,
    ],
    [{ type: 'object', additionalProperties: string() }, 'map(string, string)', 393215],
  ])('%j', (declared, name, maxSize) => {
    const type = schemaType(schemaOf(declared));
    expect([formatType(type), type.maxSize]).toEqual([name, maxSize]);
  });

  it('is missing where a value may be anything', () => {
    expect(schemaType(schemaOf(array(preserving)))).toBeUndefined();
    expect(schemaType(schemaOf(object({ any: preserving }))).field('any')).toBeUndefined();
  });

  it("shows only the name of a resource's metadata", () => {
    const metadata = schemaType(asResource(schemaOf(object({ metadata: object({}) })))).field('metadata');
    expect(['name', 'generateName', 'labels'].map((name) => metadata.field(name)?.name)).toEqual([
      'string',
      'string',
      undefined,
    ]);
  });

  it('bounds how often a value fits into a request', () => {
    expect(maxOccurrences(schemaOf(string()))).toBe(1048576);
  });
});

it.each([
  ['a-b.c/d', 'a__dash__b__dot__c__slash__d'],
  ['a__b', 'a__underscores__b'],
  ['__if__', '__underscores__if__underscores__'],
  ['if', '__if__'],
])('escapes %s', (name, escaped) => {
  expect([escapeName(name), unescapeName(escaped)]).toEqual([escaped, name]);
});

describe('JSON as a value', () => {
  const set = (items) => array(items, { 'x-kubernetes-list-type': 'set' });
  const keyed = array(object({ 'k-1': string(), v: integer }), {
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['k-1'],
  });
  const pair = (declared) => ({ type: 'object', additionalProperties: declared });
  const entry = (key, v) => ({ 'k-1': key, v });

  it.each([
    [
      'self.a__dash__b == 1 && self.namespace == self.__namespace__',
      object({ 'a-b': integer, namespace: integer }),
      { 'a-b': 1, namespace: 2 },
    ],
    [
      '!has(self.a) && !has(self.constructor)',
      object({ a: { ...integer, nullable: true }, constructor: integer }),
      { a: null },
    ],
    ["self['a-b'] == 1 && !('__proto__' in self)", { type: 'object', additionalProperties: integer }, { 'a-b': 1 }],
    ['self == 9007199254740993', integer, 9007199254740993n],
    ['type(self) == double', { type: 'number' }, 1],
    ["self[0] == 1 && self[1] == '1'", array({ 'x-kubernetes-int-or-string': true }), [1, '1']],
    ["self == b'abc'", string({ format: 'byte' }), 'YWJj'],
    ["self == timestamp('2020-01-02T00:00:00Z')", string({ format: 'date' }), '2020-01-02'],
    ["self == timestamp('2020-01-02T01:00:00Z')", string({ format: 'date-time' }), '2020-01-02T03:00:00+02:00'],
    ["self == duration('49h')", string({ format: 'duration' }), '2 days 1h'],
    ["self == ['b', 'a'] && ['b', 'a'] != self && ['a', 'b', 'c'] == self + ['c', 'a']", set(string()), ['a', 'b']],
    ['self.a == self.b', pair(set(object({ x: integer }))), { a: [{ x: 1 }, { x: 2 }], b: [{ x: 2 }, { x: 1 }] }],
    ['self.a == self.b', pair(keyed), { a: [entry('x', 1), entry('y', 2)], b: [entry('y', 2), entry('x', 1)] }],
    ['self.a != self.b', pair(keyed), { a: [entry('x', 1)], b: [entry('x', 2)] }],
    [
      '(self.a + self.b).map(e, e.v) == [4, 2, 3]',
      pair(keyed),
      { a: [entry('x', 1), entry('y', 2)], b: [entry('z', 3), entry('x', 4)] },
    ],
    ['self[0] == self[1] && self[0] != self[2]', array(object({}, preserving)), [{ x: [1] }, { x: [1] }, { x: [2] }]],
    [
      "self.kind + self.metadata.name == 'Kn'",
      object({}, { 'x-kubernetes-embedded-resource': true }),
      { kind: 'K', metadata: { name: 'n' } },
    ],
  ])('%s', (rule, declared, json) => {
    expect(runRule(environment, rule, json, schemaOf(declared))).toBe(true);
  });

  it('fails only where data that does not fit is read', () => {
    const run = (rule) => runRule(environment, rule, { a: 'x', b: 1 }, schemaOf(pair(integer)));
    expect([run('self.a'), run('self.b')]).toEqual(['invalid data, expected int, got string', 1n]);
  });

  it('reads built-in kinds, whose schemas may be recursive', () => {
    const schema = new Catalog().kind('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
    const definition = {
      metadata: { creationTimestamp: '2020-01-02T00:00:00Z' },
      spec: { versions: [{ schema: { openAPIV3Schema: { not: { not: { maxItems: 2020 } } } } }] },
    };
    const rule =
      'self.spec.versions[0].schema.openAPIV3Schema.not.not.maxItems == self.metadata.creationTimestamp.getFullYear()';
    expect(runRule(environment, rule, definition, schema)).toBe(true);
  });

  it('needs no schema', () => {
    const rule = "self.a[0] + 1 == 2 && type(self.a[1]) == double && has(self.b) && self['c-d'] == {}";
    expect(runRule(environment, rule, { a: [1, 1.5], b: null, 'c-d': {} })).toBe(true);
  });
});
