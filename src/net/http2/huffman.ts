// The Huffman code of RFC 7541, appendix B. It is canonical, so the length of each symbol's code defines it.
import { withWriter } from '../../machinery/codec/byte-writer.ts';
import { ConnectionError, ErrorCode } from './protocol.ts';

const END_OF_STRING = 256;

/** Latin-1 characters, in the order of their codes. */
const SYMBOLS_BY_LENGTH: Readonly<Record<number, string>> = {
  5: '012aceiost',
  6: ' %-./3456789=A_bdfghlmnpru',
  7: ':BCDEFGHIJKLMNOPQRSTUVWYjkqvwxyz',
  8: '&*,;XZ',
  10: '!"()?',
  11: "'+|",
  12: '#>',
  13: '\x00$@[]~',
  14: '^}',
  15: '<`{',
  19: '\x5c\xc3\xd0',
  20: '\x80\x82\x83\xa2\xb8\xc2\xe0\xe2',
  21: '\x99\xa1\xa7\xac\xb0\xb1\xb3\xd1\xd8\xd9\xe3\xe5\xe6',
  22: '\x81\x84\x85\x86\x88\x92\x9a\x9c\xa0\xa3\xa4\xa9\xaa\xad\xb2\xb5\xb9\xba\xbb\xbd\xbe\xc4\xc6\xe4\xe8\xe9',
  23: '\x01\x87\x89\x8a\x8b\x8c\x8d\x8f\x93\x95\x96\x97\x98\x9b\x9d\x9e\xa5\xa6\xa8\xae\xaf\xb4\xb6\xb7\xbc\xbf\xc5\xe7\xef',
  24: '\x09\x8e\x90\x91\x94\x9f\xab\xce\xd7\xe1\xec\xed',
  25: '\xc7\xcf\xea\xeb',
  26: '\xc0\xc1\xc8\xc9\xca\xcd\xd2\xd5\xda\xdb\xee\xf0\xf2\xf3\xff',
  27: '\xcb\xcc\xd3\xd4\xd6\xdd\xde\xdf\xf1\xf4\xf5\xf6\xf7\xf8\xfa\xfb\xfc\xfd\xfe',
  28: '\x02\x03\x04\x05\x06\x07\x08\x0b\x0c\x0e\x0f\x10\x11\x12\x13\x14\x15\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f\x7f\xdc\xf9',
  30: '\x0a\x0d\x16\u0100',
};

const STATE = 0xff;
const HAS_SYMBOL = 1 << 8;
/** The bits since the last symbol are valid padding: fewer than eight, and all ones. */
const MAY_END = 1 << 9;
const FAILED = 1 << 10;
const SYMBOL_SHIFT = 16;

/** Node `n` has its children at `2n` and `2n + 1`: another node, or the complement of a symbol. */
function buildTree(): Int16Array {
  const tree = new Int16Array(512);
  let nodes = 1;
  let code = 0;
  for (let length = 1; length <= 30; length++, code *= 2) {
    for (const symbol of SYMBOLS_BY_LENGTH[length] ?? '') {
      let node = 0;
      for (let bit = length - 1; bit > 0; bit--) node = tree[2 * node + ((code >> bit) & 1)] ||= nodes++;
      tree[2 * node + (code++ & 1)] = ~symbol.charCodeAt(0);
    }
  }
  return tree;
}

/** For each node and four bits, where they lead. No code is so short that they could hold two symbols. */
function buildSteps(): Int32Array {
  const tree = buildTree();
  const paddings = [0];
  for (let bits = 0; bits < 7; bits++) paddings.push(tree[2 * (paddings[bits] as number) + 1] as number);
  return new Int32Array(256 * 16).map((_, index) => {
    let node = index >> 4;
    let step = 0;
    for (let bit = 3; bit >= 0; bit--) {
      node = tree[2 * node + ((index >> bit) & 1)] as number;
      if (node >= 0) continue;
      step = ~node === END_OF_STRING ? FAILED : HAS_SYMBOL | (~node << SYMBOL_SHIFT);
      node = 0;
    }
    return step | node | (paddings.includes(node) ? MAY_END : 0);
  });
}

const STEPS = buildSteps();

/** Gives the bytes one to a character. */
export const decodeHuffman = (bytes: Uint8Array, start: number, end: number): string =>
  withWriter((out) => decodeInto(out.reserve(2 * (end - start) + 1), bytes, start, end));

function decodeInto(text: Buffer, bytes: Uint8Array, start: number, end: number): string {
  let length = 0;
  let step = MAY_END;
  let seen = 0;
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    // A symbol is always written, and counted only if there is one: a branch here could not be predicted.
    const half = STEPS[((step & STATE) << 4) | (byte >> 4)] as number;
    text[length] = half >> SYMBOL_SHIFT;
    length += (half & HAS_SYMBOL) >> 8;
    step = STEPS[((half & STATE) << 4) | (byte & 15)] as number;
    text[length] = step >> SYMBOL_SHIFT;
    length += (step & HAS_SYMBOL) >> 8;
    seen |= half | step;
  }
  if (seen & FAILED || !(step & MAY_END)) throw new ConnectionError(ErrorCode.compression, 'invalid Huffman code');
  return text.toString('latin1', 0, length);
}
