import { once } from 'node:events';
import tls from 'node:tls';
import { gunzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from 'vitest';
import { decodeYaml } from '../../src/machinery/yaml/decode.ts';
import { fromProtobuf, PROTOBUF } from '../support/protobuf.ts';
import { pki, startTestServer, testServer } from '../support/server.ts';

const api = testServer();
const MAPS = '/api/v1/namespaces/default/configmaps';
const as = (kind) => ({ accept: `application/json;as=${kind};g=meta.k8s.io;v=v1` });

beforeAll(async () => {
  await api.must.post(MAPS, '{"metadata":{"name":"small"},"data":{"9":"yes","10":"é<","__proto__":"a\\nb"}}');
  await api.must.post(MAPS, { metadata: { name: 'large' }, data: { a: 'x'.repeat(600_000) } });
});

describe.each([`${MAPS}/small`, `${MAPS}/absent`, MAPS, `${MAPS}?labelSelector=none`])('%s', (path) => {
  test('is the same in JSON, indented JSON, YAML and protobuf', async () => {
    const { body } = await api.get(path);
    const pretty = await api.get(path, { 'user-agent': 'curl/8' });
    expect([pretty.body, pretty.text.startsWith('{\n  "kind"')]).toEqual([body, true]);
    expect(decodeYaml((await api.get(path, { accept: 'application/yaml' })).bytes).value).toEqual(body);
    const decoded = fromProtobuf((await api.get(path, { accept: PROTOBUF })).bytes);
    expect(decoded.items === null ? { ...decoded, items: [] } : decoded).toEqual(body);
  });
});

test('a body can be protobuf or YAML', async () => {
  const { bytes } = await api.get(`${MAPS}/small`, { accept: PROTOBUF });
  const edited = Buffer.from(bytes.toString('latin1').replace('yes', 'yep'), 'latin1');
  expect((await api.put(`${MAPS}/small?dryRun=All`, edited, { 'content-type': PROTOBUF })).text).toContain(
    '"data":{"10":"é\\u003c","9":"yep","__proto__":"a\\nb"}',
  );
  const yaml = await api.post(`${MAPS}?dryRun=All`, 'metadata: {name: a}\nimmutable: yes\n', {
    'content-type': 'application/yaml',
  });
  expect(yaml.body.immutable).toBe(true);
});

test('a watch in protobuf is frames with their length', async () => {
  const { stream, close } = await api.watch(`${MAPS}?fieldSelector=metadata.name=small`, { accept: PROTOBUF });
  const [frame] = await once(stream, 'data');
  close();
  expect(frame.readUInt32BE()).toBe(frame.length - 4);
  expect(fromProtobuf(frame.subarray(frame.indexOf('k8s\0'))).metadata.name).toBe('small');
});

test('only large answers are compressed', async () => {
  const gzip = { 'accept-encoding': 'gzip' };
  expect((await api.get(`${MAPS}/small`, gzip)).headers['content-encoding']).toBeUndefined();
  for (const path of [`${MAPS}/large`, MAPS])
    expect(String(gunzipSync((await api.get(path, gzip)).bytes))).toBe((await api.get(path)).text);
});

test('objects can be shown as a Table, or as their metadata', async () => {
  const table = await api.must.get(MAPS, as('Table'));
  expect(table.columnDefinitions.map(({ name }) => name)).toEqual(['Name', 'Data', 'Age']);
  expect(table.rows[1]).toMatchObject({
    cells: ['small', 3, expect.any(String)],
    object: { kind: 'PartialObjectMetadata' },
  });
  expect(Object.keys((await api.must.get(MAPS, as('PartialObjectMetadataList'))).items[0])).toEqual([
    'kind',
    'apiVersion',
    'metadata',
  ]);
});

test.each([
  ['a body past 3 MiB', () => api.post(MAPS, '{}'.padEnd((3 << 20) + 1)), 413],
  ['malformed JSON', () => api.post(MAPS, '{"metadata":'), 400],
  ['another kind', () => api.post(MAPS, { kind: 'Secret' }), 400],
  ['garbage as protobuf', () => api.post(MAPS, 'k8s\0\x12\xff', { 'content-type': PROTOBUF }), 400],
  ['an unknown format', () => api.post(MAPS, '', { 'content-type': 'text/plain' }), 415],
  ['a wildcard that no route knows', () => api.get(MAPS, { accept: 'application/*' }), 406],
  ['an unknown answer', () => api.get(MAPS, { accept: 'text/html' }), 406],
  ['a POST to an object', () => api.post(`${MAPS}/small`, {}), 405],
  ['an inherited name', () => api.get('/api/v1/constructor'), 404],
  ['dots in a path', () => api.get(`${MAPS}/../configmaps/small`), 404],
  ['an escaped name', () => api.get(`${MAPS}/%2E%2E`), 400],
])('%s gets a Status', async (_, send, code) => expect((await send()).body).toMatchObject({ kind: 'Status', code }));

test('a body that stalls is given up at its timeout, and is not stored', async () => {
  const stream = api.session.request({ ':method': 'POST', ':path': `${MAPS}?timeout=50ms` }).on('error', () => {});
  stream.write('{"metadata":{"name":"half"}}');
  expect((await once(stream, 'response'))[0][':status']).toBe(504);
  expect((await api.get(`${MAPS}/half`)).status).toBe(404);
});

test('every resource that discovery lists can be listed', async () => {
  const accept = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
  const groups = [
    ...(await api.must.get('/api', { accept })).items,
    ...(await api.must.get('/apis', { accept })).items,
  ];
  const paths = groups.flatMap(({ metadata: { name }, versions }) =>
    versions.flatMap(({ version, resources }) =>
      resources
        .filter(({ verbs }) => verbs.includes('list'))
        .map(({ resource }) => `/${name ? `apis/${name}` : 'api'}/${version}/${resource}`),
    ),
  );
  expect(paths.length).toBeGreaterThan(50);
  for (const path of paths) expect((await api.must.get(path, as('Table'))).kind).toBe('Table');
});

test('OpenAPI has descriptions, and is cached by its hash', async () => {
  const { serverRelativeURL } = JSON.parse((await api.get('/openapi/v3')).text).paths['apis/coordination.k8s.io/v1'];
  const { body, headers } = await api.get(serverRelativeURL);
  expect(
    body.components.schemas['io.k8s.api.coordination.v1.LeaseSpec'].properties.holderIdentity.description,
  ).toContain('holder');
  expect((await api.get(serverRelativeURL, { 'if-none-match': headers.etag })).status).toBe(304);
});

test('a shutdown finishes requests under way, and ends watches cleanly', async () => {
  const own = await startTestServer();
  const events = (await own.watch(MAPS)).take();
  const writing = own.session.request({ ':method': 'POST', ':path': MAPS });
  await own.must.get('/readyz');
  const stopped = own.server.stop();
  writing.end('{"metadata":{"name":"last"}}').resume();
  expect((await once(writing, 'response'))[0][':status']).toBe(201);
  expect(await events).toEqual([]);
  await stopped;
  await own.stop();
});

test("a pointer to Go's zero time is served as null, also after protobuf", async () => {
  const path = '/apis/coordination.k8s.io/v1/namespaces/default/leases';
  const metadata = { name: 'zero', creationTimestamp: '0001-01-01T00:00:00Z' };
  await api.must.post(path, { metadata, spec: { renewTime: '0001-01-01T00:00:00.000000Z', acquireTime: null } });
  expect((await api.must.get(`${path}/zero`)).spec).toEqual({ renewTime: null });
  expect(fromProtobuf((await api.get(`${path}/zero`, { accept: PROTOBUF })).bytes).spec).toEqual({ renewTime: null });
});

describe('bodies are read as Go reads them', () => {
  const apply = (body, query = '') => api.patch(`${MAPS}/odd?fieldManager=m&dryRun=All${query}`, body, 'apply');
  const head = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: odd}\n';
  const json = (value) => `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"odd"},"data":{"k":"${value}"}}`;

  test('YAML in UTF-16, with no last newline', async () => {
    const { body } = await apply(Buffer.from(`\ufeff${head}data:\n  k: |\n    text`, 'utf16le'));
    expect(body.data).toEqual({ k: 'text' });
  });

  test('an override of a merged key is a warning, or an error if validation is strict', async () => {
    const text = `${head}data: {<<: {k: a}, k: b}`;
    const { body, headers } = await apply(text);
    expect([body.data, headers.warning]).toEqual([{ k: 'b' }, '299 - "line 4: key \\"k\\" already set in map"']);
    expect((await apply(text, '&fieldValidation=Strict')).status).toBe(400);
  });

  test('JSON that is applied is YAML', async () => {
    expect((await apply(json('a\\/b'))).body.message).toContain('yaml: found unknown escape character');
    expect((await api.must.post(`${MAPS}?dryRun=All`, json('a\\/b'))).data).toEqual({ k: 'a/b' });
  });

  test('each stray byte in JSON is replaced', async () => {
    const { data } = await api.must.post(`${MAPS}?dryRun=All`, Buffer.from(json('a\xe2\x82b'), 'latin1'));
    expect(data).toEqual({ k: 'a\ufffd\ufffdb' });
  });

  test('a quantity may have spaces around it, but no newline', async () => {
    const quota = (cpu) => ({ metadata: { name: 'odd' }, spec: { hard: { cpu } } });
    const post = (cpu) => api.post('/api/v1/namespaces/default/resourcequotas?dryRun=All', quota(cpu));
    expect([(await post(' 1 ')).status, (await post('1\n')).status]).toEqual([201, 400]);
  });
});

test.each(['636166c3a9', '636166e921', '00ff80c3fe41', 'efbfbd'])(
  'the bytes %s in the stringData of a protobuf Secret are stored as they are',
  async (hex) => {
    const field = (number, ...parts) => {
      const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
      return Buffer.concat([Buffer.of((number << 3) | 2, bytes.length), bytes]);
    };
    const entry = field(4, field(1, 'key'), field(2, Buffer.from(hex, 'hex')));
    const type = field(1, field(1, 'v1'), field(2, 'Secret'));
    const body = Buffer.concat([Buffer.from('k8s\0'), type, field(2, field(1, field(1, `s${hex}`)), entry)]);
    const { data } = await api.must.post('/api/v1/namespaces/default/secrets', body, { 'content-type': PROTOBUF });
    expect(Buffer.from(data.key, 'base64').toString('hex')).toBe(hex);
  },
);

test('a client that waits for 100 Continue over HTTP/2 gets it', async () => {
  const headers = { ':method': 'POST', ':path': `${MAPS}?dryRun=All`, expect: '100-continue' };
  const stream = api.session.request({ ...headers, 'content-type': 'application/json' });
  await once(stream, 'continue');
  const [answer] = await once(stream.end('{"metadata":{"name":"asked"}}').resume(), 'response');
  expect(answer[':status']).toBe(201);
});

test.each([
  ['ECDHE-ECDSA-AES128-GCM-SHA256', true],
  ['ECDHE-ECDSA-AES128-SHA256', false],
])("TLS 1.2 has Go's suites by default: %s is %s", async (ciphers, isTaken) => {
  const socket = tls.connect({
    host: '127.0.0.1',
    port: api.port,
    maxVersion: 'TLSv1.2',
    ciphers,
    ca: pki.files['ca.crt'],
  });
  expect(
    await once(socket, 'secureConnect').then(
      () => true,
      () => false,
    ),
  ).toBe(isTaken);
  socket.destroy();
});

test("TLS 1.3 takes Go's first suite, whichever the client prefers", async () => {
  const ciphers = 'TLS_AES_256_GCM_SHA384:TLS_AES_128_GCM_SHA256';
  const socket = tls.connect({ host: '127.0.0.1', port: api.port, ciphers, ca: pki.files['ca.crt'] });
  await once(socket, 'secureConnect');
  expect(socket.getCipher().name).toBe('TLS_AES_128_GCM_SHA256');
  socket.destroy();
});

test('an empty list of metadata has null for its items', async () => {
  expect((await api.must.get(`${MAPS}?labelSelector=none`, as('PartialObjectMetadataList'))).items).toBeNull();
});

test('the unknown fields of a strategic patch are reported in order of their paths', async () => {
  await api.must.post(MAPS, { metadata: { name: 'patched' } });
  const { warnings } = await api.patch(`${MAPS}/patched`, { z: 1, metadata: { b: 1 }, a: 1 }, 'strategic');
  expect(warnings).toEqual(['a', 'metadata.b', 'z'].map((path) => `unknown field "${path}"`));
});
