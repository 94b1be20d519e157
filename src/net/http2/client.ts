import type { OutgoingHttpHeaders } from 'node:http';
import type { Duplex } from 'node:stream';
import { WriterPool } from '../../machinery/codec/writer-pool.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { ShortLivedMap } from '../../machinery/short-lived-map.ts';
import { type FrameHandler, FrameReader } from './frame-reader.ts';
import { HeaderDecoder } from './header-decoder.ts';
import { Outbox } from './outbox.ts';
import { Outgoing } from './outgoing.ts';
import {
  ErrorCode,
  encodeSettings,
  FIRST_WINDOW,
  Flag,
  FrameType,
  MAX_STREAM_ID,
  PREFACE,
  readSettings,
  Setting,
} from './protocol.ts';

/** For each stream, and for the connection. */
const WINDOW_BYTES = 16 << 20;
/** To measure the line, a gRPC server pings after every request unless a ping is still unanswered. */
const PING_PATIENCE_MS = 50;
const NOTHING = Buffer.alloc(0);

export interface StreamListener {
  /** Names and values in turn, of the answer's head or of its trailers. */
  onHeaders(list: readonly string[]): void;
  /** The server sends no more than a window of bytes that have not been `consumed`. */
  onData(data: Buffer): void;
  /** All that was written has gone to the connection. */
  onSent?(): void;
  /** Called once. `fault` says why the answer is not whole. */
  onClose(fault: string | undefined): void;
}

export interface ClientStream {
  write(bytes: Uint8Array, isLast: boolean): void;
  consumed(count: number): void;
  cancel(): void;
}

interface Stream {
  readonly id: number;
  readonly outgoing: Outgoing;
  readonly listener: StreamListener;
  /** Consumed bytes that the server has not been told of. */
  ungranted: number;
}

/** The client's side of one HTTP/2 connection. */
export class Http2Client implements FrameHandler {
  /** Resolves once the server has spoken, and rejects if the connection ends before. */
  readonly ready: Promise<void>;
  private readonly outbox: Outbox;
  private readonly reader = new FrameReader(this, 'settings');
  private readonly decoder = new HeaderDecoder();
  private readonly streams = new ShortLivedMap<number, Stream>();
  /** Those of `streams` that the server has no room for yet, oldest first. */
  private readonly queued = new Set<Stream>();
  private maxStreams = Infinity;
  private ungranted = 0;
  private isClosing = false;
  private fault = 'the connection was lost';
  private onReady: () => void = () => {};

  constructor(
    private readonly socket: Duplex,
    /** Stream ids are odd, and only rise. */
    private nextId = 1,
  ) {
    this.outbox = new Outbox(socket, new WriterPool());
    socket.write(PREFACE);
    const settings = encodeSettings([Setting.enablePush, 0], [Setting.initialWindow, WINDOW_BYTES]);
    this.outbox.addFrame(FrameType.settings, 0, 0, settings);
    this.outbox.addNumber(FrameType.windowUpdate, 0, WINDOW_BYTES - FIRST_WINDOW);
    socket.on('data', (chunk: Buffer) => this.read(chunk));
    socket.on('end', () => socket.destroy());
    socket.on('error', (error) => {
      this.fault = messageOf(error);
    });
    this.ready = new Promise((resolve, reject) => {
      this.onReady = resolve;
      socket.on('close', () => {
        reject(new Error(this.fault));
        for (const stream of this.streams.values()) this.finish(stream, this.fault);
      });
    });
  }

  /** Whether it takes requests. */
  get isOpen(): boolean {
    return !this.isClosing && !this.socket.destroyed;
  }

  /** Only while it is open. The pseudo-headers come first. They may be encoded already, by `requestHead`. */
  request(headers: OutgoingHttpHeaders | Uint8Array, listener: StreamListener): ClientStream {
    const id = this.nextId;
    const stream = { id, outgoing: new Outgoing(id, { onSent: () => listener.onSent?.() }), listener, ungranted: 0 };
    stream.outgoing.begin(undefined, headers);
    this.streams.set(id, stream);
    if (this.queued.size > 0 || this.streams.size > this.maxStreams) this.queued.add(stream);
    else this.outbox.offer(stream.outgoing);
    this.nextId += 2;
    if (this.nextId > MAX_STREAM_ID) this.close();
    return {
      write: (bytes, isLast) => this.write(stream, bytes, isLast),
      consumed: (count) => this.consumed(stream, count),
      cancel: () => this.finish(stream, 'the request was cancelled', true),
    };
  }

  /** Takes no more requests, and hangs up after those under way. */
  close(): void {
    this.isClosing = true;
    if (this.streams.size === 0) this.socket.destroy();
  }

  destroy(why?: string): void {
    this.socket.destroy(why === undefined ? undefined : new Error(why));
  }

  onHeaders(id: number, block: Buffer, endsStream: boolean): void {
    const list = this.decoder.decode(block);
    const stream = this.streams.get(id);
    if (!stream) return;
    if (Array.isArray(list)) stream.listener.onHeaders(list);
    else this.finish(stream, `the answer's headers are ${list}`, true);
    if (endsStream) this.finish(stream, undefined, !stream.outgoing.hasEnded);
  }

  onData(id: number, data: Buffer, cost: number, endsStream: boolean): void {
    // The connection's window holds nobody back, or a stream that is read slowly would stall the rest.
    this.ungranted = this.grant(0, this.ungranted + cost);
    const stream = this.streams.get(id);
    if (!stream) return;
    stream.ungranted += cost - data.length;
    stream.listener.onData(data);
    if (endsStream) this.finish(stream, undefined, !stream.outgoing.hasEnded);
  }

  onReset(id: number, code: number): void {
    const stream = this.streams.get(id);
    if (stream) this.finish(stream, `the server reset the stream with code ${code}`);
  }

  onSettings(payload: Buffer): void {
    for (const [setting, value] of readSettings(payload)) {
      if (setting === Setting.initialWindow) this.outbox.setStreamWindow(value);
      if (setting === Setting.maxStreams) this.maxStreams = value;
    }
    this.outbox.addFrame(FrameType.settings, Flag.ack, 0, NOTHING);
    this.startQueued();
    this.onReady();
  }

  onPing(payload: Buffer): void {
    const echo = Uint8Array.from(payload);
    setTimeout(() => this.outbox.addFrame(FrameType.ping, Flag.ack, 0, echo), PING_PATIENCE_MS).unref();
  }

  onGoAway(lastServedId: number): void {
    this.close();
    const unserved = this.streams.values().filter((each) => each.id > lastServedId || each.outgoing.hasHead);
    this.queued.clear();
    for (const stream of unserved) this.finish(stream, 'the server is going away');
  }

  onWindowUpdate(id: number, increment: number): void {
    const stream = this.streams.get(id);
    if (id === 0) this.outbox.widenConnection(increment);
    else if (stream) this.outbox.widenStream(stream.outgoing, increment);
  }

  private read(chunk: Buffer): void {
    try {
      this.reader.read(chunk);
    } catch (error) {
      this.destroy(`it does not speak HTTP/2 as it should: ${messageOf(error)}`);
    }
  }

  private startQueued(): void {
    for (const stream of this.queued) {
      if (this.streams.size - this.queued.size >= this.maxStreams) return;
      this.queued.delete(stream);
      this.outbox.offer(stream.outgoing);
    }
  }

  private write(stream: Stream, bytes: Uint8Array, isLast: boolean): void {
    if (!this.streams.has(stream.id)) return;
    stream.outgoing.add(bytes);
    stream.outgoing.isComplete = isLast;
    if (!this.queued.has(stream)) this.outbox.offer(stream.outgoing);
  }

  private consumed(stream: Stream, count: number): void {
    if (this.streams.has(stream.id)) stream.ungranted = this.grant(stream.id, stream.ungranted + count);
  }

  /** Returns what is still not granted. */
  private grant(id: number, count: number): number {
    if (count < WINDOW_BYTES / 2) return count;
    this.outbox.addNumber(FrameType.windowUpdate, id, count);
    return 0;
  }

  private finish(stream: Stream, fault: string | undefined, tellsServer = false): void {
    if (!this.streams.delete(stream.id)) return;
    this.queued.delete(stream);
    // To reset a stream that the server has not seen would end the connection.
    if (tellsServer && !stream.outgoing.hasHead) this.outbox.addNumber(FrameType.reset, stream.id, ErrorCode.cancel);
    this.outbox.withdraw(stream.outgoing);
    this.startQueued();
    if (this.isClosing) this.close();
    stream.listener.onClose(fault);
  }
}
