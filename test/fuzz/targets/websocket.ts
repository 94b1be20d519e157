// What a WebSocket client sends to a real server: the channels of an exec, a tunnel to ports, a log and a watch.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { number } from '../../support/frames.ts';
import { checkReason } from '../faults.ts';
import { cut, EDGES, mutateBytes, mutateList, mutateText, words } from '../mutate.ts';
import { closing, collect, quiet, sendAll } from '../sockets.ts';
import { data, onFrames, reply } from '../spdy-frames.ts';
import {
  execQuery,
  handshake,
  handshakeFields,
  Opcode,
  POD,
  readAnswer,
  startWithPod,
  streamsOf,
  TERMINAL,
} from '../streams.ts';

const MOST = 1 << 20;
const TOKEN = `base64url.bearer.authorization.k8s.io.${Buffer.from('admin').toString('base64url')}`;
const TOKENS = [...words(', ; = . + / 8 .k8s.io SPDY/3.1+ base64. v4.channel.k8s.io'), ' ', TOKEN, TERMINAL];
/** The codes with which a server closes after a fault of the client: in the protocol, in text, or in size. */
const REFUSALS = [1002, 1007, 1008, 1009];

function frame(random, opcode, payload, isLast = true) {
  const length = random.oneIn(100) ? random.pick(EDGES) : payload.length;
  const more = length < 126 ? [] : length < 0x1_0000 ? number(length).subarray(2) : [...number(0), ...number(length)];
  const mask = random.bytes(4);
  const head = Buffer.of((isLast ? 0x80 : 0) | opcode, 0x80 | ({ 2: 126, 8: 127 }[more.length] ?? length), ...more);
  return Buffer.concat([head, mask, payload.map((byte, at) => byte ^ mask[at & 3])]);
}

const channelMessage = (random) =>
  random.either(
    () => Buffer.concat([Buffer.of(0), random.bytes(random.rarelyLarge(MOST, 20))]),
    () => Buffer.from('\0ls\n'),
    () => Buffer.from('\x04{"Width":80,"Height":24}'),
    () => Buffer.of(255, random.pick([0, 0, 4, random.below(7)])),
    () => Buffer.from([random.pick([0, 1, 3, 4, 5, 255]), ...random.bytes(2)].slice(0, random.below(4))),
  );

function framesOf(random, message) {
  if (random.oneIn(8)) return [frame(random, random.pick([Opcode.ping, Opcode.pong]), random.bytes(random.size(130)))];
  const opcode = random.oneIn(12) ? Opcode.text : Opcode.binary;
  const pieces = random.oneIn(4) ? [...cut(random, message), Buffer.alloc(0)] : [message];
  return pieces.map((piece, at) =>
    frame(random, at > 0 ? Opcode.continuation : opcode, piece, at === pieces.length - 1),
  );
}

function session(random) {
  const query = execQuery(random);
  const terminal = (verb) => ({
    path: `${POD}/${verb}?${new URLSearchParams(query)}`,
    protocol: TERMINAL,
    streams: streamsOf(query),
  });
  return random.either(
    () => terminal('exec'),
    () => terminal('exec'),
    () => terminal('attach'),
    () => ({ path: `${POD}/portforward`, protocol: 'SPDY/3.1+portforward.k8s.io' }),
    () => ({ path: `${POD}/log`, protocol: random.pick(['binary.k8s.io', 'base64.binary.k8s.io']) }),
    () => ({ path: '/api/v1/pods?watch=1', protocol: 'any' }),
  );
}

function opening(random, { path, protocol }) {
  const usual = handshakeFields(protocol);
  const withToken = handshakeFields(`${TOKEN}, ${protocol}`).filter(([name]) => name !== 'Authorization');
  const fields = random.oneIn(4) ? withToken : usual;
  if (random.oneIn(2)) fields.splice(1, 0, ['Accept', random.pick(['*/*', 'application/vnd.kubernetes.protobuf'])]);
  if (random.oneIn(4)) fields.splice(1, 0, ['Sec-WebSocket-Extensions', 'permessage-deflate; client_max_window_bits']);
  if (!random.oneIn(4)) return handshake(path, fields);
  if (random.oneIn(4)) return handshake(path, mutateList(random, fields, 1000));
  const at = random.pick([fields.length - 1, random.below(fields.length)]);
  return handshake(path, fields.with(at, [fields[at][0], mutateText(random, fields[at][1], TOKENS, MOST)]));
}

/** As `cat` would: it shows its input, and succeeds when that ends. */
function serveTerminal(socket, streams, onOpen) {
  const idOf = (name) => 2 * streams.indexOf(name) + 1;
  const send = (bytes) => socket.writable && socket.write(bytes);
  onFrames(socket, ({ type, id, bytes, isLast }) => {
    if (type === 'open') send(reply(id));
    if (type === 'open' && id === 2 * streams.length - 1) onOpen();
    if (type !== 'data' || id !== idOf('stdin')) return;
    if (streams.includes('stdout')) send(data(idOf('stdout'), bytes));
    if (isLast) socket.end(data(1, '{"status":"Success"}', true));
  });
}

export async function start() {
  let onDial = (_kubelet, _isTerminal) => {};
  const server = await startWithPod((...dialled) => onDial(...dialled));
  return {
    stop: server.stop,
    draw(random) {
      const chosen = session(random);
      const frames = random.some(8, () => framesOf(random, channelMessage(random))).flat();
      if (random.oneIn(2))
        frames.push(frame(random, Opcode.close, number(random.pick([1000, 1000, 1005, 4000, 0])).subarray(2)));
      const bytes = Buffer.concat(random.oneIn(4) ? mutateList(random, frames, MOST) : frames);
      const chunks = cut(random, random.oneIn(3) ? mutateBytes(random, bytes, MOST) : bytes);
      const conduct = random.pick(words('usual usual usual impatient deaf vanishes'));
      return { ...chosen, opening: opening(random, chosen), chunks, conduct };
    },
    async run({ streams, opening, chunks, conduct }) {
      const socket = server.connect('http/1.1');
      const [answer, closed] = [collect(socket), Promise.all([socket, socket.other].map(closing))];
      const kubelets = [];
      const opened = new Promise((resolve) => {
        onDial = (kubelet, isTerminal) => {
          kubelets.push(closing(kubelet));
          if (isTerminal && streams) serveTerminal(kubelet, streams, resolve);
          else resolve(kubelet.pipe(kubelet));
        };
      });
      socket.write(opening);
      if (conduct !== 'impatient') {
        await Promise.race([once(socket, 'data'), closed]);
        await quiet(answer);
        if (kubelets.length > 0) await Promise.race([opened, closed]);
      }
      if (conduct === 'deaf') socket.pause();
      await sendAll(socket, chunks);
      await quiet(answer);
      if (conduct === 'vanishes') socket.destroy();
      else socket.resume().end();
      await closed;
      await quiet(kubelets);
      // However the client leaves, the kubelet must not be kept.
      await Promise.all(kubelets);
      server.check();
      const whole = Buffer.concat(answer);
      const { status, frames } = readAnswer(whole);
      // A client that leaves at once may get no answer.
      assert.ok(status < 500, whole.toString('utf8', 0, 1000));
      checkReason(whole.toString('latin1'));
      const isRefusal = ({ opcode, payload }) =>
        opcode === Opcode.close && payload.length > 1 && REFUSALS.includes(payload.readUInt16BE());
      return status === 101 && !frames.some(isRefusal);
    },
  };
}
