import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ErrorCode, MAX_WINDOW, PREFACE, Setting, STREAM_WINDOW } from '../../src/net/http2/protocol.ts';
import { block, connectByHand, frame, get, head, number, post, setting } from '../support/frames.ts';
import { seeded } from '../support/property.ts';

const PING = frame('ping', 0, 0, '12345678');
const dataIn = (frames, id) =>
  frames.filter((each) => each.type === 'data' && each.id === id).reduce((sum, each) => sum + each.payload.length, 0);
const times = (count, make) => Buffer.concat(Array.from({ length: count }, (_, index) => make(2 * index + 1)));
const fullData = (id) => frame('data', 0, id, Buffer.alloc(16_384));

describe('a fault', () => {
  test.each([
    ['a frame that is too large', 'frameSize', frame('data', 0, 1, Buffer.alloc(16_385)).subarray(0, 9)],
    ['a short ping', 'frameSize', frame('ping', 0, 0, '1')],
    ['settings cut short', 'frameSize', frame('settings', 0, 0, '12345')],
    ['an acknowledgement with content', 'frameSize', frame('settings', 1, 0, '123456')],
    ['a ping on a stream', 'protocol', frame('ping', 0, 1, '12345678')],
    ['headers on no stream', 'protocol', get(0)],
    ['an even stream', 'protocol', get(2)],
    ['a stream out of order', 'protocol', get(5), get(3)],
    ['data for a stream that was never opened', 'protocol', frame('data', 0, 1)],
    ['a reset of one', 'protocol', frame('reset', 0, 1, number(8))],
    ['a stream that depends on itself', 'protocol', frame('priority', 0, 1, [0, 0, 0, 1, 9])],
    ['headers that do', 'protocol', frame('headers', 0x25, 1, [0, 0, 0, 1, 9, ...head()])],
    ['a push', 'protocol', frame('pushPromise', 4, 1, number(2))],
    ['more padding than frame', 'protocol', post(1), frame('data', 8, 1, [2, 0])],
    ['a continuation of nothing', 'protocol', frame('continuation', 4, 1)],
    ['a frame inside a header block', 'protocol', frame('headers', 0, 1, head()), PING],
    ['endless headers', 'enhanceYourCalm', frame('headers', 0, 1), times(200, () => frame('continuation', 0, 1))],
    ['a window that grows by 0', 'protocol', frame('windowUpdate', 0, 0, number(0))],
    ['a window that overflows', 'flowControl', frame('windowUpdate', 0, 0, number(MAX_WINDOW))],
    ['an initial window that does', 'flowControl', setting(Setting.initialWindow, MAX_WINDOW + 1)],
    ['a frame size below the least', 'protocol', setting(Setting.maxFrameSize, 100)],
    ['the index 0', 'compression', frame('headers', 5, 1, [0x80])],
    ['an index past the table', 'compression', frame('headers', 5, 1, [0x80 | 62])],
    ['a table larger than agreed', 'compression', frame('headers', 5, 1, [0x3f, 0xe2, 0x1f])],
    ['a change of the table after a field', 'compression', frame('headers', 5, 1, [0x82, 0x20])],
    ['an endless integer', 'compression', frame('headers', 5, 1, Buffer.alloc(9, 0xff))],
    ['a text longer than its block', 'compression', frame('headers', 5, 1, [0x04, 5, 0x2f])],
    ['Huffman padding of zeros', 'compression', frame('headers', 5, 1, [0x04, 0x81, 0x00])],
    ['a whole byte of it', 'compression', frame('headers', 5, 1, [0x04, 0x82, 0x07, 0xff])],
    ["Huffman's end symbol", 'compression', frame('headers', 5, 1, [0x04, 0x85, 0xff, 0xff, 0xff, 0xfc, 0x1f])],
  ])('ends the connection: %s', async (_, code, ...frames) => {
    const client = await connectByHand();
    expect((await client.send(...frames)).at(-1)).toMatchObject({ type: 'goAway', code: ErrorCode[code] });
    expect(client.socket.writableEnded).toBe(true);
    expect(client.exchanges.filter((exchange) => !exchange.isClosed)).toEqual([]);
  });

  test.each([['GET / HTTP/1.1\r\n'], [PREFACE, PING]])('in the greeting does too', async (...chunks) => {
    const client = await connectByHand({ greets: false });
    expect(await client.send(...chunks)).toMatchObject([{ type: 'goAway', code: ErrorCode.protocol }]);
  });

  const withFields = (...fields) => frame('headers', 5, 1, block(...fields));
  test.each([
    ['a capital in a name', 'protocol', get(1, ['Accept', 'a'])],
    ['a line break in a value', 'protocol', get(1, ['accept', 'a\r\nb: c'])],
    ['a header of HTTP/1.1', 'protocol', get(1, ['transfer-encoding', 'chunked'])],
    ['a TE other than trailers', 'protocol', get(1, ['te', 'gzip'])],
    ['a second path', 'protocol', get(1, [':path', '/b'])],
    ['a late pseudo-header', 'protocol', get(1, ['accept', 'a'], [':authority', 'a'])],
    ['an unknown one', 'protocol', get(1, [':status', '200'])],
    ['no path', 'protocol', withFields([':method', 'CONNECT'], [':authority', 'a'])],
    ['a space in the path', 'protocol', withFields([':method', 'GET'], [':scheme', 'https'], [':path', '/ a'])],
    ['a space in the method', 'protocol', frame('headers', 5, 1, head('GET /a'))],
    ['two lengths', 'protocol', post(1, ['content-length', '1'], ['content-length', '2'])],
    ['a length and no body', 'protocol', get(1, ['content-length', '1'])],
    ['a body that is too long', 'protocol', post(1, ['content-length', '1']), frame('data', 0, 1, 'ab')],
    ['one that is too short', 'protocol', post(1, ['content-length', '3']), frame('data', 1, 1, 'ab')],
    ['data after the end', 'streamClosed', get(1), frame('data', 0, 1)],
    ['headers after the end', 'streamClosed', get(1), get(1)],
    ['headers after the end of a body', 'streamClosed', post(1), frame('data', 1, 1, 'a'), get(1)],
    ['trailers that do not end the request', 'protocol', post(1), frame('headers', 4, 1, block(['a', 'b']))],
    ['more data than the window', 'flowControl', post(1), times(17, () => fullData(1))],
    ['a window that overflows', 'flowControl', get(1), frame('windowUpdate', 0, 1, number(MAX_WINDOW))],
  ])('ends only its stream: %s', async (_, code, ...frames) => {
    const client = await connectByHand();
    expect(await client.send(Buffer.concat([...frames, get(3)]))).toMatchObject([
      { type: 'reset', id: 1, code: ErrorCode[code] },
    ]);
    expect(client.exchanges).toHaveLength(1);
  });

  test('data on a stream that has closed is refused', async () => {
    const client = await connectByHand();
    const frames = await client.send(post(1), frame('reset', 0, 1, number(8)), frame('data', 0, 1, 'a'));
    expect(frames).toMatchObject([{ type: 'reset', id: 1, code: ErrorCode.streamClosed }]);
  });

  test('is never one of the server, whatever bytes are changed', async () => {
    const valid = Buffer.concat([
      setting(Setting.initialWindow, 10),
      frame('headers', 0x28, 1, [1, 0, 0, 0, 0, 9, 0x83, 0x87, 0x44, 0x82, 0x60, 0x7f, 0]),
      frame('continuation', 4, 1, block(['content-length', '2'])),
      frame('data', 9, 1, [1, 65, 66, 0]),
      frame('headers', 5, 3, [0x82, 0x87, 0xbe]),
      frame('windowUpdate', 0, 1, number(5)),
      frame('reset', 0, 3, number(8)),
      PING,
    ]);
    const changes = fc.array(fc.tuple(fc.nat(valid.length - 1), fc.oneof(fc.nat(9), fc.nat(255))), { maxLength: 3 });
    const holds = async (edits) => {
      const bytes = Buffer.from(valid);
      for (const [at, byte] of edits) bytes[at] = byte;
      const frames = await (await connectByHand()).send(bytes);
      expect(frames.map(({ code }) => code)).not.toContain(ErrorCode.internal);
      if (edits.length === 0) expect(frames.map(({ type }) => type)).toEqual(['settings', 'ping']);
    };
    await fc.assert(fc.asyncProperty(changes, holds), seeded(1000));
  });
});

describe('a request', () => {
  test('may come a byte at a time, with padding, priority, unknown frames and trailers', async () => {
    const client = await connectByHand({ greets: false });
    const fields = head('PUT', ['cookie', 'a'], ['cookie', 'b'], ['__proto__', 'c'], ['host', 'd'], ['host', 'e']);
    const bytes = Buffer.concat([
      Buffer.from(PREFACE),
      frame('settings', 0, 0),
      frame('priority', 0, 7, [0, 0, 0, 0, 1]),
      frame('headers', 0x28, 1, [2, 0, 0, 0, 0, 9, ...fields.subarray(0, 5), 0, 0]),
      frame('continuation', 4, 1, fields.subarray(5)),
      frame(0xfa, 0xff, 1, 'anything'),
      frame('data', 8, 1, [1, 65, 66, 0]),
      frame('data', 0, 1, 'C'),
      frame('data', 0, 1, 'D'),
      frame('headers', 5, 1, block(['a', 'b'])),
    ]);
    await client.send(...Array.from(bytes, (byte) => Buffer.of(byte)));
    const [exchange] = client.exchanges;
    expect(exchange).toMatchObject({ method: 'PUT', url: '/', headers: { cookie: 'a; b', host: 'd' } });
    expect(Object.entries(exchange.headers)).toContainEqual(['__proto__', 'c']);
    expect(exchange.headers.constructor).toBeUndefined();
    expect(String(await exchange.readBody())).toBe('ABCD');
  });

  test('whose few bytes stand for megabytes of headers gets 431, and the table stays in step', async () => {
    const client = await connectByHand();
    const remembered = [0x40, 1, 0x78, 0x7f, 0xa1, 0x1e, ...Buffer.alloc(4000, 'a')];
    const [answer] = await client.send(frame('headers', 5, 1, [...head(), ...remembered, ...Buffer.alloc(300, 0xbe)]));
    expect(answer.payload.includes('431')).toBe(true);
    await client.send(frame('headers', 5, 3, [...head(), 0xbe]));
    expect(client.exchanges.map(({ headers }) => headers.x.length)).toEqual([4000]);
  });

  test('gets more window only once its body is asked for', async () => {
    const client = await connectByHand();
    expect(
      await client.send(
        post(1),
        times(16, () => fullData(1)),
      ),
    ).toEqual([]);
    const reading = client.exchanges[0].readBody();
    expect(await client.send()).toMatchObject([{ type: 'windowUpdate', id: 1, payload: number(STREAM_WINDOW) }]);
    await client.send(frame('data', 1, 1, 'a'));
    expect(await reading).toHaveLength(STREAM_WINDOW + 1);
  });

  test('that is reset has no body, not a shorter one', async () => {
    const client = await connectByHand();
    await client.send(post(1), frame('data', 0, 1, '{}'));
    const refused = expect(client.exchanges[0].readBody()).rejects.toMatchObject({ code: 400 });
    await client.send(frame('reset', 0, 1, number(ErrorCode.none)));
    await refused;
  });

  test('is told to stop sending after its answer', async () => {
    const client = await connectByHand();
    await client.send(post(1));
    client.exchanges[0].send(403, {}, 'no');
    expect(await client.send()).toMatchObject([{ type: 'headers' }, { type: 'data', flags: 1 }, { code: 0 }]);
    expect(await client.send(fullData(1))).toMatchObject([{ type: 'reset', code: ErrorCode.streamClosed }]);
  });

  test('past the limit of streams is refused', async () => {
    const client = await connectByHand({ maxStreams: 2 });
    expect(await client.send(times(3, get))).toMatchObject([{ id: 5, code: ErrorCode.refusedStream }]);
  });
});

describe('an answer', () => {
  test("keeps within its stream's window, also when a setting takes that below 0", async () => {
    const client = await connectByHand();
    await client.send(setting(Setting.initialWindow, 10), get(1));
    client.exchanges[0].send(200, {}, 'x'.repeat(100));
    expect(dataIn(await client.send(), 1)).toBe(10);
    expect(
      dataIn(await client.send(setting(Setting.initialWindow, 4), frame('windowUpdate', 0, 1, number(7))), 1),
    ).toBe(1);
    expect(dataIn(await client.send(setting(Setting.initialWindow, 1000)), 1)).toBe(89);
    expect(client.exchanges[0].isClosed).toBe(true);
  });

  test("shares the connection's window with a longer one", async () => {
    const client = await connectByHand();
    await client.send(setting(Setting.initialWindow, 1 << 20), get(1), get(3));
    client.exchanges[0].send(200, {}, 'x'.repeat(1 << 20));
    client.exchanges[1].send(200, {}, 'short');
    const first = await client.send();
    const second = await client.send(frame('windowUpdate', 0, 0, number(100)));
    expect([dataIn(first, 1), dataIn(first, 3), dataIn(second, 1), dataIn(second, 3)]).toEqual([65_535, 0, 95, 5]);
  });

  test('has no line break in a header', async () => {
    const client = await connectByHand();
    await client.send(get(1));
    client.exchanges[0].send(200, { warning: 'a\r\nb\u010ac' });
    expect((await client.send())[0].payload.includes('a  b c')).toBe(true);
  });

  test('that is not read stays an open stream, and is whole in the end', async () => {
    const client = await connectByHand({ maxStreams: 2 });
    client.isReading = false;
    await client.send(PING, get(1), get(3));
    for (const exchange of client.exchanges) exchange.send(200, {}, 'abc');
    expect(await client.send(get(5))).toEqual([]);
    client.readAgain();
    const frames = await client.send();
    expect([frames[0].code, dataIn(frames, 1), dataIn(frames, 3)]).toEqual([ErrorCode.refusedStream, 3, 3]);
  });

  test('that waits for window fails its write when the connection goes', async () => {
    const client = await connectByHand();
    await client.send(setting(Setting.initialWindow, 0), get(1));
    const written = new Promise((resolve) => client.exchanges[0].open(200, {}).write('a', resolve));
    client.socket.destroy();
    expect(await written).toBeInstanceOf(Error);
  });
});

describe('a connection', () => {
  test('that is closing finishes what it has, and ignores the rest', async () => {
    const client = await connectByHand();
    await client.send(get(1));
    client.connection.close();
    expect(await client.send(post(3), frame('data', 1, 3))).toMatchObject([
      { payload: Buffer.of(0, 0, 0, 1, 0, 0, 0, 0) },
    ]);
    expect([client.exchanges.length, client.socket.writableEnded]).toEqual([1, false]);
    client.exchanges[0].send(200, {}, 'abc');
    expect([dataIn(await client.send(), 1), client.socket.writableEnded]).toEqual([3, true]);
  });

  test.each([
    ['the client', (id) => frame('reset', 0, id, number(ErrorCode.cancel))],
    ['the server', (id) => frame('data', 0, id)],
  ])('is retired when %s is made to reset stream after stream', async (_, spoil) => {
    const client = await connectByHand();
    const frames = await client.send(
      ...Array.from({ length: 2000 }, (_, n) => [get(2 * n + 1), spoil(2 * n + 1)]).flat(),
    );
    expect(frames.find(({ type }) => type === 'goAway').code).toBe(ErrorCode.none);
    expect(client.exchanges.length).toBeLessThan(1000);
  });

  test('is dropped for pings whose answers pile up', async () => {
    const client = await connectByHand();
    client.isReading = false;
    await client.send(PING);
    await client.send(...Array.from({ length: 30 }, () => times(1000, () => PING)));
    client.readAgain();
    const frames = await client.send();
    expect(frames.at(-1).code).toBe(ErrorCode.enhanceYourCalm);
    expect(frames.length).toBeLessThan(12_000);
  });
});
