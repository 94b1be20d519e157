// Objects in protobuf: decoded, encoded again, and sent to a real server as a dry run.
import assert from 'node:assert/strict';
import { fixtures } from '../../../parity/fields/samples/fixtures.ts';
import { definitions } from '../../../parity/fields/samples/index.ts';
import { decodeValue } from '../../../src/machinery/codec/decode.ts';
import { decodeProtobuf, decodeProtobufInSteps } from '../../../src/machinery/codec/decode-protobuf.ts';
import { encodeJson } from '../../../src/machinery/codec/encode-json.ts';
import { encodeInEnvelope } from '../../../src/machinery/codec/encode-protobuf.ts';
import { envelopeStart, openEnvelope } from '../../../src/machinery/codec/envelope.ts';
import { DELIMITED, VARINT } from '../../../src/machinery/codec/wire.ts';
import { DecodeError } from '../../../src/machinery/json/exact-parser.ts';
import { parseJson } from '../../../src/machinery/json/parse.ts';
import { finish } from '../../../src/machinery/steps/steps.ts';
import { Catalog } from '../../../src/releases/catalog.ts';
import { checkReason, refused } from '../faults.ts';
import { mutateBytes } from '../mutate.ts';
import { PROTOBUF } from '../protobuf-tree.ts';
import { startFuzzedServer } from '../server.ts';
import { mutateTree, nested, nodesIn, writeTree } from '../tree.ts';

const MOST = 1 << 20;
const MEDIA_TYPE = 'application/vnd.kubernetes.protobuf';
const ACCEPTS = [MEDIA_TYPE, 'application/json', 'application/json;as=Table;v=v1;g=meta.k8s.io'];
/** Once stored, these would have the server call another, or refuse what follows. */
const NEVER_STORED = /^(?:admissionregistration|apiregistration|flowcontrol)\.|ResourceQuota|LimitRange/;

/** kube-apiserver answers these with 500 too. */
const ALSO_500 = [
  'strconv.ParseUint: parsing',
  'failed to allocate requested HealthCheck NodePort',
  'duplicate nodePort: ',
  'target.kind: Unsupported value',
  'target.name: Required value',
  'resource name may not be empty',
];

const catalog = new Catalog();

function seedsOf({ apiVersion, kind, namespace, samples }) {
  const served = catalog.release.groupVersions.find(
    ({ group, version }) => `${group}/${version}`.replace(/^\//, '') === apiVersion,
  );
  const resource = served?.resources.find((each) => each.kind === kind);
  if (!resource) return [];
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  const path = `${root}${resource.namespaced ? `/namespaces/${namespace}` : ''}/${resource.name}`;
  const schema = catalog.kind(apiVersion, kind);
  const hasStatus = resource.subresources?.some(({ name }) => name === 'status');
  return samples
    .filter(({ needs }) => !needs)
    .map(({ object, status, dryRunOnly }) => {
      const bytes = encodeInEnvelope(apiVersion, kind, schema, decodeValue(schema, { ...object, status }));
      const isStored = !dryRunOnly && resource.verbs.includes('update') && !NEVER_STORED.test(`${apiVersion} ${kind}`);
      return { apiVersion, kind, path, schema, object, hasStatus, isStored, message: openEnvelope(bytes).message };
    });
}

const innerOf = (schema) => (schema.kind === 'list' && !schema.wrapped ? schema.items : (schema.message ?? schema));

/** Sets a field that the schema has, which the samples may never set. */
function addField(random, schema, nodes) {
  if (schema.wire.length === 0) return;
  const { number, field, inlined } = random.pick(schema.wire);
  const inner = innerOf(inlined ?? field.schema);
  const wireType = inner.kind === 'number' ? 1 : /^(?:int32|int64|boolean)$/.test(inner.kind) ? VARINT : DELIMITED;
  const tag = number * 8 + wireType;
  if (inner.kind !== 'struct')
    return void nodes.push({ tag, bytes: random.oneIn(3) && wireType ? Buffer.alloc(0) : PROTOBUF.edge(random, tag) });
  const found = nodes.find((node) => node.tag === tag && node.children) ?? nodes[nodes.push({ tag, children: [] }) - 1];
  if (!random.oneIn(8)) addField(random, inner, found.children);
}

/** The one type that holds itself is the schema of a CustomResourceDefinition. These are `not`, `allOf` and `items`. */
function deepDefinition(random, { message }) {
  const tagsOf = (numbers) => numbers.map((number) => number * 8 + DELIMITED);
  const schema = nested(PROTOBUF, tagsOf(random.pick([[28], [25], [1, 24]])), 2 * random.size(5000), Buffer.alloc(0));
  const roots = PROTOBUF.read(message);
  const version = roots.find(({ tag }) => tag >> 3 === 2).children.find(({ tag }) => tag >> 3 === 7);
  version.children.push({ tag: 4 * 8 + DELIMITED, bytes: nested(PROTOBUF, tagsOf([1]), 1, schema) });
  return writeTree(PROTOBUF, roots);
}

function mutate(random, seed, donors) {
  if (seed.kind === 'CustomResourceDefinition' && random.oneIn(10)) return deepDefinition(random, seed);
  if (random.oneIn(6)) return mutateBytes(random, seed.message, MOST);
  if (random.oneIn(2)) return mutateTree(random, PROTOBUF, seed.message, donors, MOST);
  const roots = PROTOBUF.read(seed.message);
  for (let left = random.size(8); left > 0; left--) addField(random, seed.schema, roots);
  return writeTree(PROTOBUF, roots);
}

/** Whatever is decoded can be written, and read back, in both encodings. */
function isDecoded({ apiVersion, kind }, bytes) {
  const schema = catalog.kind(apiVersion, kind);
  let [message, object] = [];
  try {
    ({ message } = openEnvelope(bytes));
    object = decodeProtobuf(schema, message);
  } catch (error) {
    if (message) assert.throws(() => finish(decodeProtobufInSteps(schema, message, 16)), DecodeError);
    return refused(error, DecodeError);
  }
  const json = encodeJson(schema, object);
  assert.equal(encodeJson(schema, finish(decodeProtobufInSteps(schema, message, 16))), json);
  decodeValue(schema, parseJson(json).value);
  decodeProtobuf(schema, openEnvelope(encodeInEnvelope(apiVersion, kind, schema, object)).message);
  return true;
}

export async function start() {
  const server = await startFuzzedServer();
  const seeds = definitions.flatMap(seedsOf);
  const donors = seeds.flatMap(({ message }) => nodesIn(PROTOBUF.read(message)));
  for (const [path, object] of fixtures) await server.create(path, object);
  for (const { path, object, isStored } of seeds) if (isStored) await server.create(path, object);

  return {
    stop: server.stop,
    draw(random) {
      const seed = random.pick(seeds);
      const { apiVersion, kind, path, object, isStored, hasStatus } = seed;
      const message = mutate(random, seed, donors);
      const whole = Buffer.concat([envelopeStart(apiVersion, kind, message.length), message]);
      const bytes = random.oneIn(20)
        ? Buffer.concat([mutateBytes(random, whole.subarray(0, 40)), whole.subarray(40)])
        : whole;
      const named = `${path}/${object.metadata.name}`;
      const updates = [
        ['PUT', named],
        ['PUT', hasStatus ? `${named}/status` : named],
      ];
      const [method, url] = random.pick([['POST', path], ...(isStored ? updates : [])]);
      return { apiVersion, kind, bytes, sent: random.oneIn(2) && { method, url, accept: random.pick(ACCEPTS) } };
    },
    async run(input) {
      const { bytes, sent } = input;
      const isAccepted = isDecoded(input, bytes);
      if (!sent) return isAccepted;
      const headers = { 'content-type': MEDIA_TYPE, accept: sent.accept };
      const answer = await server.request(sent.method, `${sent.url}?dryRun=All`, bytes, headers);
      const text = answer.bytes.toString();
      if (answer.status >= 400) checkReason(text);
      assert.ok(
        answer.status < 500 || ALSO_500.some((known) => text.includes(known)),
        `${answer.status}: ${text.slice(0, 500)}`,
      );
      assert.ok(isAccepted || answer.status >= 400);
      return isAccepted;
    },
  };
}
