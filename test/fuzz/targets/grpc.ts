// What etcd or a KMS plugin answers: HTTP/2 from a server, gRPC's framing, and the messages within.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { GrpcConnection, GrpcError } from '../../../src/net/grpc/connection.ts';
import { frame as framed } from '../../../src/net/grpc/framing.ts';
import { encodeMessage } from '../../../src/net/grpc/message.ts';
import { FrameReader } from '../../../src/net/http2/frame-reader.ts';
import { silentLogger } from '../../../src/observability/log.ts';
import { KmsPlugin } from '../../../src/storage/encryption/kms-plugin.ts';
import { EtcdClient } from '../../../src/storage/etcd/client.ts';
import { EtcdFeed } from '../../../src/storage/etcd/etcd-feed.ts';
import { Keys } from '../../../src/storage/etcd/keys.ts';
import * as etcd from '../../../src/storage/etcd/protocol.ts';
import { Compacted } from '../../../src/storage/history.ts';
import { frame } from '../../support/frames.ts';
import { checkReason } from '../faults.ts';
import { BlockWriter, controlFrame, dataFrames, headerFrames, mutateFrames } from '../http2-frames.ts';
import { cut, mutateBytes, mutateText, words } from '../mutate.ts';
import { PROTOBUF } from '../protobuf-tree.ts';
import { sendAll } from '../sockets.ts';
import { mutateTree, nodesIn } from '../tree.ts';

const MOST = 1 << 20;
/** Longer than the watchdog waits, so that a call which only its deadline would end is found. */
const PATIENCE_MS = 600_000;
const FAILURES = ['etcdserver: no leader', 'etcdserver: mvcc: required revision has been compacted', '%E9%zz%', ''];

const header = { 1: 2n ** 63n - 1n, 2: 1, 3: 7, 4: 2 };
const pair = (revision) => ({ 1: '/registry/pods/a/b', 2: 2, 3: revision, 4: 1, 5: '{}', 6: -5n });

const ofEtcd = (call, ...answers) => ({
  answers,
  async ask(path) {
    const client = new EtcdClient({ servers: [`unix://${path}`] }, silentLogger);
    await client.write(call, performance.now() + PATIENCE_MS).finally(() => client.close());
  },
});

const ofPlugin = (ask, ...answers) => ({
  answers,
  async ask(path) {
    const plugin = new KmsPlugin(path, PATIENCE_MS);
    await ask(plugin).finally(() => plugin.close());
  },
});

async function follow(path) {
  const connection = await GrpcConnection.open({ origin: 'http://localhost', socketPath: path }, PATIENCE_MS);
  let batches = 0;
  try {
    for await (const _ of new EtcdFeed(connection, new Keys('/registry'), 2, true).batches()) batches++;
  } catch (error) {
    // A watch has no other end.
    if (batches === 0 || !(error instanceof GrpcError)) throw error;
  } finally {
    connection.close();
  }
}

const CALLS = {
  range: ofEtcd(etcd.range({ key: 'a' }), { 1: header, 2: [pair(3), pair(4)], 3: 1, 4: 9 }),
  transaction: ofEtcd(etcd.transaction([], [etcd.put('a', Buffer.alloc(70_000))]), {
    1: header,
    2: 1,
    3: { 2: { 1: header } },
  }),
  status: ofEtcd(etcd.status(), { 1: header, 2: '3.6.0', 5: 100 }),
  lease: ofEtcd(etcd.grantLease(1), { 1: header, 2: 5, 3: 60 }),
  watch: {
    ask: follow,
    answers: [
      { 1: header, 3: 1 },
      { 1: header, 11: [{ 2: pair(3) }, { 1: 1, 2: pair(4), 3: pair(3) }] },
      { 1: header, 11: { 2: pair(5) } },
      { 1: header },
      { 1: header, 4: 1, 5: 3 },
      { 1: header, 4: 1, 6: 'no' },
    ],
  },
  keyId: ofPlugin((plugin) => plugin.currentKeyId(), { 1: 'v2', 2: 'ok', 3: 'key' }),
  wrap: ofPlugin((plugin) => plugin.wrap(Buffer.alloc(32)), { 1: 'secret', 2: 'key', 3: { 1: 'a.test', 2: 'b' } }),
};
const OF_THE_PLUGIN = /^(?:got unexpected healthz|expected KMSv2|got an empty|the plugin gave no)/;

const donors = Object.values(CALLS).flatMap(({ answers }) =>
  nodesIn(answers.map(encodeMessage).flatMap(PROTOBUF.read)),
);

function body(random, answers) {
  const chosen =
    answers.length === 1 ? answers : random.some(5, () => random.pick(answers.slice(0, random.pick([4, 6]))));
  const messages = chosen.map(encodeMessage).map((bytes) => {
    if (random.oneIn(2)) return bytes;
    return random.oneIn(3) ? mutateBytes(random, bytes, MOST) : mutateTree(random, PROTOBUF, bytes, donors, MOST);
  });
  const bytes = Buffer.concat(messages.map(framed));
  return random.oneIn(8) ? mutateBytes(random, bytes, MOST) : bytes;
}

function answerFrames(random, answers) {
  const blocks = new BlockWriter(random);
  const head = [
    [':status', '200'],
    ['content-type', 'application/grpc'],
  ];
  const odd = (text) => (random.oneIn(3) ? mutateText(random, text, words('% %0 %ff - . 1'), MOST) : text);
  const failure = () => [
    ['grpc-status', odd(String(random.below(17)))],
    ['grpc-message', odd(random.pick(FAILURES))],
  ];
  if (random.oneIn(15)) return headerFrames(random, 1, blocks.write([...head, ...failure()]), true);
  return [
    ...headerFrames(random, 1, blocks.write(head), false),
    ...random.some(random.below(3), () => controlFrame(random, 1)),
    ...dataFrames(random, 1, body(random, answers), random.oneIn(30)),
    ...headerFrames(random, 1, blocks.write(random.oneIn(10) ? failure() : [['grpc-status', '0']]), true),
  ];
}

/** Greets as it should, since a client would only dial again. It answers when it is asked, and then hangs up. */
function serve(socket, chunks) {
  const onHeaders = () => void sendAll(socket, chunks).then(() => socket.end());
  const handler = new Proxy({ onHeaders }, { get: (known, name) => known[name] ?? (() => {}) });
  const reader = new FrameReader(handler, 'preface');
  socket.on('error', () => {}).on('data', (chunk) => reader.read(chunk));
  socket.write(frame('settings', 0, 0));
}

export async function start(folder) {
  const path = join(folder, 'socket');
  let answer = [];
  const server = createServer((socket) => serve(socket, answer));
  await once(server.listen(path), 'listening');
  return {
    stop: () => server.close(),
    draw(random) {
      const call = random.pick([...Object.keys(CALLS), 'watch', 'watch']);
      const frames = answerFrames(random, CALLS[call].answers);
      return { call, chunks: cut(random, random.oneIn(2) ? Buffer.concat(frames) : mutateFrames(random, frames)) };
    },
    async run({ call, chunks }) {
      answer = chunks;
      try {
        await CALLS[call].ask(path);
        return true;
      } catch (error) {
        if (error instanceof Compacted || OF_THE_PLUGIN.test(error.message)) return true;
        if (!(error instanceof GrpcError) || Number.isNaN(error.code)) throw error;
        checkReason(error.message);
        return false;
      }
    },
  };
}
