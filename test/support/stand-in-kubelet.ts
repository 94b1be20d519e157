// A TLS server that speaks a kubelet's SPDY protocols, with a few commands of its own in place of a container.
import { once } from 'node:events';
import https from 'node:https';
import { PassThrough, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { encodeFrame, FrameReader } from '../../src/net/spdy/frames.ts';
import { HeaderCodec } from '../../src/net/spdy/headers.ts';
import { pki } from './server.ts';

const SUCCESS = { status: 'Success' };

/** Each gets the streams by their type, and resolves to the Status. */
const COMMANDS = {
  async cat({ stdin, stdout }) {
    await pipeline(stdin.input, stdout.output);
    return SUCCESS;
  },
  async exit({ stderr }, [code]) {
    await new Promise((resolve) => stderr.output.end('leaving\n', resolve));
    return {
      status: 'Failure',
      reason: 'NonZeroExitCode',
      details: { causes: [{ reason: 'ExitCode', message: code }] },
    };
  },
  async size({ resize, stdout }) {
    const [size] = await once(resize.input, 'data');
    await new Promise((resolve) => stdout.output.end(size, resolve));
    return SUCCESS;
  },
  async yes({ stdout }, _, session) {
    for (const chunk = Buffer.alloc(1 << 16, 'y'); !session.socket.destroyed; session.sent += chunk.length)
      await new Promise((resolve) => stdout.output.write(chunk, resolve));
  },
  /** It has written before its other streams were open. */
  hasty: ({ stdout }) => new Promise((resolve) => stdout.output.end(() => resolve(SUCCESS))),
  broken: async () => ({ status: 'Failure', message: 'no such file' }),
  vanish: async (_streams, _args, { socket }) => void socket.destroy(),
  sleep: () => new Promise(() => {}),
};

async function serveSpdy(socket, onStream) {
  const [reader, codec, inputs] = [new FrameReader(), new HeaderCodec(), new Map()];
  const send = (frame, done?) => socket.write(encodeFrame(frame), () => done?.());
  for await (const chunk of socket) {
    for (const { type, id, bytes, isLast } of reader.read(chunk)) {
      if (type === 'ping') send({ type, id });
      if (type === 'data') await new Promise((resolve) => inputs.get(id).write(bytes, resolve));
      if (type === 'data' && isLast) inputs.get(id).end();
      if (type !== 'open') continue;
      const headers = await codec.decode(bytes);
      send({ type: 'reply', id, isLast: false, bytes: await codec.encode(new Map()) });
      const output = new Writable({
        write: (bytes, _, done) => send({ type: 'data', id, isLast: false, bytes }, done),
        final: (done) => send({ type: 'data', id, isLast: true, bytes: Buffer.alloc(0) }, done),
      });
      inputs.set(id, new PassThrough());
      onStream(headers, { input: inputs.get(id), output });
    }
  }
}

function terminal(query, session) {
  const streams = {};
  const expected = 1 + ['input', 'output', 'error', 'tty'].filter((name) => query.has(name)).length;
  const [command = 'cat', ...args] = query.getAll('command');
  return async (headers, stream) => {
    streams[headers.get('streamtype')] = stream;
    if (command === 'hasty' && headers.get('streamtype') === 'stdout') stream.output.write(Buffer.alloc(1 << 20));
    if (Object.keys(streams).length < expected) return;
    const status = await COMMANDS[command](streams, args, session);
    streams.error.output.end(JSON.stringify(status), () => session.socket.end());
  };
}

/** A forwarded connection is told its port, and then echoes. */
function forward(headers, { input, output }) {
  if (headers.get('streamtype') === 'error') return output.end();
  output.write(`${headers.get('port')}:`);
  input.pipe(output);
}

/** `sessions` are its upgrades, and `logs` the answers that are being followed. */
export async function standInKubelet() {
  const { certificate, key } = await pki.ca.serving('kubelet', ['127.0.0.1']);
  const [sessions, logs] = [[], []];
  const server = https.createServer({ cert: certificate, key }, ({ url }, response) => {
    response.write('first line\n');
    if (url.includes('follow=true')) logs.push(response);
    else response.end();
  });
  server.on('upgrade', ({ url, method, headers }, socket) => {
    socket.on('error', () => {});
    const { pathname, searchParams } = new URL(url, 'https://kubelet');
    if (searchParams.get('command') === 'absent')
      return socket.end('HTTP/1.1 404 Not Found\r\nContent-Length: 20\r\n\r\ncontainer not found\n');
    const isPorts = pathname.startsWith('/portForward/');
    const protocol = isPorts ? 'portforward.k8s.io' : 'v4.channel.k8s.io';
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\nX-Stream-Protocol-Version: ${protocol}\r\n\r\n`,
    );
    const session = { url, method, headers, socket, sent: 0 };
    sessions.push(session);
    serveSpdy(socket, isPorts ? forward : terminal(searchParams, session)).catch(() => socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => {
    server.close().closeAllConnections();
    for (const { socket } of sessions) socket.destroy();
  };
  return { port: server.address().port, sessions, logs, stop };
}

/** Makes a running pod with the container `a`, on a node of the same name whose kubelet is at that port. */
export async function placePod(api, name, port) {
  const addresses = [{ type: 'InternalIP', address: '127.0.0.1' }];
  const status = { addresses, daemonEndpoints: { kubeletEndpoint: { Port: port } } };
  await api.must.post('/api/v1/nodes', { metadata: { name }, status });
  const spec = { nodeName: name, containers: [{ name: 'a', image: 'i', stdin: true }] };
  await api.must.post('/api/v1/namespaces/default/pods', { metadata: { name }, spec });
  await api.must.patch(`/api/v1/namespaces/default/pods/${name}/status`, { status: { phase: 'Running' } });
}
