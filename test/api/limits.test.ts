// What happens past each limit of docs/limits.md that concerns requests, connections and watches.
import { once } from 'node:events';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { describe, expect, onTestFinished, test } from 'vitest';
import { pki, startTestServer, testServer } from '../support/server.ts';
import { CONFIG_MAPS, trafficServer } from '../support/traffic.ts';

const { 'ca.crt': ca, 'admin.crt': cert, 'admin.key': key } = pki.files;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const closed = (stream) => new Promise((resolve) => stream.on('error', () => {}).on('close', resolve));

async function dial({ port }, options = {}) {
  const socket = tls.connect({ host: '127.0.0.1', port, ca, cert, key, ...options });
  onTestFinished(() => void socket.destroy());
  await once(socket, 'secureConnect');
  return socket.on('error', () => {});
}

describe('a request', () => {
  const api = testServer();
  const yaml = { 'content-type': 'application/yaml' };
  const list = (name, terms) => api.get(`${CONFIG_MAPS}?${name}=${terms.join()}`);
  const patch = async (operations) => {
    const { metadata } = await api.must.post(CONFIG_MAPS, { metadata: { generateName: 'p-' } });
    return api.patch(`${CONFIG_MAPS}/${metadata.name}`, operations, 'json');
  };
  const aliases = `a: &a ${'x'.repeat(100_000)}\nb: [${times(40, () => '*a')}]`;

  test.each([
    ['a long body', 413, 'limit is 3145728', () => api.post(CONFIG_MAPS, ' '.repeat((3 << 20) + 1))],
    ['deep JSON', 400, 'max depth', () => api.post(CONFIG_MAPS, `{"a":${'['.repeat(1000)}${']'.repeat(1000)}}`)],
    ['deep YAML', 400, 'epth', () => api.post(CONFIG_MAPS, `a: ${'['.repeat(1001)}${']'.repeat(1001)}`, yaml)],
    ['many aliases', 400, 'alias', () => api.post(CONFIG_MAPS, aliases, yaml)],
    ['many operations', 413, 'is 10000', () => patch(times(10_001, () => ({ op: 'remove', path: '/a' })))],
    [
      'many labels',
      400,
      '2000 requirements',
      () =>
        list(
          'labelSelector',
          times(2001, () => 'a'),
        ),
    ],
    [
      'many fields',
      400,
      '2000 requirements',
      () =>
        list(
          'fieldSelector',
          times(2001, () => 'metadata.name=a'),
        ),
    ],
  ])('with %s is refused', async (_, code, message, send) =>
    expect((await send()).body).toMatchObject({ code, message: expect.stringContaining(message) }),
  );

  test.each([
    ['labelSelector', 128 << 10, /^HTTP\/1.1 400.*at most 131072 characters/s],
    ['fieldSelector', 128 << 10, /^HTTP\/1.1 400.*at most 131072 characters/s],
    ['other', 1 << 20, /^HTTP\/1.1 431/],
  ])('with a %s of over %d characters is refused', async (name, length, answer) => {
    const socket = await dial(api);
    socket.write(`GET ${CONFIG_MAPS}?${name}=a=${'b'.repeat(length)} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n`);
    expect(String(await once(socket, 'data'))).toMatch(answer);
  });
});

describe('connections', () => {
  test('that are not authenticated give way, oldest first, and those of users stay', async () => {
    const api = await trafficServer([], { capacity: { maxUnauthenticated: 2 } });
    await api.must.get(CONFIG_MAPS);
    const silent = net.connect(api.port, '127.0.0.1');
    await once(silent, 'connect');
    const [first, second] = [await dial(api, { ALPNProtocols: ['h2'] }), closed(silent)];
    const ends = [second, closed(first.resume())];
    const last = await dial(api);
    await (await api.asUser('late')).must.get('/version');
    await Promise.all(ends);
    await api.must.get(CONFIG_MAPS);
    expect([last.destroyed, api.session.destroyed]).toEqual([false, false]);
  });

  test('past the limit are closed, until one ends', async () => {
    const api = await trafficServer([], { capacity: { maxConnections: 2 } });
    const other = await api.asUser('other');
    await Promise.all([api.must.get('/version'), other.must.get('/version')]);
    await expect(dial(api)).rejects.toMatchObject({ code: 'ECONNRESET' });
    other.close();
    await expect.poll(() => dial(api).then(Boolean, () => false)).toBe(true);
  });

  test('that are idle end, even if the client will not hang up, but not under a watch', async () => {
    const api = await trafficServer([], { capacity: { idleMs: 300 } });
    const watch = await api.watch(CONFIG_MAPS);
    const used = await api.asUser('other');
    await used.must.get('/version');
    const stubborn = await dial(api, { ALPNProtocols: ['h2'], allowHalfOpen: true });
    const plain = await dial(api);
    plain.write('GET /version HTTP/1.1\r\nHost: a\r\n\r\n');
    // Only a write shows that the other end is gone.
    stubborn.resume().on('end', async () => {
      while (!stubborn.destroyed) await sleep(20, stubborn.write('x'));
    });
    await Promise.all([closed(used.session), closed(stubborn), closed(plain.resume())]);
    await api.must.post(CONFIG_MAPS, { metadata: { name: 'a' } });
    expect(await watch.take(1)).toMatchObject([{ type: 'ADDED' }]);
    expect(api.session.closed).toBe(false);
  });

  test.each([
    [{}, 200],
    [{ token: 'wrong' }, 401],
  ])('over HTTP/2 end after the first requests of %j', async (identity, status) => {
    const client = (await trafficServer()).as(identity);
    const ended = closed(client.session);
    expect(await Promise.all(times(3, () => client.get('/version')))).toMatchObject(times(3, () => ({ status })));
    await ended;
  });

  test('tell the client how many streams they take', async () => {
    const api = await trafficServer(['--http2-max-streams-per-connection=1']);
    await api.must.get('/version');
    const watch = await api.watch(CONFIG_MAPS);
    const waiting = api.get('/version');
    expect(await Promise.race([waiting, sleep(50, 'waits')])).toBe('waits');
    watch.close();
    expect((await waiting).status).toBe(200);
  });
});

describe('watches', () => {
  test('are limited for each user and for the server, until one ends', async () => {
    const api = await trafficServer([], { capacity: { maxWatches: 3, maxWatchesPerUser: 2 } });
    const other = await api.asUser('other', ['system:masters']);
    const refusal = (client) => client.get(`${CONFIG_MAPS}?watch=true`);
    const [first] = [await api.watch(CONFIG_MAPS), await api.watch(CONFIG_MAPS)];
    expect(await refusal(api)).toMatchObject({ status: 429, headers: { 'retry-after': '5' } });
    expect((await other.watch(CONFIG_MAPS)).status).toBe(200);
    expect((await refusal(other)).body.message).toBe('too many open watches: the limit for the server is 3');
    first.close();
    await expect.poll(async () => (await api.watch(CONFIG_MAPS)).status).toBe(200);
  });

  test('take sendInitialEvents only with the WatchList gate', async () => {
    const api = await startTestServer({
      change: (options) => ({ ...options, gates: new Map([['WatchList', false]]) }),
    });
    onTestFinished(api.stop);
    const { causes } = await api.get(`${CONFIG_MAPS}?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan`);
    expect(causes).toEqual([
      'sendInitialEvents: Forbidden: sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled',
    ]);
  });
});

describe('a slow client', () => {
  const fill = (api, count) =>
    Promise.all(
      times(count, (n) => api.must.post(CONFIG_MAPS, { metadata: { name: `m${n}` }, data: { a: 'x'.repeat(1e6) } })),
    );

  test('gets a 504 for a body that it sends too slowly over HTTP/2', async () => {
    const api = await trafficServer();
    const stream = api.session.request({ ':method': 'POST', ':path': `${CONFIG_MAPS}?timeout=200ms` });
    stream.write('{');
    const [[head]] = await Promise.all([once(stream, 'response'), closed(stream.resume())]);
    expect(head[':status']).toBe(504);
  });

  test.each(['', '/m0'])('loses the answer at configmaps%s that it does not read over HTTP/2', async (path) => {
    const api = await trafficServer();
    await fill(api, 1);
    const stream = api.session.request({ ':path': `${CONFIG_MAPS}${path}?timeout=300ms` }).pause();
    await closed(stream);
    expect(stream.rstCode).not.toBe(0);
  });

  test('loses an answer that it does not read over HTTP/1.1', async () => {
    const api = await trafficServer();
    await fill(api, 24);
    const socket = await dial(api);
    socket.write(`GET ${CONFIG_MAPS}?timeout=300ms HTTP/1.1\r\nHost: a\r\n\r\n`);
    await sleep(600);
    const answer = await text(socket);
    expect(answer.slice(0, 12)).toBe('HTTP/1.1 200');
    expect(answer.length).toBeLessThan(24e6);
  });
});
