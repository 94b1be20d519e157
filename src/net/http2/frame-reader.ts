// Cuts a connection's bytes into frames, and checks what can be checked without knowing its streams.
import {
  ConnectionError,
  ErrorCode,
  Flag,
  FRAME_HEAD_BYTES,
  FrameType,
  MAX_HEADER_BYTES,
  MAX_PAYLOAD_BYTES,
  PREFACE,
} from './protocol.ts';

export interface FrameHandler {
  onHeaders(id: number, block: Buffer, endsStream: boolean): void;
  /** `cost` is what flow control counts, padding included. */
  onData(id: number, data: Buffer, cost: number, endsStream: boolean): void;
  onReset(id: number, code: number): void;
  onSettings(payload: Buffer): void;
  onPing(payload: Buffer): void;
  onGoAway(lastServedId: number): void;
  onWindowUpdate(id: number, increment: number): void;
}

interface Rule {
  readonly isOfStream?: boolean;
  fits?(length: number, flags: number): boolean;
}

const RULES: Readonly<Record<number, Rule>> = {
  [FrameType.data]: { isOfStream: true },
  [FrameType.headers]: { isOfStream: true },
  [FrameType.priority]: { isOfStream: true, fits: (length) => length === 5 },
  [FrameType.reset]: { isOfStream: true, fits: (length) => length === 4 },
  [FrameType.settings]: { isOfStream: false, fits: (length, flags) => (flags & Flag.ack ? length : length % 6) === 0 },
  [FrameType.ping]: { isOfStream: false, fits: (length) => length === 8 },
  [FrameType.goAway]: { isOfStream: false, fits: (length) => length >= 8 },
  [FrameType.windowUpdate]: { fits: (length) => length === 4 },
};

const WITHOUT_RESERVED_BIT = 0x7fff_ffff;
const PRIORITY_BYTES = 5;
/** Twice what the largest list that is accepted needs, so that one that is merely too large gets an answer. */
const MAX_FRAGMENTS = (2 * MAX_HEADER_BYTES) / MAX_PAYLOAD_BYTES;

const violation = (why: string): Error => new ConnectionError(ErrorCode.protocol, why);

export class FrameReader {
  /** The beginning of a frame whose end is yet to come. */
  private partial: Buffer | undefined;
  private continued: { readonly id: number; readonly endsStream: boolean; readonly fragments: Buffer[] } | undefined;

  constructor(
    private readonly handler: FrameHandler,
    /** A client begins with the preface, and a server with its settings. */
    private expected: 'preface' | 'settings' | 'any',
  ) {}

  /** Throws a ConnectionError. */
  read(chunk: Buffer): void {
    const bytes = this.partial ? Buffer.concat([this.partial, chunk]) : chunk;
    let at = this.expected === 'preface' ? this.preface(bytes) : 0;
    while (this.expected !== 'preface' && at + FRAME_HEAD_BYTES <= bytes.length) {
      const lengthAndType = bytes.readInt32BE(at);
      const length = lengthAndType >>> 8;
      if (length > MAX_PAYLOAD_BYTES) throw new ConnectionError(ErrorCode.frameSize, 'a frame is too large');
      const start = at + FRAME_HEAD_BYTES;
      if (start + length > bytes.length) break;
      const id = bytes.readInt32BE(at + 5) & WITHOUT_RESERVED_BIT;
      this.frame(lengthAndType & 0xff, bytes[at + 4] as number, id, bytes.subarray(start, start + length));
      at = start + length;
    }
    this.partial = at < bytes.length ? bytes.subarray(at) : undefined;
  }

  /** Returns how many bytes it has used. */
  private preface(bytes: Buffer): number {
    if (!PREFACE.startsWith(bytes.toString('latin1', 0, PREFACE.length))) throw violation('invalid preface');
    if (bytes.length < PREFACE.length) return 0;
    this.expected = 'settings';
    return PREFACE.length;
  }

  private frame(type: number, flags: number, id: number, payload: Buffer): void {
    const { handler } = this;
    this.check(type, flags, id, payload.length);
    const endsStream = (flags & Flag.endStream) !== 0;
    if (type === FrameType.headers) {
      const block = contentOf(payload, flags, flags & Flag.priority ? PRIORITY_BYTES : 0);
      if (flags & Flag.priority) checkDependency(id, payload.readInt32BE(flags & Flag.padded ? 1 : 0));
      if (flags & Flag.endHeaders) handler.onHeaders(id, block, endsStream);
      else this.continued = { id, endsStream, fragments: [block] };
    } else if (type === FrameType.data) handler.onData(id, contentOf(payload, flags, 0), payload.length, endsStream);
    else if (type === FrameType.windowUpdate) handler.onWindowUpdate(id, payload.readInt32BE() & WITHOUT_RESERVED_BIT);
    else if (type === FrameType.continuation) this.continuation(payload, flags);
    else if (type === FrameType.reset) handler.onReset(id, payload.readUInt32BE());
    else if (type === FrameType.settings && !(flags & Flag.ack)) handler.onSettings(payload);
    else if (type === FrameType.ping && !(flags & Flag.ack)) handler.onPing(payload);
    else if (type === FrameType.goAway) handler.onGoAway(payload.readInt32BE() & WITHOUT_RESERVED_BIT);
    else if (type === FrameType.priority) checkDependency(id, payload.readInt32BE());
    else if (type === FrameType.pushPromise) throw violation('nothing may be pushed');
  }

  private check(type: number, flags: number, id: number, length: number): void {
    if (this.expected === 'settings' && type !== FrameType.settings) throw violation('SETTINGS must come first');
    this.expected = 'any';
    if (this.continued && (type !== FrameType.continuation || id !== this.continued.id))
      throw violation('a header block is interrupted');
    const rule = RULES[type];
    if (rule?.isOfStream === (id === 0)) throw violation(`a frame of type ${type} cannot be on stream ${id}`);
    if (rule?.fits?.(length, flags) === false)
      throw new ConnectionError(ErrorCode.frameSize, `a frame of type ${type} cannot have ${length} bytes`);
  }

  private continuation(fragment: Buffer, flags: number): void {
    if (!this.continued) throw violation('there is no header block to continue');
    const { id, endsStream, fragments } = this.continued;
    if (fragments.push(fragment) > MAX_FRAGMENTS)
      throw new ConnectionError(ErrorCode.enhanceYourCalm, 'a header block has too many frames');
    if (!(flags & Flag.endHeaders)) return;
    this.continued = undefined;
    this.handler.onHeaders(id, Buffer.concat(fragments), endsStream);
  }
}

function checkDependency(id: number, dependency: number): void {
  if ((dependency & WITHOUT_RESERVED_BIT) === id) throw violation(`stream ${id} depends on itself`);
}

/** A payload without its padding, and without the `skipped` bytes that follow the padding's length. */
function contentOf(payload: Buffer, flags: number, skipped: number): Buffer {
  const isPadded = (flags & Flag.padded) !== 0;
  if (!isPadded && skipped === 0) return payload;
  const start = skipped + Number(isPadded);
  const end = payload.length - (isPadded ? (payload[0] ?? 0) : 0);
  if (start > end) throw violation('a frame is shorter than its padding');
  return payload.subarray(start, end);
}
