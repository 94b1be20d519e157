// A kubelet's side of SPDY.
import { constants, deflateRawSync, deflateSync } from 'node:zlib';
import { DICTIONARY } from '../../src/net/spdy/dictionary.ts';
import { encodeFrame, FrameReader } from '../../src/net/spdy/frames.ts';

const FLUSHED = { finishFlush: constants.Z_SYNC_FLUSH, memLevel: 1 };
const NO_HEADERS = Buffer.alloc(4);

/** It refers to no earlier block, and so may follow any. */
export const compressed = (block) => deflateRawSync(block, FLUSHED);

const FIRST = deflateSync(NO_HEADERS, { ...FLUSHED, dictionary: DICTIONARY });
const LATER = compressed(NO_HEADERS);

export const reply = (id) => encodeFrame({ type: 'reply', id, isLast: false, bytes: id === 1 ? FIRST : LATER });

export const data = (id, bytes, isLast = false) => encodeFrame({ type: 'data', id, isLast, bytes: Buffer.from(bytes) });

export function onFrames(socket, listener) {
  const reader = new FrameReader();
  socket.on('data', (chunk) => {
    for (const frame of reader.read(chunk)) listener(frame);
  });
}
