import { Readable } from 'node:stream';
import type { Eventually } from '../../machinery/object.ts';
import { bodyCutShort, bodyTooLarge, MAX_BODY_BYTES } from '../read-body.ts';
import type { Outbox } from './outbox.ts';
import { ErrorCode, FrameType, STREAM_WINDOW } from './protocol.ts';

const NOTHING = Buffer.alloc(0);

/** What a client sends on one stream. Until someone reads it, the client may send only its first window. */
export class RequestBody {
  state: 'arriving' | 'whole' | 'abandoned' = 'arriving';
  private unread: Buffer = NOTHING;
  private unreadLength = 0;
  private received = 0;
  private window = STREAM_WINDOW;
  private isWanted = false;
  private onProgress: (() => void) | undefined;

  constructor(
    private readonly id: number,
    private readonly outbox: Outbox,
    /** Its `Content-Length`. */
    private readonly promised: number | undefined,
  ) {}

  /** Returns the code to reset the stream with, if the client has broken a rule. */
  receive(data: Buffer, cost: number, isLast: boolean): number | undefined {
    if (this.state !== 'arriving') return ErrorCode.streamClosed;
    this.window -= cost;
    if (this.window < 0) return ErrorCode.flowControl;
    this.received += data.length;
    const { received, promised } = this;
    if (promised !== undefined && (isLast ? received !== promised : received > promised)) return ErrorCode.protocol;
    this.append(data);
    if (isLast) this.state = 'whole';
    this.onProgress?.();
    this.grant();
    return undefined;
  }

  abandon(): void {
    this.state = 'abandoned';
    this.take();
    this.onProgress?.();
  }

  whole(): Eventually<Buffer> {
    if (this.state === 'whole') return this.take();
    return new Promise((resolve, reject) => {
      const check = (): void => {
        this.isWanted = this.state === 'arriving' && this.received <= MAX_BODY_BYTES;
        if (this.isWanted) return;
        this.onProgress = undefined;
        if (this.received > MAX_BODY_BYTES) reject(bodyTooLarge());
        else if (this.state === 'whole') resolve(this.take());
        else reject(bodyCutShort());
      };
      this.readWith(check);
    });
  }

  stream(): Readable {
    const pass = (): void => {
      if (this.state === 'abandoned') return void readable.destroy();
      if (this.unreadLength > 0 && (this.isWanted || this.state === 'whole'))
        this.isWanted = readable.push(this.take());
      if (this.state !== 'whole') return;
      this.onProgress = undefined;
      readable.push(null);
    };
    const readable = new Readable({
      read: () => {
        this.isWanted = true;
        this.readWith(pass);
      },
    });
    return readable;
  }

  private readWith(onProgress: () => void): void {
    this.onProgress = onProgress;
    onProgress();
    this.grant();
  }

  /** Later frames are copied, since each would otherwise keep alive all that arrived with it. */
  private append(data: Buffer): void {
    const length = this.unreadLength + data.length;
    if (this.unreadLength === 0) this.unread = data;
    else if (data.length > 0) {
      if (length > this.unread.length) {
        const larger = Buffer.allocUnsafe(2 * length);
        this.unread.copy(larger, 0, 0, this.unreadLength);
        this.unread = larger;
      }
      this.unread.set(data, this.unreadLength);
    }
    this.unreadLength = length;
  }

  private take(): Buffer {
    const { unread, unreadLength } = this;
    this.unread = NOTHING;
    this.unreadLength = 0;
    return unreadLength === unread.length ? unread : unread.subarray(0, unreadLength);
  }

  private grant(): void {
    if (!this.isWanted || this.state !== 'arriving' || this.window > STREAM_WINDOW / 2) return;
    this.outbox.addNumber(FrameType.windowUpdate, this.id, STREAM_WINDOW - this.window);
    this.window = STREAM_WINDOW;
  }
}
