import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { seeded } from '../../../test/support/property.ts';
import { DICTIONARY } from './dictionary.ts';
import { encodeFrame, FrameReader, MAX_CONTROL_BYTES } from './frames.ts';
import { HeaderCodec, MAX_HEADER_BYTES } from './headers.ts';
import { SpdySession } from './session.ts';

const SEEDED = seeded(300);
const id = fc.integer({ min: 0, max: 7 });
const bytes = fc.uint8Array({ maxLength: 40 }).map((array) => Buffer.from(array));
const frame = fc.oneof(
  fc.record({ type: fc.constantFrom('data', 'open', 'reply', 'headers'), id, isLast: fc.boolean(), bytes }),
  fc.record({ type: fc.constantFrom('reset', 'ping'), id }),
);

/** Data as single bytes and ends, since the reader may cut it anywhere. */
const atoms = (frames) =>
  frames.flatMap((each) =>
    each.type === 'data'
      ? [...each.bytes, ...(each.isLast ? ['end'] : [])].map((atom) => `${each.id} ${atom}`)
      : [{ ...each }],
  );

function connected() {
  const sent = [];
  const reader = new FrameReader();
  const write = (chunk, _, done) => {
    sent.push(...reader.read(chunk));
    done();
  };
  const socket = new Duplex({ read() {}, write });
  return { socket, sent, session: new SpdySession(socket), receive: (frame) => socket.push(encodeFrame(frame)) };
}

test('the dictionary has the checksum by which peers name it', () => {
  expect(deflateSync('', { dictionary: DICTIONARY }).toString('hex', 2, 6)).toBe('e3c6a7c2');
});

test('frames are read back however their bytes are cut', () => {
  const cuts = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });
  const property = fc.property(fc.array(frame), cuts, (frames, lengths) => {
    const [reader, read] = [new FrameReader(), []];
    let rest = Buffer.concat(frames.map(encodeFrame));
    for (let turn = 0; rest.length > 0; turn++) {
      const length = lengths[turn % lengths.length];
      read.push(...reader.read(rest.subarray(0, length)));
      rest = rest.subarray(length);
    }
    expect(atoms(read)).toEqual(atoms(frames));
  });
  fc.assert(property, SEEDED);
});

test('whatever the peer sends, the session ends and nothing is thrown past it', async () => {
  const pieces = fc.array(fc.oneof(bytes, frame.map(encodeFrame)));
  const property = fc.asyncProperty(pieces, async (chunks) => {
    const { socket, session, sent } = connected();
    const reading = session.open(new Map()).then(text, String);
    while (sent.length === 0) await new Promise(setImmediate);
    for (const chunk of [...chunks, null]) socket.push(chunk);
    await Promise.all([session.closed, reading]);
    expect(socket.destroyed).toBe(true);
  });
  await fc.assert(property, SEEDED);
});

test('header blocks are read back in order', async () => {
  const [writer, reader] = [new HeaderCodec(), new HeaderCodec()];
  for (const headers of [{ streamtype: 'error' }, {}, { long: 'é'.repeat(20_000), port: '80' }]) {
    const map = new Map(Object.entries(headers));
    expect(await reader.decode(await writer.encode(map))).toEqual(map);
  }
});

test('a frame or a header block past its limit ends the session', async () => {
  const bomb = await new HeaderCodec().encode(new Map([['a', 'a'.repeat(MAX_HEADER_BYTES)]]));
  for (const bytes of [bomb, Buffer.alloc(MAX_CONTROL_BYTES)]) {
    const { session, receive } = connected();
    receive({ type: 'reply', id: 1, isLast: false, bytes });
    expect(String(await session.closed)).toContain('is longer than 65536 bytes');
  }
});

test("the server's pings are answered, and the session sends its own", async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  try {
    const { session, sent, receive } = connected();
    vi.advanceTimersByTime(10_000);
    for (const id of [1, 2]) receive({ type: 'ping', id });
    await new Promise(setImmediate);
    expect(sent).toEqual([1, 3, 2].map((id) => ({ type: 'ping', id })));
    session.close();
    await session.closed;
  } finally {
    vi.useRealTimers();
  }
});

test('a stream that the peer refuses is not opened', async () => {
  const { session, sent, receive } = connected();
  const opening = session.open(new Map());
  await vi.waitFor(() => expect(sent).toMatchObject([{ type: 'open', id: 1 }]));
  receive({ type: 'reset', id: 1 });
  await expect(opening).rejects.toThrow('Stream reset');
  session.close();
});

test('a stream whose data comes before its reply is not opened', async () => {
  const { session, sent, receive } = connected();
  const opening = session.open(new Map());
  await vi.waitFor(() => expect(sent).toMatchObject([{ type: 'open', id: 1 }]));
  receive({ type: 'data', id: 1, isLast: false, bytes: Buffer.alloc(1 << 20) });
  await expect(opening).rejects.toThrow('data came before the reply');
  session.close();
});
