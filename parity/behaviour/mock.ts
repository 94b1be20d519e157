// An HTTPS server on loopback that stands in for a webhook, an aggregated API or a kubelet.
import { once } from 'node:events';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { Authority } from '../../src/config/pki.ts';

/**
 * `handle(call)` gets {method, url, headers, body, client} and resolves to {status?, headers?, body?}.
 * `client` is the common name of the caller's certificate. `host` is the DNS name to certify.
 */
export async function startMock(handle, { address, host }) {
  if (!/^127(\.\d+){3}$/.test(address)) throw new Error(`a mock listens on loopback only, not on ${address}`);
  const authority = await Authority.create('mock-ca');
  const { certificate, key } = await authority.serving('mock', ['127.0.0.1', host]);
  const calls = [];
  const server = https.createServer(
    { cert: certificate, key, requestCert: true, rejectUnauthorized: false },
    async (request, response) => {
      try {
        const { method, url, headers } = request;
        const client = request.socket.getPeerCertificate()?.subject?.CN;
        const sent = await text(request);
        const call = {
          method,
          url,
          headers,
          client,
          body: sent && /json/.test(headers['content-type']) ? JSON.parse(sent) : sent,
        };
        calls.push(call);
        const { status = 200, headers: extra, body = '' } = await handle(call);
        response.writeHead(status, {
          'content-type': typeof body === 'string' ? 'text/plain' : 'application/json',
          ...extra,
        });
        response.end(typeof body === 'string' ? body : JSON.stringify(body));
      } catch (error) {
        response.writeHead(500).end(`the mock failed: ${error.message}`);
      }
    },
  );
  await once(server.listen(0, address), 'listening');
  const { port } = server.address();
  return {
    calls,
    port,
    url: `https://${address}:${port}`,
    caBundle: Buffer.from(authority.own.certificate).toString('base64'),
    close: () => server.close().closeAllConnections(),
  };
}
