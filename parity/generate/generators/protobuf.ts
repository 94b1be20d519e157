// Objects as protobuf, with fields that are dropped, repeated, renumbered, retyped or cut short.
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import fc from 'fast-check';
import { decodeValue } from '../../../src/machinery/codec/decode.ts';
import { encodeAsField } from '../../../src/machinery/codec/encode-protobuf.ts';
import { inEnvelope } from '../../../src/machinery/codec/envelope.ts';
import { Catalog } from '../../../src/releases/catalog.ts';
import { pick, record, some, steps } from '../draw.ts';

const TYPE = 'application/vnd.kubernetes.protobuf';
const catalog = new Catalog();

const metadata = { labels: { a: 'b' }, finalizers: ['a.test/b'] };
const probe = { httpGet: { port: 'web' }, periodSeconds: 3 };
const container = { ports: [{ containerPort: 80 }], resources: { limits: { cpu: '1' } }, livenessProbe: probe };
const OBJECTS = {
  pod: (t) =>
    t.pod('a', { containers: [t.container('app', container)], securityContext: { supplementalGroups: [1, 2] } }),
  deployment: (t) => t.deployment('a', { strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: '5%' } } }),
  secret: (t) => t.secret('a', { metadata, data: { a: 'YQ==', b: '' }, immutable: true }),
  lease: (t) =>
    t.lease('a', { holderIdentity: 'a', renewTime: '2001-01-01T00:00:00.000001Z', leaseTransitions: 1 }, metadata),
  revision: (t) => t.object('apps/v1', 'ControllerRevision', 'a', { data: { a: [1] }, revision: 2 }),
  budget: (t) => t.budget('a', { minAvailable: 1 }),
};

const change = record({
  how: pick('drop', 'repeat', 'split', 'empty', 'value', 'unknown', 'reverse', 'renumber', 'retype', 'cut'),
  field: fc.nat(999),
  value: fc.nat(9),
});

export const casesPerHistory = 30;
export const histories = steps(casesPerHistory, [
  1,
  record({ object: pick(...Object.keys(OBJECTS)), changes: some(change, 1, 2) }),
]);

/** A listed difference: Go's generated code names the field and the type. */
export function mask({ body }) {
  if (body?.message) body.message = body.message.replace(/(cannot be handled as a \w+: ).*/s, '$1<malformed>');
}

/**
 * Fields as {number, type, value, schema}. A value is a bigint, bytes, or the fields of a struct. Other messages, such
 * as a map's entry, stay bytes: kube-apiserver reads malformed ones by accident, which is a listed difference.
 */
function parse(bytes, { wire }) {
  const reader = new BinaryReader(bytes);
  const fields = [];
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    const { field, inlined } = wire.find((each) => each.number === number);
    const schema = inlined ?? field.schema.items ?? field.schema;
    const value = type === WireType.Varint ? BigInt(reader.int64()) : Buffer.from(reader.bytes());
    const alike = wire.filter(
      (each) => each.field?.schema.kind === (field?.schema.kind === 'list' ? undefined : schema.kind),
    );
    fields.push({ number, type, schema, alike, value: schema.kind === 'struct' ? parse(value, schema) : value });
  }
  return fields;
}

function serialize(fields) {
  const writer = new BinaryWriter();
  for (const { number, type, value, cut = 0 } of fields) {
    writer.tag(number, type);
    const bytes = Array.isArray(value) ? serialize(value) : value;
    if (type === WireType.Varint) writer.int64(value);
    else writer.bytes(bytes.subarray(0, Math.max(bytes.length - cut, 0)));
  }
  return Buffer.from(writer.finish());
}

const placesIn = (fields) =>
  fields.flatMap((field) => [{ fields, field }, ...(Array.isArray(field.value) ? placesIn(field.value) : [])]);

const INTEGERS = [0n, 1n, 2n, -1n, 80n, 65536n, 2n ** 31n, 2n ** 32n + 1n, 2n ** 53n + 1n, -(2n ** 63n)];
// Only ASCII, since text that is cut into invalid UTF-8 is a listed difference.
const TEXTS = ['a', 'b', 'A b', '1', '1500m', '10%', 'a-', 'web', 'Never', 'a.test/b'];

function apply(message, { how, field: index, value }) {
  // Most fields are written although they are unset, and say little.
  const places = placesIn(message).filter(({ field }) => field.value.length > 0 || field.value > 0n);
  if (places.length === 0) return;
  const { fields, field } = places[index % places.length];
  const isMessage = Array.isArray(field.value);
  const isPlain = /^(struct|string|bytes)$/.test(field.schema.kind);
  if (how === 'drop') fields.splice(fields.indexOf(field), 1);
  else if (how === 'repeat' && field.schema.kind !== 'any') fields.push({ ...field });
  else if (how === 'split' && isMessage)
    fields.push({ ...field, value: field.value.splice(value % field.value.length) });
  else if (how === 'empty') field.value = field.type === WireType.Varint ? 0n : [];
  else if (how === 'unknown') fields.splice(value, 0, { ...field, number: 1000 });
  else if (how === 'reverse') fields.reverse();
  else if (how === 'renumber' && !isMessage)
    field.number = field.alike[value % field.alike.length]?.number ?? field.number;
  else if (how === 'retype')
    Object.assign(
      field,
      field.type === WireType.Varint
        ? { type: WireType.LengthDelimited, value: Buffer.from([1]) }
        : { type: WireType.Varint, value: 1n },
    );
  else if (how === 'cut' && isPlain) field.cut = 1 + (value % 3);
  else if (field.type === WireType.Varint) field.value = INTEGERS[value];
  else if (/^(string|bytes)$/.test(field.schema.kind)) field.value = Buffer.from(TEXTS[value]);
}

export async function play(t, history) {
  for (const { object: name, changes } of history) {
    const object = OBJECTS[name](t);
    const schema = catalog.kind(object.apiVersion, object.kind);
    const [{ value: message }] = parse(encodeAsField(2, schema, decodeValue(schema, object)), {
      wire: [{ number: 2, inlined: schema }],
    });
    for (const each of changes) apply(message, each);
    const field = new BinaryWriter().tag(2, WireType.LengthDelimited).bytes(serialize(message)).finish();
    const body = inEnvelope(object.apiVersion, object.kind, field);
    await t.send('POST', t.collection(object), body, { at: '?dryRun=All', type: TYPE });
  }
}
