// What a kubelet sends in an exec. The client must always get a Status.
import assert from 'node:assert/strict';
import { encodeFrame } from '../../../src/net/spdy/frames.ts';
import { number } from '../../support/frames.ts';
import { checkReason } from '../faults.ts';
import { cut, EDGES, mutateBytes, mutateList, mutateText, words } from '../mutate.ts';
import { closing, collect, sendAll } from '../sockets.ts';
import { compressed, data, onFrames, reply } from '../spdy-frames.ts';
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

const MOST = 2 << 20;
const ERROR_CHANNEL = 3;
const TOKENS = words('{ } [ ] , : " null 1 256 - "a": "causes": "details": "message": \\ \\ud800');
const exited = (message) => ({
  status: 'Failure',
  reason: 'NonZeroExitCode',
  details: { causes: [{ reason: 'ExitCode', message }] },
});
const STATUSES = [{ status: 'Success' }, exited('2'), exited('255'), { status: 'Failure', message: 'no such file' }];

function headerBlock(random) {
  const pairs = random.some(3, () => ['a', 'b'.repeat(random.rarelyLarge(1 << 17))]);
  const texts = pairs.flat().flatMap((text) => [number(text.length), Buffer.from(text)]);
  const block = Buffer.concat([number(pairs.length), ...texts]);
  if (!random.oneIn(5)) return compressed(block);
  return random.either(
    () => compressed(mutateBytes(random, block)),
    () => mutateBytes(random, compressed(block)),
    () => compressed(Buffer.concat([number(random.pick(EDGES)), Buffer.alloc(random.rarelyLarge(16 << 20, 10))])),
  );
}

function anyFrame(random, count) {
  const id = random.oneIn(20) ? random.pick(EDGES) : 3 + 2 * random.below(count);
  const isLast = random.oneIn(8);
  if (random.oneIn(2)) return data(id, random.bytes(random.rarelyLarge(MOST, 20) - 1), isLast);
  return random.either(
    () => encodeFrame({ type: 'ping', id: random.below(4) }),
    () => encodeFrame({ type: 'reset', id }),
    () => encodeFrame({ type: random.pick(words('open reply headers')), id, isLast, bytes: headerBlock(random) }),
    // SETTINGS, GOAWAY and WINDOW_UPDATE, which are passed over.
    () => Buffer.from([0x80, 3, 0, random.pick([4, 7, 9]), 0, 0, 0, 8, ...random.bytes(8)]),
  );
}

function session(random, count) {
  const valid = JSON.stringify(random.pick(STATUSES));
  const status = random.oneIn(4) ? mutateText(random, valid, TOKENS, MOST) : valid;
  const frames = [
    ...random.some(6, () => anyFrame(random, count)),
    ...cut(random, Buffer.from(status)).map((piece) => data(1, piece)),
    ...Array.from({ length: count }, (_, index) => data(1 + 2 * index, '', true)),
  ];
  return random.oneIn(4) ? mutateList(random, frames, MOST / 16) : frames;
}

/** Takes the first `taken` streams as it should, then sends the chunks and hangs up. */
function serve(socket, { query, taken, chunks }) {
  const last = Math.min(2 * taken + 1, 2 * streamsOf(query).length - 1);
  onFrames(socket, ({ type, id }) => {
    if (type !== 'open') return;
    if (id < 2 * taken) socket.write(reply(id));
    if (id === last) void sendAll(socket, chunks).then(() => socket.end());
  });
}

export async function start() {
  let current = {};
  const server = await startWithPod((socket) => serve(socket, current));
  return {
    stop: server.stop,
    draw(random) {
      const query = execQuery(random);
      const count = streamsOf(query).length;
      const taken = random.oneIn(5) ? random.below(count) : count;
      const bytes = Buffer.concat([...(taken < count ? [reply(2 * taken + 1)] : []), ...session(random, count)]);
      return { query, taken, chunks: cut(random, random.oneIn(3) ? mutateBytes(random, bytes, MOST / 16) : bytes) };
    },
    async run(input) {
      current = input;
      const socket = server.connect('http/1.1');
      const [answer, closed] = [collect(socket), closing(socket)];
      // The server's last frame, which nothing follows until the client has answered it.
      socket.on('data', (chunk) => chunk.toString('hex', chunk.length - 2) === '03e8' && isOver() && socket.end());
      const isOver = () => readAnswer(Buffer.concat(answer)).frames.at(-1)?.opcode === Opcode.close;
      socket.write(handshake(`${POD}/exec?${new URLSearchParams(input.query)}`, handshakeFields(TERMINAL)));
      await closed;
      server.check();
      const { payload } = readAnswer(Buffer.concat(answer)).frames.findLast(
        ({ payload, opcode }) => opcode === Opcode.binary && payload[0] === ERROR_CHANNEL,
      );
      const { status, reason, message = '' } = JSON.parse(payload.subarray(1));
      assert.ok(status === 'Success' || (status === 'Failure' && message !== ''));
      checkReason(message);
      return status === 'Success' || reason === 'NonZeroExitCode';
    },
  };
}
