// What holds for every call that the server makes: whom it trusts, and when it calls again.
import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import https from 'node:https';
import { createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { GrpcConnection } from '../../src/net/grpc/connection.ts';
import { Outbound } from '../../src/net/outbound.ts';
import { destinationOf } from '../../src/net/redirects.ts';
import { callWebhook } from '../../src/webhooks/retries.ts';
import { ReviewClient } from '../../src/webhooks/review-client.ts';
import { ca, issue, names, showing } from '../support/certificates.ts';

const root = issue('root', undefined, [ca()]);
const tls = { authorities: root.certificate };
const LOOPBACK = names('ip:127.0.0.1', 'dns:localhost');

/** `answer(request, count)` gives a status and headers, or nothing once it has dealt with the request itself. */
async function peer(answer = () => [200], chain = [issue('peer', root, [LOOPBACK])]) {
  const { certificate: cert, key } = showing(...chain);
  const seen = { connections: 0, requests: [] };
  const server = https.createServer({ cert, key }, async (request, response) => {
    const { method, url, headers } = request;
    const count = seen.requests.push({ method, url, body: await text(request), token: headers.authorization });
    const answered = answer(request, count);
    if (answered) response.writeHead(...answered).end('{"status":{"allowed":true}}');
  });
  server.on('connection', () => seen.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const outbound = new Outbound();
  onTestFinished(() => {
    outbound.close();
    server.close().closeAllConnections();
  });
  const url = new URL(`https://127.0.0.1:${server.address().port}/first`);
  const call = (trust = tls, signal = new AbortController().signal) =>
    callWebhook(outbound, {
      url,
      method: 'POST',
      headers: { authorization: 'secret' },
      body: 'review',
      signal,
      destinationOf: (to) => destinationOf(to, trust),
    });
  const review = () =>
    new ReviewClient(outbound, { url, tls }, 30_000).statusOf({ kind: 'Review', apiVersion: 'v1', spec: {} });
  return { seen, call, review };
}

describe('trust', () => {
  test("a peer may have its CA's subject, and send its chain in any order", async () => {
    const upper = issue('upper', root, [ca()]);
    const lower = issue('lower', upper, [ca()]);
    for (const chain of [[issue('root', root, [LOOPBACK])], [issue('peer', lower, [LOOPBACK]), upper, lower]])
      expect((await (await peer(undefined, chain)).call()).status).toBe(200);
  });

  test('nothing is sent to a peer that is not verified', async () => {
    const { call, seen } = await peer(undefined, [issue('peer.test', root)]);
    await expect(call({ ...tls, serverName: 'peer.test' })).rejects.toThrow(
      'tls: failed to verify certificate: x509: certificate relies on legacy Common Name field, use SANs instead',
    );
    expect(seen.requests).toEqual([]);
  });

  test('a connection is kept only for calls that would have trusted it', async () => {
    const { call, seen } = await peer();
    await call();
    await call();
    expect(seen.connections).toBe(1);
    await call({ trustsAnyone: true });
    await expect(call({})).rejects.toThrow('unknown authority');
    await expect(call({ authorities: issue('other').certificate })).rejects.toThrow('unknown authority');
    await expect(call({ ...tls, serverName: 'other.test' })).rejects.toThrow('valid for localhost, not other.test');
    expect(seen.requests).toHaveLength(3);
  });

  test('a connection is not kept until its certificate has expired', async () => {
    const { call, seen } = await peer(undefined, [issue('peer', root, [LOOPBACK], { until: Date.now() + 25_000 })]);
    await call();
    await call();
    expect(seen.connections).toBe(2);
  });

  test('gRPC has the same judge', async () => {
    const { certificate: cert, key } = issue('127.0.0.1', root);
    const server = createSecureServer({ cert, key });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const origin = `https://127.0.0.1:${server.address().port}`;
    await expect(GrpcConnection.open({ origin, tls }, 5000)).rejects.toThrow('relies on legacy Common Name');
    (await GrpcConnection.open({ origin, tls: { trustsAnyone: true } }, 5000)).close();
  });

  test('a call ends with its signal, even if the handshake never does', async () => {
    const cancel = new AbortController();
    const server = createServer((socket) => {
      socket.resume();
      cancel.abort();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const destination = { host: '127.0.0.1', port: server.address().port, tls };
    await expect(new Outbound().fetch(destination, { path: '/', signal: cancel.signal })).rejects.toThrow('aborted');
    await once(server.close(), 'close');
  });
});

describe('redirects', () => {
  test.each([
    [307, 'POST', 'review'],
    [308, 'POST', 'review'],
    [302, 'GET', ''],
  ])('%i is followed with a %s', async (status, method, body) => {
    const { call, seen } = await peer(({ url }) => (url === '/first' ? [status, { location: 'second' }] : [200]));
    expect((await call()).status).toBe(200);
    expect(seen.requests[1]).toEqual({ method, url: '/second', body, token: 'secret' });
  });

  test('another host gets no credentials', async () => {
    const { call, seen } = await peer(({ socket }, count) =>
      count > 1 ? [200] : [307, { location: `https://localhost:${socket.localPort}/` }],
    );
    await call();
    expect(seen.requests.map(({ token }) => token)).toEqual(['secret', undefined]);
  });

  test('they end after ten, and never leave TLS', async () => {
    await expect((await peer(() => [307, { location: '/' }])).call()).rejects.toThrow('stopped after 10 redirects');
    const plain = await peer(({ socket }) => [307, { location: `http://127.0.0.1:${socket.localPort}/` }]);
    await expect(plain.call()).rejects.toThrow('a redirect to http: is not followed');
  });
});

describe('retries', () => {
  test.each([
    [429, '0', 11],
    [503, '0', 11],
    [400, '0', 1],
    [503, 'Fri, 01 Jan 2100 00:00:00 GMT', 1],
  ])('%i with Retry-After %s makes %i calls', async (status, after, calls) => {
    const { call, seen } = await peer(() => [status, { 'retry-after': after }]);
    expect([(await call()).status, seen.requests.length]).toEqual([status, calls]);
  });

  test('a review is repeated after a reset or a 502, and not after a 403', async () => {
    const reset = await peer(({ socket }, count) => (count > 1 ? [200] : void socket.destroy()));
    const gateway = await peer((_, count) => [count > 1 ? 200 : 502]);
    expect(await Promise.all([reset.review(), gateway.review()])).toEqual([{ allowed: true }, { allowed: true }]);
    const refusing = await peer(() => [403]);
    await expect(refusing.review()).rejects.toThrow('status 403');
    expect(refusing.seen.requests).toHaveLength(1);
  });

  test('an answer may have large headers', async () => {
    expect((await (await peer(() => [200, { large: 'a'.repeat(100_000) }])).call()).status).toBe(200);
  });
});
