// Requests that are within every limit, and are made to be slow.
import type { OutgoingHttpHeaders } from 'node:http2';
import { setTimeout as sleep } from 'node:timers/promises';
import { encodeInEnvelope } from '../src/machinery/codec/encode-protobuf.ts';
import { fieldStart } from '../src/machinery/codec/envelope.ts';
import { Catalog } from '../src/releases/catalog.ts';
import { type Client, PROTOBUF } from './client.ts';

export interface Input {
  readonly method: string;
  readonly path: string;
  readonly body: string | Buffer | undefined;
  readonly headers: OutgoingHttpHeaders;
  /** The one that shows that it went as far as it was meant to. */
  readonly status: number;
}

const CORE = '/api/v1/namespaces/default';
const MAPS = `${CORE}/configmaps`;
const GROUP = 'bench.example.com';
const CUSTOM = `/apis/${GROUP}/v1/namespaces/default/samples`;
const POLICIES = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic';
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const DRY = '?dryRun=All';

const sent = (type: string): OutgoingHttpHeaders => ({ 'content-type': `application/${type}` });
const [YAML, MERGE] = [sent('yaml'), sent('merge-patch+json')];
const [JSON_PATCH, STRATEGIC] = [sent('json-patch+json'), sent('strategic-merge-patch+json')];
const TABLE = { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' };

const list = <T>(length: number, item: (index: number) => T): T[] => Array.from({ length }, (_, index) => item(index));
/** Short, distinct and in no order. */
const nameOf = (index: number): string => `n${((index * 7919) % 1_000_003).toString(36)}`;
const wide = (length: number, value: unknown = ''): object =>
  Object.fromEntries(list(length, (index) => [nameOf(index), value]));
const deep = (depth: number, inner: unknown): unknown => (depth === 0 ? inner : { a: deep(depth - 1, inner) });

const configMap = (name: string, data: object): object => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data,
});
const sample = (name: string, spec: object): object => ({
  apiVersion: `${GROUP}/v1`,
  kind: 'Sample',
  metadata: { name },
  spec,
});
const pod = (spec: object, name = 'p'): object => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec });
const container = (fields: object, name = 'c'): object => ({ name, image: 'i', ...fields });

function input(status: number, method: string, path: string, body?: object | string, headers = {}): Input {
  const text = typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body;
  return { status, method, path, body: text as Input['body'], headers };
}

const integers = { type: 'array', maxItems: 300, items: { type: 'integer' } };
const SPEC = {
  any: { 'x-kubernetes-preserve-unknown-fields': true },
  pairs: {
    type: 'array',
    maxItems: 9,
    items: { ...integers, 'x-kubernetes-validations': [{ rule: 'self.all(a, self.all(b, a + b >= 0))' }] },
  },
  choices: { type: 'array', items: { type: 'integer', anyOf: list(8, (minimum) => ({ minimum })) } },
  set: { type: 'array', 'x-kubernetes-list-type': 'set', items: { type: 'integer' } },
  filled: { type: 'array', items: { type: 'object', properties: { a: { ...integers, default: list(60, () => 0) } } } },
  text: { type: 'string', pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?\\.)*$' },
};

function definition(kind: string, properties: object): object {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = {
    type: 'object',
    'x-kubernetes-preserve-unknown-fields': true,
    properties: { spec: { type: 'object', properties } },
  };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  return {
    metadata: { name: `${plural}.${GROUP}` },
    spec: { group: GROUP, scope: 'Namespaced', names: { plural, kind }, versions },
  };
}

export async function prepare(client: Client): Promise<void> {
  await client.must('POST', `${CORE}/serviceaccounts`, { metadata: { name: 'default' } });
  await client.must('POST', DEFINITIONS, definition('Sample', SPEC));
  for (let tries = 0; tries < 100 && (await client.call('GET', CUSTOM)).status !== 200; tries++) await sleep(50);
}

function emptyContainers(count: number): Buffer {
  const spec = Buffer.concat([fieldStart(2, 2 * count), Buffer.alloc(2 * count, Buffer.from([0x12, 0]))]);
  const empty = encodeInEnvelope('v1', 'Pod', new Catalog().kind('v1', 'Pod'), {});
  // Of two messages in an envelope, the later counts.
  return Buffer.concat([empty, fieldStart(2, spec.length), spec]);
}

export function worstInputs(client: Client): Record<string, () => Input | Promise<Input>> {
  const known = new Set<string>();
  /** Resolves to the path of an object, which it stores the first time. */
  async function stored(collection: string, name: string, object: () => object, applies = false): Promise<string> {
    const path = `${collection}/${name}`;
    if (!known.has(path))
      await client.must(applies ? 'PATCH' : 'POST', applies ? `${path}?fieldManager=a` : collection, object());
    known.add(path);
    return path;
  }
  const widest = () => stored(MAPS, 'widest', () => configMap('widest', wide(135_000)));
  const applied = () => stored(MAPS, 'applied', () => configMap('applied', wide(65_000)), true);
  const deepest = () =>
    stored(CUSTOM, 'deep', () => sample('deep', { any: deep(900, [...list(50_000, () => 0), 'a\n'.repeat(50_000)]) }));
  const longest = () => stored(CUSTOM, 'long', () => sample('long', { any: list(500_000, () => ({})) }));
  const env = (count: number, from = 0): object[] => list(count, (index) => ({ name: nameOf(from + index) }));
  const crowded = () => stored(`${CORE}/pods`, 'p', () => pod({ containers: [container({ env: env(25_000) })] }));
  const create = (status: number, path: string, body: object | string, headers = {}) =>
    input(status, 'POST', path + DRY, body, headers);

  return {
    'JSON: 270,000 keys': () => create(201, MAPS, configMap('m', wide(270_000))),
    'JSON: 270,000 labels': () => create(201, MAPS, { metadata: { name: 'm', labels: wide(270_000) } }),
    'JSON: a million empty containers': () => create(413, `${CORE}/pods`, pod({ containers: list(1e6, () => ({})) })),
    'JSON: 50,000 empty containers': () => create(422, `${CORE}/pods`, pod({ containers: list(50_000, () => ({})) })),
    'JSON: 340,000 empty volumes': () => create(422, `${CORE}/pods`, pod({ volumes: list(340_000, () => ({})) })),
    'JSON: 750,000 arguments': () =>
      create(201, `${CORE}/pods`, pod({ containers: [container({ args: list(75e4, () => 'a') })] }, 'q')),
    'JSON: 120,000 ports': () =>
      create(
        201,
        `${CORE}/pods`,
        pod({ containers: [container({ ports: list(12e4, () => ({ containerPort: 1 })) })] }, 'q'),
      ),
    'JSON: 40,000 containers': () =>
      create(201, `${CORE}/pods`, pod({ containers: list(40_000, (index) => container({}, nameOf(index))) }, 'q')),
    'JSON: 3 MB of characters to escape': () => create(422, MAPS, { metadata: { name: '<\x7f'.repeat(15e5) } }),
    'JSON: 3 MB that is not UTF-8': () =>
      create(422, MAPS, Buffer.from(`{"data":{"a":"${'\xff'.repeat(3e6)}"}}`, 'latin1')),
    'JSON: 270,000 keys, too many to store': () => input(413, 'POST', MAPS, configMap('m', wide(270_000))),
    'JSON: 135,000 keys, stored': () => input(201, 'POST', MAPS, configMap('kept', wide(135_000))),
    'JSON: 40,000 owners': () =>
      create(201, MAPS, {
        metadata: {
          name: 'm',
          ownerReferences: list(40_000, (index) => ({ apiVersion: 'v1', kind: 'A', name: 'a', uid: nameOf(index) })),
        },
      }),
    'JSON: 230,000 managed fields': () => {
      const fieldsV1 = Object.fromEntries(list(230_000, (index) => [`f:${nameOf(index)}`, {}]));
      return create(201, MAPS, {
        metadata: {
          name: 'm',
          managedFields: [{ manager: 'a', operation: 'Apply', apiVersion: 'v1', fieldsType: 'FieldsV1', fieldsV1 }],
        },
      });
    },
    'JSON: a Role of 30,000 rules': () =>
      create(201, '/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles', {
        metadata: { name: 'r' },
        rules: list(30_000, (index) => ({ apiGroups: [''], resources: [nameOf(index)], verbs: ['get'] })),
      }),
    'JSON: a Service of 60,000 ports': () =>
      create(201, `${CORE}/services`, {
        metadata: { name: 's' },
        spec: { type: 'NodePort', ports: list(60_000, (index) => ({ name: nameOf(index), port: index + 1 })) },
      }),
    'JSON: a definition of 50,000 properties': () =>
      create(201, DEFINITIONS, definition('Wide', wide(50_000, { type: 'string' }))),
    'protobuf: 1.5 million empty containers': () =>
      create(413, `${CORE}/pods`, emptyContainers(15e5), { 'content-type': PROTOBUF }),
    'YAML: 450,000 keys': () => create(201, MAPS, `metadata: {name: m}\nx: {${Object.keys(wide(450_000))}}`, YAML),
    'YAML: one text of 1.5 million lines': () =>
      create(201, MAPS, `metadata: {name: m}\nx: "${'a\n'.repeat(15e5)}"`, YAML),
    'YAML: aliases': () =>
      create(201, MAPS, `metadata: {name: m}\nx: &a [${list(9000, () => '{}')}]\nz: [${list(40, () => '*a')}]`, YAML),
    'JSON Patch: 10,000 removals from a long list': async () =>
      input(
        200,
        'PATCH',
        (await longest()) + DRY,
        list(1e4, () => ({ op: 'remove', path: '/spec/any/0' })),
        JSON_PATCH,
      ),
    'JSON Patch: copies that double a list': async () =>
      input(
        200,
        'PATCH',
        (await stored(MAPS, 'small', () => configMap('small', {}))) + DRY,
        [{ op: 'add', path: '/x', value: [] }, ...list(20, () => ({ op: 'copy', from: '/x', path: '/x/-' }))],
        JSON_PATCH,
      ),
    'JSON Patch: one of 135,000 keys': async () =>
      input(200, 'PATCH', await widest(), [{ op: 'add', path: '/data/a', value: '' }], JSON_PATCH),
    'merge patch: 270,000 keys onto 135,000': async () =>
      input(200, 'PATCH', (await widest()) + DRY, { data: wide(270_000) }, MERGE),
    'strategic merge: 150,000 items into 25,000': async () =>
      input(
        422,
        'PATCH',
        (await crowded()) + DRY,
        { spec: { containers: [{ name: 'c', env: env(150_000, 20_000) }] } },
        STRATEGIC,
      ),
    'apply: 270,000 keys onto 65,000': async () =>
      input(200, 'PATCH', `${await applied()}${DRY}&fieldManager=b`, configMap('applied', wide(270_000))),
    'apply: 65,000 conflicts': async () =>
      input(409, 'PATCH', `${await applied()}?fieldManager=b`, configMap('applied', wide(65_000, 'x'))),
    'apply: 65,000 removals': async () =>
      input(200, 'PATCH', `${await applied()}${DRY}&fieldManager=a`, configMap('applied', {})),
    'apply: 150,000 items of a list': () =>
      input(
        201,
        'PATCH',
        `${CORE}/pods/q${DRY}&fieldManager=a`,
        pod({ containers: [container({ env: env(150_000) })] }, 'q'),
      ),
    'update: 135,000 keys': async () => input(200, 'PUT', await widest(), configMap('widest', wide(135_000))),
    'delete: 500,000 objects': async () => input(200, 'DELETE', (await longest()) + DRY),
    'custom: 270,000 keys': () => create(201, CUSTOM, sample('s', { any: wide(270_000, 0) })),
    'custom: 270,000 keys at the root': () => create(201, CUSTOM, { ...sample('s', {}), ...wide(270_000, 0) }),
    'custom: alternatives for 100,000 items': () => create(201, CUSTOM, sample('s', { choices: list(1e5, () => 9) })),
    'custom: a set of 400,000': () => create(201, CUSTOM, sample('s', { set: list(4e5, (index) => index) })),
    'custom: defaults of 2 MB': () => create(201, CUSTOM, sample('s', { filled: list(20_000, () => ({})) })),
    'custom: a pattern on 1 MB': () => create(201, CUSTOM, sample('s', { text: 'ab.'.repeat(35e4) })),
    'CEL: rules that spend their budget': () =>
      create(201, CUSTOM, sample('s', { pairs: list(9, () => list(300, (index) => index)) })),
    'CEL: a policy whose variables spend its budget': async () => {
      const variables = list(9, (index) => ({
        name: `v${index}`,
        expression: 'object.data.all(a, object.data.all(b, a != "" + b + "."))',
      }));
      const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['secrets'], operations: ['CREATE'] }];
      const validations = [{ expression: `!(${variables.map(({ name }) => `variables.${name}`).join(' && ')})` }];
      await client.must('POST', `${POLICIES}ies`, {
        metadata: { name: 'p' },
        spec: { matchConstraints: { resourceRules }, variables, validations },
      });
      await client.must('POST', `${POLICIES}ybindings`, {
        metadata: { name: 'p' },
        spec: { policyName: 'p', validationActions: ['Deny'] },
      });
      return create(422, `${CORE}/secrets`, { metadata: { name: 's' }, data: wide(300) });
    },
    'get: 135,000 keys as YAML': async () =>
      input(200, 'GET', await widest(), undefined, { accept: 'application/yaml' }),
    'get: 135,000 keys as protobuf': async () => input(200, 'GET', await widest(), undefined, { accept: PROTOBUF }),
    'get: 900 deep as YAML': async () => input(200, 'GET', await deepest(), undefined, { accept: 'application/yaml' }),
    'get: 900 deep, indented': async () => input(200, 'GET', `${await deepest()}?pretty=true`),
    'list: large objects as a Table': async () =>
      input(200, 'GET', (await Promise.all([widest(), applied()])) && MAPS, undefined, TABLE),
    'list: large objects as YAML': async () =>
      input(200, 'GET', (await Promise.all([deepest(), longest()])) && CUSTOM, undefined, {
        accept: 'application/yaml',
      }),
  };
}
