import type { Duplex } from 'node:stream';
import { ByteWriter } from '../../machinery/codec/byte-writer.ts';
import type { WriterPool } from '../../machinery/codec/writer-pool.ts';
import { encodeHeaders, NO_TABLE } from './header-encoder.ts';
import type { Outgoing } from './outgoing.ts';
import { ConnectionError, ErrorCode, FIRST_WINDOW, Flag, FrameType, MAX_WINDOW, writeFrameHead } from './protocol.ts';

const WRITE_BYTES = 256 << 10;
/** What one stream may write before the next has its turn. */
const SHARE_BYTES = 512 << 10;
/** A shorter write is copied, so that thousands of connections can be written to in one turn from one buffer. */
const LENT_ABOVE_BYTES = 16 << 10;
/** More than these pile up only for a client that sends pings or the like, and reads nothing. */
const MAX_CONTROL_FRAMES = 10_000;

interface ControlFrame {
  readonly type: number;
  readonly flags: number;
  readonly id: number;
  readonly payload: Uint8Array;
}

/**
 * All that a connection has to send. What a turn of the event loop adds leaves in one write, and no write begins until
 * the one before has left. So a peer that reads nothing holds one write, and its streams stay open.
 */
export class Outbox {
  private window = FIRST_WINDOW;
  private streamWindow = FIRST_WINDOW;
  private readonly control: ControlFrame[] = [];
  /** In the order of their turns. */
  private ready = new Set<Outgoing>();
  private readonly lackingWindow = new Set<Outgoing>();
  private lent: ByteWriter | undefined;
  private hasSentHeaders = false;
  private isFlushDue = false;
  private isWriting = false;
  private isEnding = false;

  constructor(
    private readonly socket: Duplex,
    private readonly writers: WriterPool,
  ) {}

  get isFlooded(): boolean {
    return this.control.length > MAX_CONTROL_FRAMES;
  }

  addFrame(type: number, flags: number, id: number, payload: Uint8Array): void {
    this.control.push({ type, flags, id, payload });
    this.flushSoon();
  }

  /** A frame whose payload is one number. */
  addNumber(type: number, id: number, number: number): void {
    this.addFrame(type, 0, id, Uint8Array.of(number >> 24, number >> 16, number >> 8, number));
  }

  /** The interim answer 100. */
  addContinue(id: number): void {
    const block = new ByteWriter();
    // It may be the connection's first block, and saying this again does no harm.
    block.byte(NO_TABLE);
    encodeHeaders(block, 100, {});
    this.addFrame(FrameType.headers, Flag.endHeaders, id, block.toOwnBuffer());
  }

  /** It has something new to send. */
  offer(outgoing: Outgoing): void {
    if (this.lackingWindow.size > 0) this.lackingWindow.delete(outgoing);
    this.ready.add(outgoing);
    this.flushSoon();
  }

  withdraw(outgoing: Outgoing): void {
    this.ready.delete(outgoing);
    this.lackingWindow.delete(outgoing);
    outgoing.discard();
  }

  /** Returns false if the window has grown past what the protocol allows. */
  widenStream(outgoing: Outgoing, increment: number): boolean {
    outgoing.credit += increment;
    if (this.lackingWindow.has(outgoing)) this.offer(outgoing);
    return this.streamWindow + outgoing.credit <= MAX_WINDOW;
  }

  widenConnection(increment: number): void {
    if (this.window === 0) this.retryAll();
    this.window += increment;
    if (this.window > MAX_WINDOW) throw new ConnectionError(ErrorCode.flowControl, 'the window is too large');
  }

  setStreamWindow(size: number): void {
    if (size > MAX_WINDOW) throw new ConnectionError(ErrorCode.flowControl, 'the initial window is too large');
    this.streamWindow = size;
    this.retryAll();
  }

  /** Ends the connection after what is waiting. */
  end(): void {
    this.isEnding = true;
    this.flushSoon();
  }

  flush(): void {
    const { socket, writers } = this;
    if (this.isWriting || !socket.writable) return;
    const out = writers.lend();
    const sent = this.fill(out);
    this.isWriting = out.length > 0;
    if (out.length > LENT_ABOVE_BYTES) {
      this.lent = out;
      socket.write(out.bytes.subarray(0, out.length), this.onWritten);
    } else {
      if (this.isWriting) socket.write(out.toBuffer(), this.onWritten);
      else if (this.isEnding) socket.end();
      writers.takeBack(out);
    }
    for (const outgoing of sent) outgoing.owner.onSent();
  }

  private retryAll(): void {
    for (const outgoing of this.lackingWindow) this.offer(outgoing);
  }

  private flushSoon(): void {
    if (this.isFlushDue || this.isWriting) return;
    this.isFlushDue = true;
    setImmediate(this.onTurnEnd);
  }

  private readonly onTurnEnd = (): void => {
    this.isFlushDue = false;
    this.flush();
  };

  private readonly onWritten = (): void => {
    this.isWriting = false;
    if (this.lent) this.writers.takeBack(this.lent);
    this.lent = undefined;
    if (this.ready.size > 0 || this.control.length > 0 || this.isEnding) this.flush();
  };

  /** Returns those that have nothing left. */
  private fill(out: ByteWriter): Outgoing[] {
    for (const { type, flags, id, payload } of this.control.splice(0)) {
      writeFrameHead(out, payload.length, type, flags, id);
      out.raw(payload);
    }
    const sent: Outgoing[] = [];
    const date = new Date().toUTCString();
    for (const outgoing of this.ready) {
      if (out.length >= WRITE_BYTES) break;
      this.ready.delete(outgoing);
      if (outgoing.hasHead) {
        outgoing.writeHead(out, !this.hasSentHeaders, date);
        this.hasSentHeaders = true;
      }
      const written = outgoing.writeData(out, Math.min(this.window, this.streamWindow + outgoing.credit, SHARE_BYTES));
      this.window -= written;
      if (outgoing.waitingBytes === 0) sent.push(outgoing);
      else (written > 0 ? this.ready : this.lackingWindow).add(outgoing);
    }
    // For the reason that ShortLivedMap gives.
    if (this.ready.size === 0) this.ready = new Set();
    return sent;
  }
}
