// Vitest fails a run on any exception or rejection that nothing handles, and the server is in its process.
import { once } from 'node:events';
import http2 from 'node:http2';
import net from 'node:net';
import { setImmediate } from 'node:timers/promises';
import tls from 'node:tls';
import { expect, test } from 'vitest';
import { pki } from '../support/server.ts';
import { CONFIG_MAPS, holdWrites, metric, trafficServer } from '../support/traffic.ts';

const { 'ca.crt': ca, 'admin.crt': cert, 'admin.key': key } = pki.files;
const BODY = '{"metadata":{"generateName":"gone-"}}';
const WEB_SOCKET = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  origin: 'https://a',
  'sec-websocket-version': 13,
  'sec-websocket-key': btoa('0123456789abcdef'),
};
const ignore = () => {};

const REQUESTS = [
  ['GET', `${CONFIG_MAPS}/large`],
  ['GET', CONFIG_MAPS, { 'accept-encoding': 'gzip' }],
  ['GET', CONFIG_MAPS, { accept: 'application/yaml' }],
  ['GET', `${CONFIG_MAPS}?watch=true`],
  ['GET', `${CONFIG_MAPS}?watch=true`, WEB_SOCKET],
  ['GET', '/api/v1/namespaces/default/pods/absent/exec', WEB_SOCKET],
  ['GET', '/metrics'],
  ['POST', CONFIG_MAPS, { 'content-length': BODY.length }, BODY.slice(0, 9)],
  ['POST', CONFIG_MAPS, { 'content-length': BODY.length }, BODY],
];

/** Each sends a request, and gives what its answer arrives on. */
const VERSIONS = {
  'http/1.1'(socket, [method, path, headers = {}, body = '']) {
    const lines = Object.entries({ host: 'a', ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.write(`${method} ${path} HTTP/1.1\r\n${lines.join('')}\r\n${body}`);
    return socket;
  },
  h2(socket, [method, path, headers = {}, body]) {
    const session = http2.connect('https://a', { createConnection: () => socket }).on('error', ignore);
    const stream = session.request({ ':method': method, ':path': path, ...headers }).on('error', ignore);
    if (body) stream[body === BODY ? 'end' : 'write'](body);
    return stream;
  },
};

test.each(Object.keys(VERSIONS))(
  'a client of %s may vanish at any stage, and leaves nothing behind',
  async (version) => {
    const api = await trafficServer([], { capacity: { maxWatches: 1 } });
    await api.must.post(CONFIG_MAPS, { metadata: { name: 'large' }, data: { a: 'x'.repeat(300_000) } });
    const { open } = await holdWrites(api);
    for (const request of REQUESTS.filter(([, , headers]) => version !== 'h2' || headers !== WEB_SOCKET))
      for (const stage of [0, 1, 3, 'answered']) {
        const tcp = net.connect(api.port, '127.0.0.1').on('error', ignore);
        const socket = tls.connect({ socket: tcp, host: '127.0.0.1', ca, cert, key, ALPNProtocols: [version] });
        await once(socket.on('error', ignore), 'secureConnect');
        const answer = VERSIONS[version](socket, request);
        if (stage === 'answered' && request[0] === 'GET') await once(answer, 'readable');
        for (let turn = 0; turn < (stage === 'answered' ? 20 : stage); turn++) await setImmediate();
        if (stage === 1) socket.destroy();
        else tcp.resetAndDestroy();
      }
    open();
    await expect.poll(() => metric(api, 'apiserver_longrunning_requests'), { timeout: 10_000 }).toBe(0);
    expect((await api.watch(CONFIG_MAPS)).status).toBe(200);
    expect(api.logs.filter((line) => line.startsWith('E'))).toEqual([]);
  },
);

test.each([2, 200])('%d pipelined watches end with their connection', async (count) => {
  const api = await trafficServer();
  const watches = () => metric(api, 'apiserver_longrunning_requests');
  const socket = tls.connect({ host: '127.0.0.1', port: api.port, ca, cert, key }).on('error', ignore);
  const closed = new Promise((resolve) => socket.resume().on('close', resolve));
  socket.write(`GET ${CONFIG_MAPS}?watch=true HTTP/1.1\r\nHost: a\r\n\r\n`.repeat(count));
  // The server itself closes a connection with too many.
  if (count === 2) {
    await expect.poll(watches, { timeout: 10_000 }).toBe(2);
    socket.destroy();
  }
  await closed;
  await expect.poll(watches, { timeout: 5000 }).toBe(0);
});

test.each(['/livez', `${CONFIG_MAPS}?watch=true`])(
  'an upgrade behind an answer to %s leaves the server up',
  async (path) => {
    const api = await trafficServer();
    const socket = tls.connect({ host: '127.0.0.1', port: api.port, ca, cert, key }).on('error', ignore);
    const closed = new Promise((resolve) => socket.resume().on('close', resolve));
    const upgrade = 'GET /version HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n';
    socket.write(`GET ${path} HTTP/1.1\r\nHost: a\r\n\r\n${upgrade}`);
    await closed;
    await expect.poll(() => metric(api, 'apiserver_longrunning_requests'), { timeout: 5000 }).toBeFalsy();
  },
);
