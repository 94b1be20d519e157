// The numbers of RFC 9113, and the limits that keelson announces.
import type { ByteWriter } from '../../machinery/codec/byte-writer.ts';

export const PREFACE = 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n';

export const FrameType = {
  data: 0,
  headers: 1,
  priority: 2,
  reset: 3,
  settings: 4,
  pushPromise: 5,
  ping: 6,
  goAway: 7,
  windowUpdate: 8,
  continuation: 9,
} as const;

export const Flag = { endStream: 1, ack: 1, endHeaders: 4, padded: 8, priority: 0x20 } as const;

export const Setting = { enablePush: 2, maxStreams: 3, initialWindow: 4, maxFrameSize: 5, maxHeaderList: 6 } as const;

export const ErrorCode = {
  none: 0,
  protocol: 1,
  internal: 2,
  flowControl: 3,
  streamClosed: 5,
  frameSize: 6,
  refusedStream: 7,
  cancel: 8,
  compression: 9,
  enhanceYourCalm: 11,
} as const;

export const FRAME_HEAD_BYTES = 9;
/** What every peer must take. keelson neither sends nor accepts more. */
export const MAX_PAYLOAD_BYTES = 16_384;
export const FIRST_WINDOW = 65_535;
export const MAX_WINDOW = 2 ** 31 - 1;
export const MAX_STREAM_ID = 2 ** 31 - 1;
export const MAX_HEADER_BYTES = 1 << 20;

/** How much of a body a client may send before anyone has asked for it. */
export const STREAM_WINDOW = 256 << 10;
export const CONNECTION_WINDOW = 4 << 20;

/** A fault of the peer that ends its whole connection. */
export class ConnectionError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export function writeFrameHead(out: ByteWriter, length: number, type: number, flags: number, id: number): void {
  const bytes = out.reserve(FRAME_HEAD_BYTES + length);
  const at = out.length;
  bytes[at] = length >> 16;
  bytes[at + 1] = length >> 8;
  bytes[at + 2] = length;
  bytes[at + 3] = type;
  bytes[at + 4] = flags;
  bytes[at + 5] = id >> 24;
  bytes[at + 6] = id >> 16;
  bytes[at + 7] = id >> 8;
  bytes[at + 8] = id;
  out.length += FRAME_HEAD_BYTES;
}

type SettingValue = readonly [setting: number, value: number];

export function encodeSettings(...settings: SettingValue[]): Buffer {
  const payload = Buffer.alloc(6 * settings.length);
  for (const [index, [setting, value]] of settings.entries())
    payload.writeUInt32BE(value, payload.writeUInt16BE(setting, 6 * index));
  return payload;
}

export function* readSettings(payload: Buffer): Generator<SettingValue> {
  for (let at = 0; at < payload.length; at += 6) yield [payload.readUInt16BE(at), payload.readUInt32BE(at + 2)];
}
