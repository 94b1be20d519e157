// Structural schemas, and values that mostly fit them.
import fc from 'fast-check';
import { maybe, pick, rarely, record, some, subset } from './draw.ts';

const rules = (...texts) =>
  maybe(
    record({
      rule: pick(...texts),
      message: rarely('no'),
      messageExpression: rarely('"not " + string(1)'),
      reason: rarely('FieldValueForbidden', 'FieldValueRequired', 'FieldValueDuplicate'),
    }).map((rule) => [rule]),
    4,
  );
const nullable = rarely(true);

const string = record({
  type: pick('string'),
  nullable,
  default: maybe(pick('ab'), 4),
  enum: rarely(['ab', 'b']),
  maxLength: pick(8, 8, 2),
  minLength: rarely(2),
  pattern: rarely('^a', 'b$'),
  'x-kubernetes-validations': rules('self == oldSelf', 'self.startsWith("a")', 'self.size() > 1', 'self >= oldSelf'),
});
const integer = record({
  type: pick('integer', 'integer', 'number'),
  nullable,
  default: maybe(pick(2), 4),
  minimum: rarely(1),
  maximum: rarely(3),
  multipleOf: rarely(2),
  'x-kubernetes-validations': rules('self >= oldSelf', 'int(self) % 2 == 0', '4 / int(self) > 1'),
});
const leaf = fc.oneof(
  { weight: 3, arbitrary: string },
  { weight: 3, arbitrary: integer },
  pick(
    { type: 'boolean' },
    { type: 'boolean', default: false },
    { 'x-kubernetes-int-or-string': true },
    { 'x-kubernetes-preserve-unknown-fields': true },
    { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    { type: 'string', format: 'date-time' },
  ),
);

const objectOf = (inner) =>
  record({
    type: pick('object'),
    properties: record({ a: inner, b: inner, c: maybe(inner) }),
    required: maybe(subset(['a', 'b'], 1), 6),
    maxProperties: rarely(2),
    'x-kubernetes-map-type': rarely('atomic', 'granular'),
    'x-kubernetes-preserve-unknown-fields': rarely(true),
    'x-kubernetes-validations': rules('has(self.a) || has(self.b)', 'has(self.a) == has(oldSelf.a)', 'self == oldSelf'),
  });
const sized = { maxItems: pick(8, 8, 2), 'x-kubernetes-validations': rules('self.size() < 3', 'self == oldSelf') };

function nested(inner) {
  const keyed = objectOf(inner).map((item) => ({
    ...item,
    properties: { ...item.properties, name: { type: 'string', maxLength: 8 } },
    required: ['name'],
  }));
  const list = (items, type, rest = {}) =>
    record({ type: pick('array'), items, 'x-kubernetes-list-type': pick(type), ...sized, ...rest });
  return fc.oneof(
    { weight: 4, arbitrary: leaf, withCrossShrink: true },
    { weight: 2, arbitrary: objectOf(inner) },
    record({ type: pick('object'), additionalProperties: inner, maxProperties: pick(8), nullable }),
    list(pick({ type: 'string', maxLength: 8 }, { type: 'integer' }), 'set'),
    list(pick({ type: 'string' }, { type: 'object', properties: { a: { type: 'integer', default: 2 } } }), undefined),
    list(keyed, 'map', { 'x-kubernetes-list-map-keys': pick(['name']) }),
  );
}

export const schemas = objectOf(nested(nested(leaf)));

/** A value is made from a list of numbers, so that it shrinks apart from its schema. 0 is the plainest choice. */
export const choices = some(fc.nat(239), 12, 30);

const MISFITS = [null, 'x', 7, 1.5, [], {}, true];
const ANYTHING = [{ a: 1 }, { b: { c: [1, null] } }, { a: 2, b: null }, {}];

export function valueFor(schema, numbers) {
  let next = 0;
  const draw = () => numbers[next++ % numbers.length];
  const oneOf = (values) => values[draw() % values.length];
  function make(node) {
    if (draw() >= 232) return oneOf(MISFITS);
    if (node.format) return oneOf(['2001-01-01T00:00:00Z', '2001-01-01t00:00:00.5+01:00', '2001-01-01']);
    if (node['x-kubernetes-int-or-string']) return oneOf([1, '1', '5%']);
    if (node.type === 'string') return oneOf(['ab', 'ab', 'ab', 'abb', 'b', '']);
    if (node.type === 'boolean') return oneOf([true, false]);
    if (node.type === 'integer' || node.type === 'number') return oneOf([2, 2, 2, 4, 1, 0]);
    if (node.type === 'array') {
      const isKeyed = node['x-kubernetes-list-type'] === 'map';
      return oneOf([['p'], ['p', 'q'], ['q', 'p'], ['q'], [], ['r', 'q', 'p'], ['p', 'p']]).map((name) => {
        const item = make(node.items);
        if (isKeyed) return typeof item === 'object' ? { ...item, name } : item;
        return node.items.type === 'string' ? name : node.items.type === 'integer' ? name.charCodeAt(0) : item;
      });
    }
    if (node.additionalProperties)
      return Object.fromEntries(
        oneOf([['k'], ['k', 'l'], ['l'], []]).map((key) => [key, make(node.additionalProperties)]),
      );
    if (!node.properties) return oneOf(ANYTHING);
    const present = Object.entries(node.properties).filter(([, inner]) => inner && draw() % 3 < 2);
    const value = Object.fromEntries(present.map(([key, inner]) => [key, make(inner)]));
    return draw() >= 225 ? { ...value, unknown: 1 } : value;
  }
  return make(schema);
}
