// Timeouts, and the flags that shape connections and headers.
import { once } from 'node:events';
import https from 'node:https';
import { describe, expect, test } from 'vitest';
import { pki } from '../support/server.ts';
import { CONFIG_MAPS, createConfigMap, holdWrites, metric, trafficServer } from '../support/traffic.ts';

describe('a timeout', () => {
  test.each([
    [['--request-timeout=500ms'], '?timeout=1h'],
    [[], '?timeout=500ms'],
  ])('of %j and %s ends a write that waits for a webhook, which is then not stored', async (flags, query) => {
    const api = await trafficServer(flags);
    const { open } = await holdWrites(api);
    const { status, body } = await createConfigMap(api, query);
    expect([status, body.message]).toEqual([504, 'Timeout: request did not complete within the allotted timeout']);
    open();
    await expect.poll(() => metric(api, 'apiserver_admission_webhook_request_total')).toBe(1);
    expect((await api.must.get(CONFIG_MAPS)).items).toEqual([]);
    expect(await metric(api, 'apiserver_request_terminations_total', { code: 504 })).toBe(1);
    expect(await metric(api, 'apiserver_request_total', { verb: 'POST', resource: 'configmaps' })).toBe(1);
    expect(api.logs.filter((line) => line.startsWith('E'))).toEqual([]);
  });

  test('ends a body that never does, over HTTP/1.1 too, and frees its seat', async () => {
    const api = await trafficServer();
    const { 'ca.crt': ca, 'admin.crt': cert, 'admin.key': key } = pki.files;
    const path = `${CONFIG_MAPS}?timeout=200ms`;
    const request = https.request({ host: '127.0.0.1', port: api.port, method: 'POST', path, ca, cert, key });
    request.on('error', () => {}).write('{');
    const [{ statusCode, headers }] = await once(request, 'response');
    expect([statusCode, headers.connection]).toEqual([504, 'close']);
    // The one is the scrape.
    expect(await metric(api, 'apiserver_flowcontrol_current_executing_requests')).toBe(1);
  });

  test('for a watch is --min-request-timeout, and not --request-timeout', async () => {
    const api = await trafficServer(['--request-timeout=300ms', '--min-request-timeout=1']);
    const watch = await api.watch('/api/v1/namespaces');
    expect(await watch.take()).toHaveLength(4);
    expect(await metric(api, 'apiserver_request_terminations_total')).toBe(0);
  });
});

test('an allowed origin gets CORS headers, and its preflight needs no credentials', async () => {
  const api = await trafficServer(['--cors-allowed-origins=//example\\.com(:|$)']);
  const preflight = (origin) => api.as({}).request('OPTIONS', CONFIG_MAPS, undefined, { origin });
  const allowed = { 'access-control-allow-origin': 'https://example.com' };
  expect(await preflight('https://example.com')).toMatchObject({ status: 204, headers: allowed });
  expect(await api.get(CONFIG_MAPS, { origin: 'https://example.com' })).toMatchObject({
    status: 200,
    headers: allowed,
  });
  const { status, headers } = await preflight('https://example.com.test');
  expect([status >= 400, headers['access-control-allow-origin']]).toEqual([true, undefined]);
});

test('the header for HSTS and the limit on streams are as the flags say', async () => {
  const api = await trafficServer([
    '--strict-transport-security-directives=max-age=60,preload',
    '--http2-max-streams-per-connection=7',
  ]);
  expect((await api.get('/nowhere')).headers['strict-transport-security']).toBe('max-age=60; preload');
  expect(api.session.remoteSettings.maxConcurrentStreams).toBe(7);
});

test('by --goaway-chance a connection is retired, and its last request still answered', async () => {
  const api = await trafficServer(['--goaway-chance=0.02']);
  for (let count = 0; count < 3000 && !api.session.closed; count++) expect((await api.get('/livez')).status).toBe(200);
  expect(api.session.closed).toBe(true);
});

test('--shutdown-send-retry-after turns new requests away until those under way are done', async () => {
  const api = await trafficServer(['--shutdown-send-retry-after']);
  const held = api.session.request({ ':method': 'POST', ':path': CONFIG_MAPS, 'content-type': 'application/json' });
  await api.get('/livez');
  const stopped = api.server.stop();
  await expect.poll(() => api.as({}).get('/version')).toMatchObject({ status: 429, headers: { 'retry-after': '5' } });
  expect((await api.as({}).get('/livez')).status).toBe(200);
  const [headers] = await once(held.resume().end('{"metadata":{"name":"late"}}'), 'response');
  expect(headers[':status']).toBe(201);
  await stopped;
});

test.each([
  ['--cors-allowed-origins=example.com', 'must pin the start'],
  ['--cors-allowed-origins=^($', 'invalid expression'],
  ['--strict-transport-security-directives=forever', '"forever"'],
  ['--goaway-chance=0.5', 'from 0 to 0.02'],
  ['--request-timeout=0', 'more than 0'],
  ['--max-requests-inflight=0 --max-mutating-requests-inflight=0', 'not both be 0'],
  ['--allow-metric-labels=a,b=c', 'metric_relabel_configs'],
])('%s stops the start', async (flags, reason) => {
  await expect(trafficServer(flags.split(' '))).rejects.toThrow(reason);
});
