// What a client sends to a real server over HTTP/2. The target `grpc` has the other direction.
import assert from 'node:assert/strict';
import { FrameReader } from '../../../src/net/http2/frame-reader.ts';
import { HeaderDecoder } from '../../../src/net/http2/header-decoder.ts';
import { ErrorCode, PREFACE } from '../../../src/net/http2/protocol.ts';
import { frame, number, setting } from '../../support/frames.ts';
import { BlockWriter, controlFrame, dataFrames, headerFrames, mutateFrames } from '../http2-frames.ts';
import { cut, mutateText, words } from '../mutate.ts';
import { startFuzzedServer } from '../server.ts';
import { closing, collect, quiet, sendAll } from '../sockets.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const READS = ['/version', '/api', '/healthz', `${MAPS}/small`, `${MAPS}/small`, `${MAPS}/large`, `${MAPS}?watch=1`];
const TOKENS = [...words(', ; = : / ? & % %2F * q=0 A 1'), ' '];
const OPTIONAL = [
  ['accept', 'application/json;as=Table;v=v1;g=meta.k8s.io, application/vnd.kubernetes.protobuf;q=0.9, */*'],
  ['accept', 'application/yaml'],
  ['user-agent', 'kubectl/v1.34.0 (linux/amd64)'],
  ['cookie', 'a=b'],
  ['te', 'trailers'],
  ['expect', '100-continue'],
  ['audit-id', 'a'],
  ['if-none-match', '"a"'],
  ['x-forwarded-for', '127.0.0.1, ::1'],
  ['impersonate-user', 'other'],
  ['x-long', 'a'.repeat(300)],
  ['x-longer', 'b'.repeat(3000)],
];

function request(random, blocks, id) {
  const hasBody = random.oneIn(3);
  const data = { a: 'a'.repeat(random.rarelyLarge(4 << 20)) };
  const body = Buffer.from(hasBody ? JSON.stringify({ metadata: { name: 'a' }, data }) : '');
  const fields = [
    [':method', hasBody ? 'POST' : random.pick(words('GET GET GET GET HEAD OPTIONS'))],
    [':scheme', 'https'],
    [':authority', 'localhost'],
    [':path', hasBody ? `${MAPS}?dryRun=All` : random.pick(READS)],
    ...(random.oneIn(30) ? [] : [['authorization', 'Bearer user']]),
    ...(hasBody ? [['content-type', 'application/json']] : []),
    ...(random.oneIn(2) ? [['content-length', String(body.length)]] : []),
    ...random.some(3, () => random.pick(OPTIONAL)),
  ];
  if (random.oneIn(4)) {
    const [at, part] = [random.below(fields.length), Number(!random.oneIn(4))];
    const changed = Buffer.from(mutateText(random, fields[at][part], TOKENS, 1 << 20)).toString('latin1');
    fields[at] = fields[at].with(part, changed);
  }
  const frames = headerFrames(random, id, blocks.write(fields), !hasBody);
  if (!hasBody) return frames;
  const hasTrailers = random.oneIn(8);
  const trailers = hasTrailers ? headerFrames(random, id, blocks.write([['a', 'b']]), true) : [];
  return [...frames, ...dataFrames(random, id, body, !hasTrailers), ...trailers];
}

/** More streams, or more resets, than one connection may have. */
function flood(random, blocks) {
  const head = [
    [':method', 'GET'],
    [':scheme', 'https'],
    [':path', random.pick(READS)],
    ['authorization', 'Bearer user'],
  ];
  const resets = random.oneIn(2);
  return Array.from({ length: random.size(1500) }, (_, index) => [
    frame('headers', 5, 2 * index + 1, blocks.write(head, false)),
    ...(resets ? [frame('reset', 0, 2 * index + 1, number(8))] : []),
  ]).flat();
}

/** The server's own frames must be well formed, and must tell of no fault of its own. */
function statusesIn(bytes) {
  const [statuses, decoder] = [[], new HeaderDecoder()];
  const ignore = () => {};
  const handler = {
    ...Object.fromEntries(words('onData onSettings onPing onGoAway onWindowUpdate').map((name) => [name, ignore])),
    onHeaders: (_, block) => statuses.push(Number(decoder.decode(block)[1])),
    onReset: (_, code) => assert.notEqual(code, ErrorCode.internal),
  };
  new FrameReader(handler, 'settings').read(bytes);
  for (let at = 0; at < bytes.length; at += 9 + bytes.readUIntBE(at, 3))
    if (bytes[at + 3] === 7)
      assert.notEqual(bytes.readUInt32BE(at + 13), ErrorCode.internal, bytes.toString('utf8', at + 17));
  return statuses;
}

export async function start() {
  const server = await startFuzzedServer();
  await server.create(MAPS, { metadata: { name: 'small' } });
  await server.create(MAPS, { metadata: { name: 'large' }, data: { a: 'a'.repeat(100_000) } });
  await server.grant({ apiGroups: [''], resources: ['configmaps'], verbs: words('get list watch create') });

  return {
    stop: server.stop,
    draw(random) {
      const blocks = new BlockWriter(random);
      const requests = () =>
        Array.from({ length: random.size(5) }, (_, index) => [
          ...request(random, blocks, 2 * index + 1),
          ...random.some(random.below(3), () => controlFrame(random, 2 * random.below(index + 1) + 1)),
        ]).flat();
      const settings = setting(4, random.pick([0, 100, 65_535, 1 << 20, 1 << 20]));
      const frames = mutateFrames(random, [settings, ...(random.oneIn(300) ? flood(random, blocks) : requests())]);
      const preface = random.oneIn(200) ? mutateText(random, PREFACE, TOKENS, 100) : PREFACE;
      return { chunks: cut(random, Buffer.concat([Buffer.from(preface), frames])), readsLate: random.oneIn(10) };
    },
    async run({ chunks, readsLate }) {
      const socket = server.connect('h2');
      const [answer, closed] = [collect(socket), closing(socket)];
      if (readsLate) socket.pause();
      await sendAll(socket, chunks);
      socket.resume();
      await quiet(answer);
      socket.end();
      await closed;
      server.check();
      const statuses = statusesIn(Buffer.concat(answer));
      assert.ok(
        statuses.every((status) => status < 500),
        `answers: ${statuses}`,
      );
      // A body that was sent without its dryRun.
      if (statuses.includes(201))
        await server.request('DELETE', `${MAPS}?fieldSelector=metadata.name!=small,metadata.name!=large`);
      return statuses.some((status) => status >= 200 && status < 300);
    },
  };
}
