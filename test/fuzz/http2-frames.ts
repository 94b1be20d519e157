// HTTP/2 frames and HPACK blocks, with the choices that keelson's own encoder never makes.
import { ByteWriter } from '../../src/machinery/codec/byte-writer.ts';
import { encodeHeaders } from '../../src/net/http2/header-encoder.ts';
import { decodeHuffman } from '../../src/net/http2/huffman.ts';
import { Flag, MAX_PAYLOAD_BYTES } from '../../src/net/http2/protocol.ts';
import { STATIC_TABLE } from '../../src/net/http2/static-table.ts';
import { frame, number, setting } from '../support/frames.ts';
import { EDGES, mutateBytes, mutateList } from './mutate.ts';

const MOST = 1 << 20;

const bytesOfBits = (bits) =>
  Buffer.from((bits.match(/.{1,8}/g) ?? []).map((byte) => parseInt(byte.padEnd(8, '1'), 2)));

/** The codes of up to 15 bits, found by asking the decoder. */
function huffmanCodes() {
  const codes = new Map();
  for (let [length, code] = [5, 0]; length <= 15; [length, code] = [length + 1, code * 2]) {
    for (; ; code++) {
      const bits = code.toString(2).padStart(length, '0');
      // Eight copies fill whole bytes.
      const text = attempt(() => decodeHuffman(bytesOfBits(bits.repeat(8)), 0, length));
      if (text !== text?.[0]?.repeat(8) || !text) break;
      codes.set(text[0], bits);
    }
  }
  return codes;
}

function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const CODES = huffmanCodes();

function integer(flags, prefixBits, value) {
  const [out, full] = [new ByteWriter(), (1 << prefixBits) - 1];
  out.byte(flags | Math.min(value, full));
  if (value >= full) out.varint(value - full);
  return out.toBuffer();
}

function text(random, value) {
  const isCompressed = random.oneIn(2) && value.length < 10_000 && [...value].every((each) => CODES.has(each));
  const bytes = isCompressed
    ? bytesOfBits([...value].map((each) => CODES.get(each)).join(''))
    : Buffer.from(value, 'latin1');
  return Buffer.concat([integer(isCompressed ? 0x80 : 0, 7, bytes.length), bytes]);
}

/** Writes the header blocks of one connection. */
export class BlockWriter {
  /** Newest first. */
  private table = [];

  constructor(private readonly random) {}

  write(fields, mayBeWrong = true) {
    const { random } = this;
    const empties = random.oneIn(10);
    if (empties) this.table = [];
    const parts = [...(empties ? [Buffer.of(0x20), integer(0x20, 5, 4096)] : []), ...fields.map(this.field)];
    if (!mayBeWrong || !random.oneIn(20)) return Buffer.concat(parts);
    const odd = () =>
      integer(
        ...random.pick([
          [0x80, 7],
          [0x40, 6],
          [0x20, 5],
          [0, 4],
        ]),
        random.pick([...EDGES, 61, 62, 63]),
      );
    return random.either(
      () => mutateBytes(random, Buffer.concat(parts), MOST),
      () => Buffer.concat(mutateList(random, parts, MOST)),
      () => Buffer.concat(parts.toSpliced(random.below(parts.length), 0, odd())),
      () => Buffer.concat([...parts, Buffer.alloc(random.rarelyLarge(2 * MOST, 10), 0xbe)]),
    );
  }

  private readonly field = ([name, value]) => {
    const { random } = this;
    const known = [...STATIC_TABLE, ...this.table];
    const whole = known.findIndex((each) => each[0] === name && each[1] === value) + 1;
    if (whole > 0) return integer(0x80, 7, whole);
    if (random.oneIn(3)) {
      const out = new ByteWriter();
      encodeHeaders(out, undefined, { [name]: value });
      return out.toBuffer();
    }
    const index = random.oneIn(4) ? 0 : known.findIndex((each) => each[0] === name) + 1;
    const isRemembered = random.oneIn(2);
    if (isRemembered) this.remember(name, value);
    const start = isRemembered ? integer(0x40, 6, index) : integer(random.pick([0, 0x10]), 4, index);
    return Buffer.concat([start, ...(index > 0 ? [] : [text(random, name)]), text(random, value)]);
  };

  private remember(name, value) {
    let bytes = 0;
    this.table = [[name, value], ...this.table].filter((each) => {
      bytes += each.join('').length + 32;
      return bytes <= 4096;
    });
  }
}

function pieces(random, bytes) {
  const length = Math.min(
    random.oneIn(4) ? Math.max(random.size(100), bytes.length >> 7) : Infinity,
    MAX_PAYLOAD_BYTES - 300,
  );
  return Array.from({ length: Math.ceil(bytes.length / length) || 1 }, (_, at) =>
    bytes.subarray(at * length, (at + 1) * length),
  );
}

function padded(random, type, flags, id, content) {
  if (!random.oneIn(6)) return frame(type, flags, id, content);
  const length = random.below(256);
  return frame(type, flags | Flag.padded, id, Buffer.concat([Buffer.of(length), content, Buffer.alloc(length)]));
}

export const headerFrames = (random, id, block, endsStream) =>
  pieces(random, block).map((piece, at, all) => {
    const flags = at === all.length - 1 ? Flag.endHeaders : 0;
    if (at > 0) return frame('continuation', flags, id, piece);
    const priority = random.oneIn(8) ? Buffer.alloc(5) : Buffer.alloc(0);
    const more = Number(endsStream) | (priority.length > 0 ? Flag.priority : 0);
    return padded(random, 'headers', flags | more, id, Buffer.concat([priority, piece]));
  });

export const dataFrames = (random, id, bytes, endsStream) =>
  pieces(random, bytes).map((piece, at, all) =>
    padded(random, 'data', Number(endsStream && at === all.length - 1), id, piece),
  );

/** `id` is of a stream that has been opened. */
export const controlFrame = (random, id) =>
  random.either(
    () => frame('ping', random.below(2), 0, random.bytes(8)),
    () => frame('settings', Flag.ack, 0),
    () => setting(random.pick([1, 2, 3, 4, 4, 4, 5, 6, 9]), random.pick(EDGES)),
    () => frame('windowUpdate', 0, random.pick([0, id]), number(random.size(2 ** 31 - 1))),
    () => frame('windowUpdate', 0, random.pick([0, id]), number(random.pick(EDGES))),
    () => frame('priority', 0, id, [...number(random.below(8)), 1]),
    () => frame('reset', 0, id, number(random.below(14))),
    () => frame(10 + random.below(246), random.below(256), id, random.bytes(random.below(20))),
    () => frame('goAway', 0, 0, [...number(random.pick([0, id])), ...number(random.below(3))]),
  );

function changeFrame(random, bytes) {
  const parts = [bytes[3], bytes[4], bytes.readUInt32BE(5), bytes.subarray(9)];
  const [place, value] = random.either(
    () => [0, random.below(10)],
    () => [1, parts[1] ^ (1 << random.below(6))],
    () => [2, random.pick(random.oneIn(2) ? EDGES : [0, 1, 2, 3, 5])],
    () => [3, mutateBytes(random, parts[3], MAX_PAYLOAD_BYTES)],
  );
  return frame(...parts.with(place, value));
}

/** Gives the bytes, which one time in three are as they were. */
export function mutateFrames(random, frames) {
  if (random.oneIn(3) || frames.length === 0) return Buffer.concat(frames);
  const at = random.below(frames.length);
  return random.either(
    () => Buffer.concat(frames.with(at, changeFrame(random, frames[at]))),
    () => Buffer.concat(mutateList(random, frames, 4 * MOST)),
    () => mutateBytes(random, Buffer.concat(frames), MOST),
  );
}
