import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { mockServer, upgrade } from '../support/mock-server.ts';
import { pki, startTestServer, testServer } from '../support/server.ts';

const PODS = '/api/v1/namespaces/default/pods';
const api = testServer();

/** The pod `p`, with the containers `a` and `b`, on the node `n`. */
async function onKubelet(handle, { server = api, hosts = undefined } = {}) {
  const kubelet = await mockServer(handle, hosts);
  const addresses = [{ type: 'InternalIP', address: '127.0.0.1' }];
  const status = { addresses, daemonEndpoints: { kubeletEndpoint: { Port: kubelet.port } } };
  await server.must.post('/api/v1/nodes', { metadata: { name: 'n' }, status });
  const containers = ['a', 'b'].map((name) => ({ name, image: 'i' }));
  await server.must.post(PODS, { metadata: { name: 'p' }, spec: { nodeName: 'n', containers } });
  onTestFinished(() =>
    Promise.all([server.delete('/api/v1/nodes/n'), server.delete(`${PODS}/p?gracePeriodSeconds=0`)]),
  );
  return kubelet;
}

test("logs are the kubelet's, which sees none of the client's headers", async () => {
  const kubelet = await onKubelet(({ url }) => ({ body: url }));
  const { text } = await api.get(`${PODS}/p/log?container=b&tailLines=5&follow=1&other=x`, { 'x-private': 'yes' });
  expect(text).toBe('/containerLogs/default/p/b?follow=true&tailLines=5');
  expect(kubelet.calls[0].headers).not.toHaveProperty('x-private');
});

test.each([
  ['', 400, 'choose one of: [a b]'],
  ['container=../x', 400, 'container ../x is not valid for pod p'],
  ['container=a&tailLines=-1', 422, 'must be greater than or equal to 0'],
  ['container=a&tailLines=many', 400, 'invalid syntax'],
  ['container=a', 404, 'could not find the requested resource ( pods/log p)'],
])('logs with %j are refused', async (query, status, message) => {
  await onKubelet(() => ({ status: 404 }));
  const { body } = await api.get(`${PODS}/p/log?${query}`);
  expect(body).toMatchObject({ code: status, message: expect.stringContaining(message) });
});

test("with a CA for kubelets, another host's certificate is refused", async () => {
  const { 'ca.crt': ca, 'admin.crt': certificate, 'admin.key': key } = pki.files;
  const kubelets = { ca: { text: ca }, client: { certificate: { text: certificate }, key: { text: key } } };
  const server = await startTestServer({ change: (options) => ({ ...options, kubelets }) });
  onTestFinished(server.stop);
  await server.must.post('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  const kubelet = await onKubelet(() => ({}), { server, hosts: ['127.0.0.2'] });
  expect((await server.get(`${PODS}/p/log?container=a`)).body.message).toContain(
    'x509: certificate is valid for 127.0.0.2, not 127.0.0.1',
  );
  await server.must.get(`${PODS}/p/log?container=a&insecureSkipTLSVerifyBackend=true`);
  expect(kubelet.calls).toMatchObject([{ client: 'admin' }]);
});

test.each([
  ['exec?container=a&command=ls&command=-l&stdout=true', '/exec/default/p/a?command=ls&command=-l&output=1'],
  ['attach?container=b&stdin=true&tty=true', '/attach/default/p/b?input=1&tty=1'],
  ['portforward?ports=80,81', '/portForward/default/p?port=80%2C81'],
])('%s is tunnelled', async (asked, url) => {
  const kubelet = await onKubelet(() => ({}));
  const { socket } = await upgrade(api.port, `${PODS}/p/${asked}`);
  socket.write('ping');
  expect(String(await once(socket, 'data'))).toBe('ping');
  socket.destroy();
  expect(kubelet.calls).toMatchObject([{ url }]);
  expect((await api.get(`${PODS}/p/${asked}`)).body.message).toBe('Upgrade request required');
});

test('a refused upgrade gets an ordinary answer', async () => {
  expect(await upgrade(api.port, `${PODS}/absent/exec`)).toMatchObject({
    status: 404,
    text: expect.stringContaining('NotFound'),
  });
});

test("no proxy reaches the server's own machine", async () => {
  const kubelet = await onKubelet(() => ({}));
  await api.must.patch(`${PODS}/p/status`, { status: { podIP: '127.0.0.1', podIPs: [{ ip: '127.0.0.1' }] } });
  for (const path of [`${PODS}/https:p:${kubelet.port}/proxy/x`, '/api/v1/nodes/n/proxy/x'])
    expect((await api.get(path)).body).toMatchObject({ code: 400, message: 'address not allowed' });
  expect(kubelet.calls).toEqual([]);
});
