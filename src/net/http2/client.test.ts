import { once } from 'node:events';
import { constants, createServer } from 'node:http2';
import { connect, createServer as createTcpServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Http2Client } from './client.ts';
import { MAX_STREAM_ID } from './protocol.ts';

const HEAD = { ':method': 'POST', ':scheme': 'http', ':authority': 'localhost', ':path': '/' };

async function clientOf(server, firstId?) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const socket = connect(server.address().port, '127.0.0.1');
  const client = new Http2Client(socket, firstId);
  onTestFinished(() => client.destroy(void server.close()));
  return { client, socket };
}

/** Against Node's server, whose streams go to `serve`. */
async function connected(serve, settings = {}, firstId = undefined) {
  const server = createServer({ settings, maxSessionMemory: 1000 });
  server.on('stream', (stream) => serve(stream.on('error', () => {})));
  const accepted = once(server, 'session');
  const { client, socket } = await clientOf(server, firstId);
  await client.ready;
  const [session] = await accepted;
  function ask(body = '', reads = true) {
    const got = { headers: [], chunks: [] };
    const listener = {
      onHeaders: (list) => got.headers.push(list),
      onData: (data) => got.chunks.push(data) && reads && stream.consumed(data.length),
    };
    const closed = new Promise((onClose) => Object.assign(listener, { onClose }));
    const stream = client.request(HEAD, listener);
    stream.write(Buffer.from(body), true);
    return { ...got, stream, closed, body: () => Buffer.concat(got.chunks) };
  }
  return { client, socket, session: session.on('error', () => {}), ask };
}

function echo(stream) {
  stream.respond({}, { waitForTrailers: true });
  stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': '0' })).pipe(stream);
}

test('a body and an answer that are larger than every window arrive whole, and then the trailers', async () => {
  const { ask } = await connected(echo);
  const body = Buffer.alloc(20 << 20, 'abcdefg');
  const asked = ask(body);
  expect(await asked.closed).toBeUndefined();
  expect(asked.body().equals(body)).toBe(true);
  expect(asked.headers.at(-1)).toEqual(['grpc-status', '0']);
});

test('an answer that is not read stops at its window, and holds back no other', async () => {
  const { ask } = await connected((stream) => stream.end(Buffer.alloc(17 << 20), stream.respond()));
  const stalled = ask('', false);
  expect(await ask().closed).toBeUndefined();
  await vi.waitFor(() => expect(stalled.body().length).toBe(16 << 20));
  stalled.stream.consumed(16 << 20);
  expect(await stalled.closed).toBeUndefined();
});

test("requests past the server's limit wait their turn, and one that is cancelled meanwhile is never sent", async () => {
  let [open, most, served] = [0, 0, 0];
  const { ask } = await connected(
    async (stream) => {
      most = Math.max(most, ++open);
      await sleep(5);
      [open, served] = [open - 1, served + 1];
      echo(stream);
    },
    { maxConcurrentStreams: 2 },
  );
  const asked = [...'abcdef'].map((body) => ask(body));
  asked[3].stream.cancel();
  await Promise.all(asked.map(({ closed }) => closed));
  expect(asked.map(({ body }) => String(body()))).toEqual(['a', 'b', 'c', '', 'e', 'f']);
  expect([most, served]).toEqual([2, 5]);
});

test('either side can end a stream, and the connection goes on', async () => {
  const streams = [];
  const { client, ask } = await connected((stream) => streams.push(stream));
  const [cancelled, refused] = [ask(), ask()];
  await vi.waitFor(() => expect(streams).toHaveLength(2));
  cancelled.stream.cancel();
  streams[1].close(constants.NGHTTP2_REFUSED_STREAM);
  expect(await refused.closed).toBe('the server reset the stream with code 7');
  await vi.waitFor(() => expect(streams[0].rstCode).toBe(constants.NGHTTP2_CANCEL));
  expect(client.isOpen).toBe(true);
});

test('after a GOAWAY, what the server has taken finishes and the rest fails', async () => {
  const streams = [];
  const { client, socket, session, ask } = await connected((stream) => streams.push(stream), {
    maxConcurrentStreams: 2,
  });
  const [taken, dropped, queued] = [ask('a'), ask('b'), ask('c')];
  await vi.waitFor(() => expect(streams).toHaveLength(2));
  session.goaway(0, streams[0].id);
  expect(await Promise.all([dropped.closed, queued.closed])).toEqual(Array(2).fill('the server is going away'));
  expect(client.isOpen).toBe(false);
  echo(streams[0]);
  expect([await taken.closed, String(taken.body()), socket.destroyed]).toEqual([undefined, 'a', true]);
});

test('a connection whose stream ids have run out finishes its requests and takes no more', async () => {
  const { client, ask } = await connected(echo, {}, MAX_STREAM_ID - 2);
  const first = ask('a');
  expect(client.isOpen).toBe(true);
  const last = ask('b');
  expect(client.isOpen).toBe(false);
  expect(await Promise.all([first.closed, last.closed])).toEqual([undefined, undefined]);
});

test('a ping is answered even if nothing else is sent', async () => {
  const { session } = await connected(echo);
  await sleep(20);
  expect(await new Promise((resolve) => session.ping(resolve))).toBeNull();
});

test('a lost connection fails its requests', async () => {
  const { ask, socket } = await connected(() => socket.destroy(new Error('cut')));
  expect(await ask().closed).toBe('cut');
});

test('a server of another protocol is named as the cause', async () => {
  const { client } = await clientOf(
    createTcpServer((socket) => socket.resume().end('HTTP/1.1 400 Bad Request\r\n\r\n')),
  );
  await expect(client.ready).rejects.toThrow('does not speak HTTP/2');
});
