import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { Catalog } from '../../releases/catalog.ts';
import { DecodeError } from '../json/exact-parser.ts';
import { parseJson, parseOwnJson } from '../json/parse.ts';
import { decodeYaml } from '../yaml/decode.ts';
import { encodeYaml } from '../yaml/encode.ts';
import { ByteWriter } from './byte-writer.ts';
import { decodeValue } from './decode.ts';
import { decodeProtobuf } from './decode-protobuf.ts';
import { encodeJson } from './encode-json.ts';
import { writeProtobuf } from './encode-protobuf.ts';

function encodeProtobuf(schema, object) {
  const out = new ByteWriter();
  writeProtobuf(out, schema, object);
  return out.toBuffer();
}

const catalog = new Catalog();
const pod = catalog.kind('v1', 'Pod');
const decode = (schema, text, unknown?) => decodeValue(schema, parseJson(text, { typed: true }).value, unknown);

const SCALARS = {
  string: fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 5 }),
    fc.constantFrom('yes', '1', 'a: b', ' a\n', '~', '<<'),
  ),
  boolean: fc.boolean(),
  int32: fc.integer(),
  int64: fc.oneof(fc.integer(), fc.constantFrom(2n ** 63n - 1n, -(2n ** 63n))),
  number: fc.constantFrom(0, 1.5, -2),
  bytes: fc.base64String({ maxLength: 8 }),
  time: fc.constantFrom('2020-01-02T03:04:05Z', '1960-01-01T00:00:00Z'),
  microTime: fc.constant('2020-01-02T03:04:05.000006Z'),
  duration: fc.constant('90s'),
  quantity: fc.constantFrom('0.5', '1Gi', 3),
  intOrString: fc.constantFrom(0, 80, '', 'http'),
  any: fc.constant({ b: [1, null], a: {} }),
};

/** Values of a schema, each struct with a few of its fields. */
function arbitraryOf(schema, depth) {
  const inner = (each) => fc.constant(null).chain(() => arbitraryOf(each, depth - 1));
  if (schema.kind === 'either') return arbitraryOf(schema.struct, depth);
  if (schema.kind === 'list') return fc.array(inner(schema.items), { minLength: 1, maxLength: 2 });
  if (schema.kind === 'map')
    return fc.dictionary(fc.constantFrom('a', '10', '9', '__proto__'), inner(schema.values), { minKeys: 1 });
  if (schema.kind !== 'struct') return SCALARS[schema.kind];
  const fields = depth > 0 ? schema.fields.filter(({ namesType }) => !namesType) : [];
  return fc
    .subarray(fields, { maxLength: Math.min(fields.length, 4) })
    .chain((some) => fc.record(Object.fromEntries(some.map((field) => [field.name, inner(field.schema)]))));
}

test('an object of any served kind comes back the same from JSON, YAML and protobuf', () => {
  const schemas = catalog.release.groupVersions.flatMap(({ group, version, resources }) =>
    resources.map(({ kind }) => catalog.kind(group ? `${group}/${version}` : version, kind)),
  );
  const objects = fc
    .constantFrom(...schemas)
    .chain((schema) => arbitraryOf(schema, 7).map((value) => ({ schema, value })));
  fc.assert(
    fc.property(fc.noShrink(objects), ({ schema, value }) => {
      const json = encodeJson(schema, decodeValue(schema, value));
      const object = parseOwnJson(json);
      expect(encodeJson(schema, decode(schema, json))).toBe(json);
      expect(encodeJson(schema, decodeValue(schema, decodeYaml(Buffer.from(encodeYaml(object))).value))).toBe(json);
      expect(encodeJson(schema, decodeProtobuf(schema, Buffer.from(encodeProtobuf(schema, object))))).toBe(json);
    }),
    seeded(400),
  );
});

test('damaged protobuf is decoded or refused, and nothing else', () => {
  const whole = Buffer.from(
    encodeProtobuf(
      pod,
      decode(
        pod,
        '{"metadata":{"labels":{"a":"b"},"creationTimestamp":"2020-01-01T00:00:00Z"},"spec":{"containers":[{"ports":[{}]}]}}',
      ),
    ),
  );
  fc.assert(
    fc.property(fc.nat(whole.length - 1), fc.nat(255), fc.nat(whole.length), (at, byte, length) => {
      const bytes = Buffer.from(whole).fill(byte, at, at + 1);
      let object: object;
      try {
        object = decodeProtobuf(pod, bytes.subarray(0, Math.max(length, at)));
      } catch (error) {
        return error instanceof DecodeError;
      }
      return JSON.parse(encodeJson(pod, object)).spec !== undefined;
    }),
    seeded(2000),
  );
});

describe('decoding JSON', () => {
  test('gives the form that Go writes, and names unknown fields', () => {
    const unknown = [];
    const object = decode(
      pod,
      '{"spec":{"hostPID":false,"priority":0,"volumes":[],"containers":[{"colour":1}]},"Status":{}}',
      unknown,
    );
    expect(object).toEqual({
      metadata: {},
      spec: { priority: 0, containers: [{ name: '', resources: {} }] },
      status: {},
    });
    expect(unknown).toEqual(['unknown field "spec.containers[0].colour"', 'unknown field "Status"']);
  });

  test.each([
    ['{"spec":{"priority":80.0}}', 'number 80.0 into Go struct field PodSpec.spec.priority of type int32'],
    ['{"spec":{"priority":2147483648}}', 'number 2147483648 into Go struct field PodSpec.spec.priority of type int32'],
    ['{"spec":{"containers":{}}}', 'object into Go struct field PodSpec.spec.containers of type []v1.Container'],
    ['{"spec":{"overhead":{"cpu":"a lot"}}}', 'quantities must match'],
  ])('refuses %s', (text, why) => expect(() => decode(pod, text)).toThrow(why));

  test.each([
    ['a', 0],
    ['ab!d', 2],
    ['ab=', 3],
  ])('refuses the base64 %s', (text, at) => {
    expect(() => decode(catalog.kind('v1', 'Secret'), `{"data":{"a":"${text}"}}`)).toThrow(
      `illegal base64 data at input byte ${at}`,
    );
  });
});
