// The two ends of an exec or a forwarded port: a WebSocket client and a kubelet, with a real server between them.
import { Readable } from 'node:stream';
import { startFuzzedServer } from './server.ts';
import { socketPair } from './sockets.ts';

export const POD = '/api/v1/namespaces/default/pods/p';
export const TERMINAL = 'v5.channel.k8s.io';
export const Opcode = { continuation: 0, text: 1, binary: 2, close: 8, ping: 9, pong: 10 };

export const handshakeFields = (protocol) => [
  ['Host', 'localhost'],
  ['Authorization', 'Bearer admin'],
  ['Connection', 'Upgrade'],
  ['Upgrade', 'websocket'],
  ['Origin', 'https://localhost'],
  ['Sec-WebSocket-Version', '13'],
  ['Sec-WebSocket-Key', 'AAAAAAAAAAAAAAAAAAAAAA=='],
  ['Sec-WebSocket-Protocol', protocol],
];

export const handshake = (path, fields) =>
  Buffer.from(`GET ${path} HTTP/1.1\r\n${fields.map(([name, value]) => `${name}: ${value}\r\n`).join('')}\r\n`);

/** The status of the answer, and the server's frames, which have no mask. */
export function readAnswer(bytes) {
  const status = Number(bytes.toString('latin1', 9, 12));
  const frames = [];
  for (let at = bytes.indexOf('\r\n\r\n') + 4; status === 101 && at < bytes.length; ) {
    const short = bytes[at + 1];
    const start = at + ({ 126: 4, 127: 10 }[short] ?? 2);
    const length = short < 126 ? short : short === 126 ? bytes.readUInt16BE(at + 2) : bytes.readUIntBE(at + 4, 6);
    frames.push({ opcode: bytes[at] & 15, payload: bytes.subarray(start, start + length) });
    at = start + length;
  }
  return { status, frames };
}

/** The streams that an exec with this query opens, in order. */
export const streamsOf = ({ stdin, stdout, stderr, tty }) =>
  ['error', stdin && 'stdin', stdout && 'stdout', stderr && !tty && 'stderr', tty && 'resize'].filter(Boolean);

export function execQuery(random) {
  const [stdin, stderr, tty] = [random.oneIn(2), random.oneIn(2), random.oneIn(2)];
  return { command: 'a', stdin, stdout: !stdin || !random.oneIn(4), stderr, tty };
}

/** `onDial` is given the kubelet's end of each connection that the server upgrades, and whether it is a terminal's. */
export async function startWithPod(onDial) {
  const server = await startFuzzedServer();
  const status = { addresses: [{ type: 'InternalIP', address: '127.0.0.1' }] };
  const spec = { nodeName: 'n', containers: [{ name: 'a', image: 'i', stdin: true }] };
  await server.create('/api/v1/nodes', { metadata: { name: 'n' }, status });
  await server.create('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  await server.create('/api/v1/namespaces/default/pods', { metadata: { name: 'p' }, spec });

  server.core.egress.direct.open = async (_, { headers, signal }) => {
    signal.throwIfAborted();
    const answer = (statusCode, headers, ...body) =>
      Object.assign(Readable.from(body), { statusCode, headers, rawHeaders: Object.entries(headers).flat() });
    if (!headers?.upgrade) return { response: answer(200, {}, Buffer.from('a line of a log\n')) };
    if (headers.upgrade !== 'SPDY/3.1') return { response: answer(400, {}, Buffer.from('only SPDY is spoken here')) };
    const [tunnel, kubelet] = socketPair();
    onDial(kubelet, headers['x-stream-protocol-version']?.includes(TERMINAL));
    return {
      response: answer(101, { upgrade: 'SPDY/3.1', 'x-stream-protocol-version': 'portforward.k8s.io' }),
      tunnel,
    };
  };
  return server;
}
