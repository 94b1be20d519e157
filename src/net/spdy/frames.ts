// The frames of SPDY/3.1 that Kubernetes uses. It has no flow control: its peers neither send nor heed WINDOW_UPDATE.

export type Frame =
  | { readonly type: 'data'; readonly id: number; readonly isLast: boolean; readonly bytes: Buffer }
  /** `bytes` are compressed headers. */
  | { readonly type: HeaderFrame; readonly id: number; readonly isLast: boolean; readonly bytes: Buffer }
  | { readonly type: 'reset' | 'ping'; readonly id: number };

type HeaderFrame = 'open' | 'reply' | 'headers';

/** `start` is how many bytes of the payload come before the headers, or make it up if it has none. */
const CONTROLS = [
  { type: 'open', code: 1, start: 10 },
  { type: 'reply', code: 2, start: 4 },
  { type: 'reset', code: 3, start: 8 },
  { type: 'ping', code: 6, start: 4 },
  { type: 'headers', code: 8, start: 4 },
] as const;

const HEAD_BYTES = 8;
const CONTROL_OF_VERSION_3 = 0x8003;
const FIN = 1;
const CANCEL = 5;
export const MAX_CONTROL_BYTES = 64 << 10;

export function encodeFrame(frame: Frame): Buffer {
  const control = CONTROLS.find(({ type }) => type === frame.type);
  const start = HEAD_BYTES + (control?.start ?? 0);
  const bytes = Buffer.concat([Buffer.alloc(start), ...('bytes' in frame ? [frame.bytes] : [])]);
  if (control) {
    bytes.writeUInt16BE(CONTROL_OF_VERSION_3, 0);
    bytes.writeUInt16BE(control.code, 2);
  }
  bytes.writeUInt32BE(frame.id, control ? HEAD_BYTES : 0);
  if ('isLast' in frame && frame.isLast) bytes[4] = FIN;
  bytes.writeUIntBE(bytes.length - HEAD_BYTES, 5, 3);
  if (frame.type === 'reset') bytes.writeUInt32BE(CANCEL, HEAD_BYTES + 4);
  return bytes;
}

/** Finds the frames in bytes that are cut anywhere. Data is passed on as it comes, so one frame of it may give several. */
export class FrameReader {
  private readonly head = Buffer.alloc(HEAD_BYTES);
  private headFilled = 0;
  /** Present while a control frame is being read. */
  private payload: Buffer | undefined;
  private missing = 0;

  /** Throws for what is not SPDY/3, after which the reader is of no use. */
  *read(chunk: Buffer): Generator<Frame> {
    const { head } = this;
    for (let at = 0; at < chunk.length; ) {
      if (this.headFilled < HEAD_BYTES) {
        const copied = chunk.copy(head, this.headFilled, at);
        at += copied;
        this.headFilled += copied;
        if (this.headFilled < HEAD_BYTES) return;
        this.begin();
      }
      const bytes = chunk.subarray(at, at + this.missing);
      this.payload?.set(bytes, this.payload.length - this.missing);
      at += bytes.length;
      this.missing -= bytes.length;
      const isWhole = this.missing === 0;
      const isLast = isWhole && (head.readUInt8(4) & FIN) !== 0;
      if (isWhole) this.headFilled = 0;
      if (!this.payload) yield { type: 'data', id: head.readUInt32BE(), isLast, bytes };
      else if (isWhole) yield* decodeControl(head.readUInt16BE(2), isLast, this.payload);
    }
  }

  private begin(): void {
    const first = this.head.readUInt16BE();
    this.missing = this.head.readUIntBE(5, 3);
    this.payload = undefined;
    if (first < 0x8000) return;
    if (first !== CONTROL_OF_VERSION_3) throw new Error(`a frame is of SPDY version ${first - 0x8000}`);
    if (this.missing > MAX_CONTROL_BYTES) throw new Error(`a control frame is longer than ${MAX_CONTROL_BYTES} bytes`);
    this.payload = Buffer.alloc(this.missing);
  }
}

function* decodeControl(code: number, isLast: boolean, payload: Buffer): Generator<Frame> {
  const control = CONTROLS.find((each) => each.code === code);
  if (!control) return;
  const { type, start } = control;
  if (payload.length < start) throw new Error(`a control frame of type ${code} is too short`);
  // A ping's id has all 32 bits. A stream's has 31.
  const id = type === 'ping' ? payload.readUInt32BE() : payload.readUInt32BE() & 0x7fffffff;
  yield type === 'ping' || type === 'reset' ? { type, id } : { type, id, isLast, bytes: payload.subarray(start) };
}
