// A client that writes HTTP/2 frames by hand, to a connection with no network under it.

import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { WriterPool } from '../../src/machinery/codec/writer-pool.ts';
import { Http2Connection } from '../../src/net/http2/connection.ts';
import { FrameType, PREFACE } from '../../src/net/http2/protocol.ts';

export function number(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

export function frame(type, flags, id, content = []) {
  const payload = Buffer.from(content);
  return Buffer.concat([
    number(payload.length).subarray(1),
    Buffer.of(FrameType[type] ?? type, flags),
    number(id),
    payload,
  ]);
}

export const setting = (id, value) => frame('settings', 0, 0, [0, id, ...number(value)]);

/** Short literal fields, which the server is not asked to remember. */
export const block = (...fields) =>
  Buffer.concat(fields.map(([name, value]) => Buffer.from(`\0${lengthFirst(name)}${lengthFirst(value)}`, 'latin1')));

const lengthFirst = (text) => String.fromCharCode(text.length) + text;

export const head = (method = 'GET', ...more) =>
  block([':method', method], [':scheme', 'https'], [':path', '/'], ...more);
export const get = (id, ...more) => frame('headers', 5, id, head('GET', ...more));
export const post = (id, ...more) => frame('headers', 4, id, head('POST', ...more));

function parse(bytes) {
  const frames = [];
  for (let at = 0; at < bytes.length; at += 9 + frames.at(-1).payload.length) {
    const type = Object.keys(FrameType)[bytes[at + 3]];
    const payload = bytes.subarray(at + 9, at + 9 + bytes.readUIntBE(at, 3));
    const code = type === 'goAway' ? payload.readUInt32BE(4) : type === 'reset' ? payload.readUInt32BE() : undefined;
    frames.push({ type, flags: bytes[at + 4], id: bytes.readUInt32BE(at + 5), payload, code });
  }
  return frames;
}

export async function connectByHand({ greets = true, maxStreams = 100 } = {}) {
  let written = [];
  let resume = () => {};
  const socket = new Duplex({
    read() {},
    write(chunk, _, done) {
      written.push(Buffer.from(chunk));
      if (client.isReading) done();
      else resume = done;
    },
  });
  const exchanges = [];
  const options = { maxStreams, goawayChance: 0, handle: (exchange) => exchanges.push(exchange) };
  const client = {
    socket,
    exchanges,
    connection: new Http2Connection(socket, options, new WriterPool()),
    isReading: true,
    /** Resolves to the frames that the server has written since the last call. */
    async send(...chunks) {
      for (const chunk of chunks) socket.push(chunk);
      for (let turn = 0; turn < 3; turn++) await setImmediate();
      const frames = parse(Buffer.concat(written));
      written = [];
      return frames;
    },
    readAgain() {
      client.isReading = true;
      resume();
    },
  };
  await (greets ? client.send(Buffer.from(PREFACE), frame('settings', 0, 0)) : client.send());
  return client;
}
