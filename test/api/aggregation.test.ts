import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { mockServer, upgrade } from '../support/mock-server.ts';
import { pki, testServer } from '../support/server.ts';

const API_SERVICES = '/apis/apiregistration.k8s.io/v1/apiservices';
const SERVICES = '/api/v1/namespaces/default/services';
const BASE = '/apis/gadgets.example/v1';
const GADGETS = `${BASE}/namespaces/default/gadgets`;
const AGGREGATED = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };

const api = testServer();
const eventually = (check) => vi.waitFor(check, { timeout: 10_000, interval: 20 });
const availability = async () => (await api.must.get(`${API_SERVICES}/v1.gadgets.example`)).status.conditions?.[0];

const DOCUMENTS = {
  [BASE]: {
    resources: [
      { name: 'gadgets', singularName: 'gadget', namespaced: true, kind: 'Gadget', verbs: ['list'] },
      { name: 'gadgets/status', namespaced: true, kind: 'Gadget', verbs: ['get'] },
    ],
  },
  '/openapi/v2': {
    paths: {
      [`${BASE}/gadgets`]: { get: { responses: { 200: { schema: { $ref: '#/definitions/Gadget' } } } } },
      '/version/': {},
    },
    definitions: { Gadget: { properties: { part: { $ref: '#/definitions/Part' } } }, Part: {}, Unused: {} },
  },
  '/openapi/v3': {
    paths: {
      [BASE.slice(1)]: { serverRelativeURL: `/openapi/v3${BASE}?hash=AB` },
      'apis/gadgets.example': { serverRelativeURL: '/openapi/v3/apis/gadgets.example?hash=CD' },
    },
  },
  '/openapi/v3/apis/gadgets.example?hash=CD': { openapi: '3.0.1' },
  [`/openapi/v3${BASE}?hash=AB`]: { openapi: '3.0.0' },
};

async function register(spec) {
  const priorities = { groupPriorityMinimum: 100, versionPriority: 1 };
  await api.must.post(API_SERVICES, {
    metadata: { name: 'v1.gadgets.example' },
    spec: { group: 'gadgets.example', version: 'v1', ...priorities, ...spec },
  });
  onTestFinished(() => api.delete(`${API_SERVICES}/v1.gadgets.example`));
}

async function service(spec) {
  await api.must.post(SERVICES, { metadata: { name: 'mock' }, spec });
  onTestFinished(() => api.delete(`${SERVICES}/mock`));
}

async function aggregate(handle, certifiedFor = 'mock.default.svc') {
  const mock = await mockServer(
    (call, response) => {
      if (call.url.startsWith(GADGETS)) return handle(call, response);
      return call.url in DOCUMENTS ? { body: DOCUMENTS[call.url] } : { status: 404 };
    },
    [certifiedFor],
  );
  await service({ type: 'ExternalName', externalName: '127.0.0.1' });
  await register({ caBundle: mock.caBundle, service: { namespace: 'default', name: 'mock', port: mock.port } });
  await eventually(async () => expect(await availability()).toMatchObject({ status: 'True' }));
  return mock;
}

test('built-in and custom versions are registered as local', async () => {
  expect(await api.must.get(`${API_SERVICES}/v1.apps`)).toMatchObject({
    spec: { group: 'apps', groupPriorityMinimum: 17800 },
    status: { conditions: [{ type: 'Available', status: 'True', reason: 'Local' }] },
  });
  await api.must.post(DEFINITIONS, definitionOf('Hat', { group: 'shop.example', versions: [{ name: 'v2' }] }));
  await eventually(() => api.must.get(`${API_SERVICES}/v2.shop.example`));
  await api.must.delete(`${DEFINITIONS}/hats.shop.example`);
  await eventually(async () => expect((await api.get(`${API_SERVICES}/v2.shop.example`)).status).toBe(404));
});

test("a user's local APIService sets the order of unaggregated discovery", async () => {
  const group = 'ordered.example';
  const spec = { group, version: 'v1', groupPriorityMinimum: 17_950, versionPriority: 500 };
  await api.must.post(API_SERVICES, { metadata: { name: `v1.${group}` }, spec });
  await api.must.post(DEFINITIONS, definitionOf('Cup', { group, versions: [{}, { name: 'v2' }] }));
  await eventually(() => api.must.get(`/apis/${group}/v1/cups`));
  expect((await api.must.get('/apis')).groups[1]).toMatchObject({ name: group, preferredVersion: { version: 'v1' } });
  await api.must.delete(`${API_SERVICES}/v1.${group}`);
  expect((await api.must.get(`/apis/${group}`)).preferredVersion.version).toBe('v2');
});

test('backends are told whom to believe', async () => {
  const { data } = await api.must.get('/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication');
  expect(data).toMatchObject({
    'requestheader-client-ca-file': pki.files['front-proxy-ca.crt'],
    'requestheader-allowed-names': '["front-proxy-client"]',
  });
});

test('the backend learns who is calling from the server alone', async () => {
  const mock = await aggregate(({ body }) => ({ status: 202, body }));
  const forged = { 'x-remote-user': 'root', 'x-remote-extra-scope': 'all', authorization: 'Basic eDp5' };
  expect(await api.post(`${GADGETS}?a=b`, 'sent', forged)).toMatchObject({ status: 202, text: 'sent' });
  const { client, headers, url } = mock.calls.at(-1);
  expect({ client, url }).toEqual({ client: 'front-proxy-client', url: `${GADGETS}?a=b` });
  expect(headers).toMatchObject({ 'x-remote-user': 'admin', 'x-remote-group': 'system:masters, system:authenticated' });
  expect(Object.keys(headers).filter((name) => /authorization|scope/.test(name))).toEqual([]);

  const before = mock.calls.length;
  expect((await (await api.asUser('nobody')).get(GADGETS)).status).toBe(403);
  expect(mock.calls).toHaveLength(before);
});

test('the body of a DELETE cannot pass for a second request', async () => {
  const mock = await aggregate(() => ({}));
  const smuggled = `GET ${GADGETS}/smuggled HTTP/1.1\r\nHost: x\r\n\r\n`;
  await api.must.delete(`${GADGETS}/one`, smuggled);
  expect(mock.calls.filter(({ url }) => url.startsWith(GADGETS))).toMatchObject([{ method: 'DELETE', body: smuggled }]);
});

test('a watch streams, and ends at the backend when the client leaves', async () => {
  let closed: Promise<unknown>;
  await aggregate((_, response) => {
    closed = once(response, 'close');
    response.write('{"type":"ADDED"}\n');
  });
  const watch = await api.watch(GADGETS);
  expect(await watch.take(1)).toEqual([{ type: 'ADDED' }]);
  watch.close();
  await closed;
});

test('an upgrade is tunnelled', async () => {
  const mock = await aggregate(() => ({}));
  const { status, socket } = await upgrade(api.port, `${GADGETS}/one/console`);
  expect(status).toBe(101);
  socket.write('ping');
  expect(String(await once(socket, 'data'))).toBe('ping');
  expect(await text(socket.end())).toBe('');
  expect(mock.calls.at(-1).headers['x-remote-user']).toBe('admin');
});

test('discovery and OpenAPI include the group', async () => {
  await aggregate(() => ({}));
  const { items } = await api.must.get('/apis', AGGREGATED);
  expect(items.at(-1).versions).toMatchObject([
    { freshness: 'Current', resources: [{ resource: 'gadgets', subresources: [{ subresource: 'status' }] }] },
  ]);
  expect((await api.must.get('/apis/gadgets.example')).preferredVersion.version).toBe('v1');

  const { paths, definitions } = await api.must.get('/openapi/v2');
  expect(paths).toHaveProperty([`${BASE}/gadgets`]);
  expect(paths['/version/']).toHaveProperty('get');
  expect(['Gadget', 'Part', 'Unused'].filter((name) => name in definitions)).toEqual(['Gadget', 'Part']);
  const index = JSON.parse((await api.get('/openapi/v3')).text);
  expect(await api.must.get(index.paths[BASE.slice(1)].serverRelativeURL)).toEqual({ openapi: '3.0.0' });
  expect(await api.must.get(index.paths['apis/gadgets.example'].serverRelativeURL)).toEqual({ openapi: '3.0.1' });
});

test('a redirect is not passed on', async () => {
  await aggregate(() => ({ status: 307, headers: { location: 'https://127.0.0.1:1/' } }));
  const { status, headers } = await api.get(GADGETS);
  expect([status, headers.location]).toEqual([502, undefined]);
});

test('a backend with the wrong certificate gets no request', async () => {
  const mock = await aggregate(() => ({}), 'other.default.svc');
  expect(await api.get(GADGETS)).toMatchObject({
    status: 503,
    text: expect.stringContaining('x509: certificate is valid for'),
  });
  expect(mock.calls.filter(({ url }) => url.startsWith(GADGETS))).toEqual([]);
});

test('a backend that hangs or is down fails only its own group', async () => {
  const mock = await aggregate(() => undefined);
  const hanging = api.get(`${GADGETS}?timeout=300ms`);
  expect((await api.get('/apis', AGGREGATED)).status).toBe(200);
  expect((await hanging).status).toBe(504);
  mock.stop();
  expect((await api.get(GADGETS)).status).toBe(503);
});

test('availability follows the Service and its endpoints', async () => {
  await register({ insecureSkipTLSVerify: true, service: { namespace: 'default', name: 'mock' } });
  await eventually(async () => expect(await availability()).toMatchObject({ reason: 'ServiceNotFound' }));
  expect(await api.get(GADGETS)).toMatchObject({ status: 503, text: 'service unavailable\n' });
  expect((await api.must.get('/apis', AGGREGATED)).items.at(-1).versions).toEqual([
    { version: 'v1', freshness: 'Stale' },
  ]);
  await service({ ports: [{ port: 443 }] });
  await eventually(async () => expect(await availability()).toMatchObject({ reason: 'EndpointsNotFound' }));
});

test('a tunnel outlives the deadline of its request', async () => {
  await aggregate(() => ({}));
  const { socket } = await upgrade(api.port, `${GADGETS}/one/console?timeout=500ms`);
  await sleep(700);
  socket.write('ping');
  expect(String(await once(socket, 'data'))).toBe('ping');
  socket.destroy();
});

test('the backend gets the query that was authorized, and no other spelling of it', async () => {
  const mock = await aggregate(() => ({}));
  await api.get(`${GADGETS}?z=1&fieldSelector=a;b&?x=a+b&y=%zz`);
  expect(mock.calls.at(-1).url).toBe(`${GADGETS}?%3Fx=a+b&z=1`);
});

test('a caller cannot tell the backend where its request came in', async () => {
  const mock = await aggregate(() => ({}));
  await api.get(GADGETS, { 'x-forwarded-uri': '/other', 'x-forwarded-host': 'other', 'x-forwarded-proto': 'http' });
  const expected = {
    'x-forwarded-uri': GADGETS,
    'x-forwarded-host': `127.0.0.1:${mock.port}`,
    'x-forwarded-proto': 'https',
  };
  expect(mock.calls.at(-1).headers).toMatchObject(expected);
});
