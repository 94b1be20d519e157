// A TLS server on loopback that stands in for a kubelet, a webhook or an aggregated API server.
import { once } from 'node:events';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { pki } from './server.ts';

/**
 * `handle` gets `{method, url, headers, body, client}` and returns `{status, headers, body}`, or answers by itself
 * through its second argument. An upgrade is accepted, and its connection then echoes. It stops with the test.
 */
export async function mockServer(handle, hosts = ['127.0.0.1']) {
  const { certificate, key } = await pki.ca.serving('mock', hosts);
  const calls = [];
  const record = ({ method, url, headers, socket }, body?) =>
    calls[calls.push({ method, url, headers, body, client: socket.getPeerCertificate().subject?.CN }) - 1];

  const options = { cert: certificate, key, requestCert: true, rejectUnauthorized: false };
  const server = https.createServer(options, async (request, response) => {
    const answer = await handle(record(request, await text(request)), response);
    if (!answer) return;
    const { status = 200, headers, body = '' } = answer;
    const isText = typeof body === 'string';
    response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
    response.end(isText ? body : JSON.stringify(body));
  });
  server.on('upgrade', (request, socket) => {
    record(request);
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${request.headers.upgrade}\r\n\r\n`,
    );
    socket.on('error', () => {}).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  return { port: server.address().port, calls, stop, caBundle: btoa(pki.files['ca.crt']) };
}

/** Asks as the admin over HTTP/1.1. Resolves to `{status, socket}` or, if there is no upgrade, `{status, text}`. */
export function upgrade(port, path) {
  const { 'ca.crt': ca, 'admin.crt': cert, 'admin.key': key } = pki.files;
  const headers = { connection: 'Upgrade', upgrade: 'SPDY/3.1' };
  return new Promise((resolve, reject) => {
    https
      .request({ host: '127.0.0.1', port, path, method: 'POST', headers, ca, cert, key, agent: false })
      .on('upgrade', ({ statusCode }, socket) => resolve({ status: statusCode, socket }))
      .on('response', async (response) => resolve({ status: response.statusCode, text: await text(response) }))
      .on('error', reject)
      .end();
  });
}
