// An Upgrade header on a request that cannot be upgraded changes nothing about it.
import { once } from 'node:events';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { rule, serveWebhooks } from '../support/admission.ts';
import { pki, testServer } from '../support/server.ts';

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const api = testServer();

function ask(method, path, { body = undefined, upgrade = 'h2c', headers = {}, agent = false } = {}) {
  const { 'ca.crt': ca, 'admin.crt': cert, 'admin.key': key } = pki.files;
  const sent = body && JSON.stringify(body);
  const framing = sent && !headers['transfer-encoding'] && { 'content-length': sent.length };
  const all = { connection: 'Upgrade', upgrade, 'content-type': 'application/json', ...framing, ...headers };
  return new Promise((resolve, reject) => {
    const request = https.request({
      host: '127.0.0.1',
      port: api.port,
      method,
      path,
      headers: all,
      ca,
      cert,
      key,
      agent,
    });
    request
      .on('response', async (response) =>
        resolve({ status: response.statusCode, text: await text(response), isReused: request.reusedSocket }),
      )
      .on('error', reject)
      .end(sent);
  });
}

test.each([
  ['h2c', {}],
  ['websocket', {}],
  ['SPDY/3.1', { 'transfer-encoding': 'chunked' }],
])('a delete that asks for %s keeps its dry run', async (upgrade, headers) => {
  const { metadata } = await api.must.post(CONFIG_MAPS, { metadata: { generateName: 'a' } });
  const path = `${CONFIG_MAPS}/${metadata.name}`;
  expect(await ask('DELETE', path, { body: { dryRun: ['All'] }, upgrade, headers })).toMatchObject({ status: 200 });
  expect((await api.get(path)).status).toBe(200);
});

test('creates with long bodies work, and keep their connection', async () => {
  const agent = new https.Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  const body = { metadata: { generateName: 'b' }, data: { a: 'x'.repeat(200_000) } };
  expect(await ask('POST', CONFIG_MAPS, { body, agent })).toMatchObject({ status: 201, isReused: false });
  expect(await ask('POST', CONFIG_MAPS, { body, agent })).toMatchObject({ status: 201, isReused: true });
});

test('a get that offers h2c keeps its connection', async () => {
  const agent = new https.Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  await ask('GET', '/version', { agent });
  expect(await ask('GET', '/version', { agent })).toMatchObject({ status: 200, isReused: true });
});

test('the deadline holds', async () => {
  await api.must.post(CONFIG_MAPS, { metadata: { name: 'slow' } });
  await serveWebhooks(api, 'validating', [
    { rules: [rule('configmaps', ['DELETE'])], answer: () => new Promise(() => {}) },
  ]);
  const { status, text } = await ask('DELETE', `${CONFIG_MAPS}/slow?timeout=100ms`, { upgrade: 'websocket' });
  expect([status, text]).toEqual([expect.toBeOneOf([500, 504]), expect.stringMatching(/Timeout|deadline/)]);
  expect(text).not.toContain('timeout=10s');
});

test('a watch ends when its client leaves, though that has sent bytes which nobody reads', async () => {
  const { 'ca.crt': ca, 'admin.crt': cert, 'admin.key': key } = pki.files;
  const socket = connect({ host: '127.0.0.1', port: api.port, ca, cert, key });
  onTestFinished(() => void socket.destroy());
  socket.write('GET /api/v1/nodes?watch=1 HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: other\r\n\r\n');
  expect(String(await once(socket, 'data'))).toMatch(/^HTTP\/1.1 200/);
  await once(socket.end('unread').resume(), 'close');
});
