// keelson's HTTP/2 against another's: Node's client, which is nghttp2.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http2 from 'node:http2';
import net from 'node:net';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { WriterPool } from '../../src/machinery/codec/writer-pool.ts';
import { Http2Connection } from '../../src/net/http2/connection.ts';
import { STATIC_TABLE } from '../../src/net/http2/static-table.ts';
import { seeded } from '../support/property.ts';

async function connect(handle, settings = {}) {
  const options = { maxStreams: 100, goawayChance: 0, handle };
  const server = net.createServer({ noDelay: true }, (socket) => {
    new Http2Connection(
      socket.on('error', () => {}),
      options,
      new WriterPool(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const session = http2.connect(`http://127.0.0.1:${server.address().port}`, { settings, maxSessionMemory: 100 });
  onTestFinished(() => {
    session.destroy();
    server.close();
  });
  return async (headers, body) => {
    const stream = session.request(headers);
    if (body) stream.end(body);
    const [[answer], bytes] = await Promise.all([once(stream, 'response'), buffer(stream)]);
    return { headers: answer, bytes };
  };
}

const echoHeaders = (exchange) => exchange.send(200, { echo: exchange.headers.echo }, JSON.stringify(exchange.headers));

test('every byte that a header may hold comes through the Huffman code', async () => {
  const call = await connect(echoHeaders);
  for (let code = 0x20; code <= 0xff; code++) {
    if (code === 0x7f) continue;
    // The client compresses only what gets shorter by it.
    const echo = `a${String.fromCharCode(code)}${'e'.repeat(20 + (code % 8))}`;
    const { headers, bytes } = await call({ echo });
    expect([JSON.parse(bytes).echo, headers.echo]).toEqual([echo, echo]);
  }
});

test('so does every name of the static table, both ways', async () => {
  const names = STATIC_TABLE.map(([name]) => name).filter((name) => !/^:|transfer-enc|content-length/.test(name));
  const sent = Object.fromEntries(names.map((name) => [name, name]));
  const call = await connect((exchange) => exchange.send(200, { ...sent }, JSON.stringify(exchange.headers)));
  const { headers, bytes } = await call(sent);
  expect(JSON.parse(bytes)).toMatchObject(sent);
  expect(headers).toMatchObject({ ...sent, 'set-cookie': ['set-cookie'] });
  expect(STATIC_TABLE).toHaveLength(61);
});

test('the dynamic table follows the client through evictions', async () => {
  const call = await connect(echoHeaders);
  const value = fc.tuple(fc.constantFrom('a', 'Z', '~'), fc.constantFrom(1, 126, 127, 128, 900, 3000, 5000));
  const values = value.map(([letter, count]) => letter.repeat(count));
  const headers = fc.dictionary(fc.constantFrom('x-a', 'x-b', 'accept', 'via', 'x-c'), values);
  const holds = async (sent) => void expect(JSON.parse((await call(sent)).bytes)).toMatchObject(sent);
  await fc.assert(fc.asyncProperty(headers, holds), seeded(300));
});

test('a long token is never taken for the one before it', async () => {
  const call = await connect(echoHeaders);
  for (const end of ['a', 'a', 'c', 'a', '', 'ac', 'ac']) {
    const authorization = `Bearer ${'t'.repeat(900)}${end}`;
    expect(JSON.parse((await call({ authorization })).bytes).authorization).toBe(authorization);
  }
});

test('headers may take several frames, and the client may want no table', async () => {
  const call = await connect(echoHeaders, { headerTableSize: 0 });
  for (const echo of ['~'.repeat(40_000), 'a']) expect((await call({ echo })).headers.echo).toBe(echo);
});

test.each([1000, 65_535, 1 << 20])(
  'bodies stream both ways at once, with a window of %i',
  async (initialWindowSize) => {
    const call = await connect((exchange) => exchange.streamBody().pipe(exchange.open(200, {})), { initialWindowSize });
    const bodies = [0, 1, 16_384, 16_385, 300_000, 5 << 20].map((size) => randomBytes(size));
    const answers = await Promise.all(bodies.map((body) => call({ ':method': 'POST' }, body)));
    expect(answers.map(({ bytes }, index) => bytes.equals(bodies[index]))).toEqual(bodies.map(() => true));
  },
);

test('an answer to HEAD has no body, and one that is broken off fails', async () => {
  const call = await connect((exchange) => {
    exchange.open(200, {}).write('abc');
    if (exchange.method === 'GET') exchange.abort();
  });
  expect((await call({ ':method': 'HEAD' })).bytes).toHaveLength(0);
  await expect(call({})).rejects.toThrow('NGHTTP2_INTERNAL_ERROR');
});
