// The proxies, and how kubelets and Services are found.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MAX_PAGE_BYTES } from '../../src/endpoints/streaming/links.ts';
import { ResourceTable } from '../../src/registry/resource-table.ts';
import { podProxy } from '../../src/resources/core/connections/proxies.ts';
import { register, rule } from '../support/admission.ts';
import { fileWith, serverWith } from '../support/configured.ts';
import { mockServer, upgrade } from '../support/mock-server.ts';
import { pki, scratchFolder, startTestServer, testServer } from '../support/server.ts';
import { placePod } from '../support/stand-in-kubelet.ts';

const DEFAULT = '/api/v1/namespaces/default';
const PROXY = `${DEFAULT}/services/https:web:ui/proxy`;
const api = testServer();

async function behindService(handle, targetRef = {}) {
  const mock = await mockServer(handle);
  const metadata = { name: 'web' };
  const ip = '127.0.0.1';
  await api.must.post(`${DEFAULT}/pods`, { metadata, spec: { containers: [{ name: 'a', image: 'i' }] } });
  await api.must.patch(`${DEFAULT}/pods/web/status`, { status: { podIP: ip, podIPs: [{ ip }] } });
  await api.must.post(`${DEFAULT}/services`, { metadata, spec: { ports: [{ name: 'ui', port: 443 }] } });
  // Validation keeps loopback addresses out of Endpoints, so the lookup is given these.
  const addresses = [{ ip, targetRef: { kind: 'Pod', namespace: 'default', ...metadata, ...targetRef } }];
  const endpoints = { metadata, subsets: [{ addresses, ports: [{ name: 'ui', port: mock.port }] }] };
  const { of } = ResourceTable.prototype;
  const spy = vi.spyOn(ResourceTable.prototype, 'of').mockImplementation(function (apiVersion, resource) {
    return resource === 'endpoints' ? { get: () => endpoints } : of.call(this, apiVersion, resource);
  });
  onTestFinished(async () => {
    spy.mockRestore();
    await Promise.all([api.delete(`${DEFAULT}/pods/web`), api.delete(`${DEFAULT}/services/web`)]);
  });
  return mock;
}

test.each(['ui', '443'])(
  "the port %s of a Service gets the request, without the caller's credentials",
  async (port) => {
    const mock = await behindService(() => ({
      status: 202,
      body: 'done',
      headers: { 'access-control-allow-origin': '*' },
    }));
    const path = `${DEFAULT}/services/https:web:${port}/proxy/a%20b/`;
    const sent = { authorization: 'Bearer private', 'x-remote-user': 'admin', 'x-own': 'yes' };
    const answer = await api.post(`${path}?q=1`, { a: 1 }, sent);
    expect(answer).toMatchObject({ status: 202, text: 'done' });
    expect(answer.headers).not.toHaveProperty('access-control-allow-origin');
    const headers = { 'x-own': 'yes', 'x-forwarded-uri': path, host: `127.0.0.1:${api.port}` };
    expect(mock.calls).toMatchObject([
      { method: 'POST', url: '/a%20b/?q=1', body: '{"a":1}', headers, client: undefined },
    ]);
    expect(JSON.stringify(mock.calls)).not.toMatch(/private|x-remote-user/);
  },
);

test.each([
  ['/a/../b', '/b'],
  ['/./b/', '/b/'],
  ['//a//b', '/a/b'],
  ['/../../b', '/b'],
])('%s reaches the pod as %s', async (sent, cleaned) => {
  const mock = await behindService(() => ({}));
  await api.get(PROXY + sent);
  expect(mock.calls).toMatchObject([{ url: cleaned }]);
});

test("an endpoint counts only if it is a pod's in the Service's own namespace", async () => {
  const other = '/api/v1/namespaces/kube-public';
  await api.must.post(`${other}/serviceaccounts`, { metadata: { name: 'default' } });
  await api.must.post(`${other}/pods`, {
    metadata: { name: 'web' },
    spec: { containers: [{ name: 'a', image: 'i' }] },
  });
  await api.must.patch(`${other}/pods/web/status`, { status: { podIP: '127.0.0.1', podIPs: [{ ip: '127.0.0.1' }] } });
  const mock = await behindService(() => ({}), { namespace: 'kube-public' });
  expect((await api.get(`${PROXY}/`)).status).toBe(503);
  expect(mock.calls).toEqual([]);
});

test("a front proxy's own identity headers do not reach a pod", async () => {
  const own = await serverWith({
    'requestheader-client-ca-file': fileWith(pki.files['ca.crt']),
    'requestheader-allowed-names': 'nobody',
    'requestheader-username-headers': 'X-User',
  });
  const metadata = { name: 'web' };
  await own.must.post(`${DEFAULT}/serviceaccounts`, { metadata: { name: 'default' } });
  await own.must.post(`${DEFAULT}/pods`, { metadata, spec: { containers: [{ name: 'a', image: 'i' }] } });
  await own.must.patch(`${DEFAULT}/pods/web/status`, { status: { podIP: '127.0.0.1', podIPs: [{ ip: '127.0.0.1' }] } });
  await own.must.post(`${DEFAULT}/services`, { metadata, spec: { ports: [{ name: 'ui', port: 443 }] } });
  const mock = await behindService(() => ({}));
  await own.must.get(`${PROXY}/`, { 'x-user': 'admin', 'x-own': 'yes' });
  expect(mock.calls[0].headers).toHaveProperty('x-own');
  expect(mock.calls[0].headers).not.toHaveProperty('x-user');
});

test('redirects lead through the proxy', async () => {
  await behindService(() => ({ status: 302, headers: { location: '/login?next=/' } }));
  expect(await api.get(`${PROXY}?q=1`)).toMatchObject({ status: 301, headers: { location: `${PROXY}/?q=1` } });
  expect(await api.get(`${PROXY}/`)).toMatchObject({ status: 302, headers: { location: `${PROXY}/login?next=/` } });
});

test('links in a page lead through the proxy, unless the page is too long', async () => {
  let body = '<a href="/é">';
  await behindService(() => ({ body, headers: { 'content-type': 'text/html; charset=utf-8' } }));
  expect((await api.get(`${PROXY}/`)).text).toBe(`<a href="${PROXY}/é">`);
  body += 'x'.repeat(2 * MAX_PAGE_BYTES);
  expect((await api.get(`${PROXY}/`)).text === body).toBe(true);
});

test('an upgrade is carried', async () => {
  const mock = await behindService(() => ({}));
  const { socket } = await upgrade(api.port, `${PROXY}/live?q=1`);
  socket.write('ping');
  expect(String(await once(socket, 'data'))).toBe('ping');
  socket.destroy();
  expect(mock.calls).toMatchObject([{ url: '/live?q=1' }]);
});

test('an endpoint that is down is explained', async () => {
  const { stop, port } = await behindService(() => ({}));
  stop();
  const refused = `dial tcp 127.0.0.1:${port}: connect: connection refused`;
  expect((await api.get(`${PROXY}/`)).body).toMatchObject({
    code: 503,
    message: `error trying to reach service: ${refused}`,
  });
  expect(JSON.parse((await upgrade(api.port, `${PROXY}/`)).text).message).toBe(`error dialing backend: ${refused}`);
});

test('a kubelet is dialled at its preferred address, with the certificate that is in the file now', async () => {
  const folder = scratchFolder();
  const client = { certificate: { path: join(folder, 'crt') }, key: { path: join(folder, 'key') } };
  async function issue(name) {
    const pair = await pki.ca.client(name);
    for (const part of ['certificate', 'key']) writeFileSync(client[part].path, pair[part]);
  }
  await issue('first');
  const kubelets = { client, addressTypes: ['ExternalIP', 'InternalIP', 'Hostname'] };
  const server = await startTestServer({ change: (options) => ({ ...options, kubelets, reloadIntervalMs: 20 }) });
  onTestFinished(server.stop);
  await server.must.post(`${DEFAULT}/serviceaccounts`, { metadata: { name: 'default' } });
  await placePod(server, 'p', (await mockServer(({ client }) => ({ body: client }))).port);
  const hostname = { op: 'add', path: '/status/addresses/0', value: { type: 'Hostname', address: '127.0.0.2' } };
  await server.must.patch('/api/v1/nodes/p/status', [hostname], 'json');

  const shown = async () => (await server.get(`${DEFAULT}/pods/p/log`)).text;
  expect(await shown()).toBe('first');
  await issue('second');
  await vi.waitFor(async () => expect(await shown()).toBe('second'), 5000);
});

test('with routing to endpoints, a webhook is not dialled at its cluster IP', async () => {
  const server = await startTestServer({ change: (options) => ({ ...options, routesToEndpoints: true }) });
  onTestFinished(server.stop);
  await server.must.post(`${DEFAULT}/services`, { metadata: { name: 'hook' }, spec: { ports: [{ port: 443 }] } });
  const clientConfig = { service: { namespace: 'default', name: 'hook' } };
  const webhook = { name: 'a.example.com', sideEffects: 'None', admissionReviewVersions: ['v1'], clientConfig };
  await register(server, 'validatingwebhookconfigurations', {
    metadata: { name: 'hooks' },
    webhooks: [{ ...webhook, rules: [rule('configmaps')] }],
  });
  const { body } = await server.post(`${DEFAULT}/configmaps`, { metadata: { name: 'a' } });
  expect(body.message).toContain('no endpoints available for service "hook"');
});

test('an address with leading zeros is dialled as the API reads it, and not as octal', () => {
  const pod = { spec: {}, status: { podIPs: [{ ip: '0177.0.0.01' }] } };
  const env = { views: { of: () => ({ get: () => pod }) } };
  expect(podProxy.locate({ namespace: 'default', name: 'web:80' }, {}, env).host).toBe('177.0.0.1');
});
