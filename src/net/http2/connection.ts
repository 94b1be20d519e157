import type { TLSSocket } from 'node:tls';
import type { WriterPool } from '../../machinery/codec/writer-pool.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { ShortLivedMap } from '../../machinery/short-lived-map.ts';
import type { Exchange } from '../exchange.ts';
import { type FrameHandler, FrameReader } from './frame-reader.ts';
import { HeaderDecoder, type HeaderList } from './header-decoder.ts';
import { Outbox } from './outbox.ts';
import {
  CONNECTION_WINDOW,
  ConnectionError,
  ErrorCode,
  encodeSettings,
  FIRST_WINDOW,
  Flag,
  FrameType,
  MAX_HEADER_BYTES,
  MAX_PAYLOAD_BYTES,
  readSettings,
  Setting,
  STREAM_WINDOW,
} from './protocol.ts';
import { requestHeaders } from './request-head.ts';
import { Http2Exchange, type StreamOwner } from './stream.ts';

export interface Http2Options {
  /** For one connection. */
  readonly maxStreams: number;
  /** The fraction of requests that are the last on their connection. */
  readonly goawayChance: number;
  handle(exchange: Exchange): void;
}

/** A stream that is reset no longer counts against the limit, though its work goes on. So resets have their own. */
const RESETS_BEFORE_GOAWAY = 800;
const RESETS_FORGIVEN_PER_MS = 33 / 1000;
/** How long a client that has broken the protocol has to read why. */
const PARTING_MS = 1000;
const NOTHING = Buffer.alloc(0);

const violation = (why: string): Error => new ConnectionError(ErrorCode.protocol, why);

/**
 * The server's side of one HTTP/2 connection (RFC 9113), without push, priorities or CONNECT. A bad frame ends the
 * connection, and a malformed request only its stream.
 */
export class Http2Connection implements FrameHandler, StreamOwner {
  readonly outbox: Outbox;
  private readonly reader = new FrameReader(this, 'preface');
  private readonly decoder = new HeaderDecoder();
  private readonly streams = new ShortLivedMap<number, Http2Exchange>();
  /** They are handled once all that came with them is read: their bodies, or their resets. */
  private readonly arrived: Http2Exchange[] = [];
  private highestId = 0;
  /** Set by the GOAWAY. Later streams are ignored, and the client sends them again elsewhere. */
  private lastServedId = Infinity;
  private highestIdSeenIdle = -1;
  private window = CONNECTION_WINDOW;
  private resets = 0;
  private lastResetAt = 0;
  private hasFailed = false;

  constructor(
    readonly socket: TLSSocket,
    private readonly options: Http2Options,
    writers: WriterPool,
  ) {
    this.outbox = new Outbox(socket, writers);
    this.outbox.addFrame(FrameType.settings, 0, 0, ownSettings(options.maxStreams));
    this.outbox.addNumber(FrameType.windowUpdate, 0, CONNECTION_WINDOW - FIRST_WINDOW);
    socket.on('data', (chunk: Buffer) => this.read(chunk));
    socket.on('end', () => socket.destroy()).on('close', () => this.closeStreams());
  }

  get isClosing(): boolean {
    return this.lastServedId !== Infinity;
  }

  /** Whether no request has been under way since the last call. */
  hasStayedIdle(): boolean {
    const seen = this.highestIdSeenIdle;
    this.highestIdSeenIdle = this.streams.size === 0 ? Math.min(this.highestId, this.lastServedId) : -1;
    return seen >= 0 && seen === this.highestIdSeenIdle;
  }

  /** Takes no more requests, and hangs up after those under way. */
  close(): void {
    if (!this.isClosing) this.goAway(ErrorCode.none, '');
  }

  forget(id: number): void {
    this.streams.delete(id);
    if (this.isClosing && this.streams.size === 0) this.outbox.end();
  }

  onHeaders(id: number, block: Buffer, endsStream: boolean): void {
    const list = this.decoder.decode(block);
    if (id > this.highestId && id % 2 === 1) {
      this.highestId = id;
      if (!this.isClosing) this.openStream(id, list, endsStream);
    } else if (this.streams.has(id)) {
      const areTrailers = endsStream && Array.isArray(list) && !list[0]?.startsWith(':');
      if (this.streams.get(id)?.incoming?.state !== 'arriving') this.refuse(id, ErrorCode.streamClosed);
      else if (areTrailers) this.onData(id, NOTHING, 0, true);
      else this.refuse(id, ErrorCode.protocol);
    } else if (id <= this.lastServedId) throw violation(`stream ${id} cannot be opened`);
  }

  onData(id: number, data: Buffer, cost: number, endsStream: boolean): void {
    // The connection's window holds nobody back, or a body that waits its turn could starve one that is being read.
    this.window -= cost;
    if (this.window < CONNECTION_WINDOW / 2) {
      this.outbox.addNumber(FrameType.windowUpdate, 0, CONNECTION_WINDOW - this.window);
      this.window = CONNECTION_WINDOW;
    }
    const stream = this.find(id);
    const fault = stream?.incoming ? stream.incoming.receive(data, cost, endsStream) : ErrorCode.streamClosed;
    if (stream && fault !== undefined) this.refuse(id, fault);
    // It may have been on its way when the stream was reset, so it does not count against the client.
    else if (!stream && id <= this.lastServedId) this.outbox.addNumber(FrameType.reset, id, ErrorCode.streamClosed);
  }

  onReset(id: number): void {
    const stream = this.find(id);
    stream?.close();
    if (stream) this.countReset();
  }

  onSettings(payload: Buffer): void {
    for (const [setting, value] of readSettings(payload)) {
      if (setting === Setting.initialWindow) this.outbox.setStreamWindow(value);
      const isInvalid =
        (setting === Setting.enablePush && value > 1) ||
        (setting === Setting.maxFrameSize && (value < MAX_PAYLOAD_BYTES || value >= 2 ** 24));
      if (isInvalid) throw violation(`setting ${setting} cannot be ${value}`);
    }
    this.outbox.addFrame(FrameType.settings, Flag.ack, 0, NOTHING);
  }

  onPing(payload: Buffer): void {
    this.outbox.addFrame(FrameType.ping, Flag.ack, 0, Uint8Array.from(payload));
  }

  onGoAway(): void {
    this.close();
  }

  onWindowUpdate(id: number, increment: number): void {
    if (increment === 0) throw violation('a window cannot grow by 0');
    const stream = id === 0 ? undefined : this.find(id);
    if (id === 0) this.outbox.widenConnection(increment);
    else if (stream && !this.outbox.widenStream(stream.answer, increment)) this.refuse(id, ErrorCode.flowControl);
  }

  private read(chunk: Buffer): void {
    if (this.hasFailed) return;
    try {
      this.reader.read(chunk);
      if (this.outbox.isFlooded) throw new ConnectionError(ErrorCode.enhanceYourCalm, 'the client reads too little');
    } catch (error) {
      this.fail(error instanceof ConnectionError ? error.code : ErrorCode.internal, messageOf(error));
    }
    for (const exchange of this.arrived.splice(0)) if (!exchange.isClosed) this.options.handle(exchange);
  }

  private openStream(id: number, list: HeaderList, endsStream: boolean): void {
    const { maxStreams, goawayChance } = this.options;
    const headers = Array.isArray(list) ? requestHeaders(list, !endsStream) : list === 'too large' ? {} : undefined;
    if (this.streams.size >= maxStreams) this.refuse(id, ErrorCode.refusedStream);
    else if (!headers) this.refuse(id, ErrorCode.protocol);
    else {
      const exchange = new Http2Exchange(this, id, headers, Array.isArray(list) ? list : [], !endsStream);
      this.streams.set(id, exchange);
      if (list === 'too large') exchange.send(431, {});
      else this.arrived.push(exchange);
      if (goawayChance > 0 && Math.random() < goawayChance) this.close();
    }
  }

  /** `undefined` for a stream that has closed. */
  private find(id: number): Http2Exchange | undefined {
    if (id > this.highestId || id % 2 === 0) throw violation(`stream ${id} was never opened`);
    return this.streams.get(id);
  }

  private refuse(id: number, code: number): void {
    this.outbox.addNumber(FrameType.reset, id, code);
    this.streams.get(id)?.close();
    this.countReset();
  }

  private countReset(): void {
    const now = performance.now();
    this.resets = Math.max(this.resets - (now - this.lastResetAt) * RESETS_FORGIVEN_PER_MS, 0) + 1;
    this.lastResetAt = now;
    if (this.resets > RESETS_BEFORE_GOAWAY) this.close();
  }

  private fail(code: number, why: string): void {
    this.hasFailed = true;
    this.goAway(code, why);
    this.closeStreams();
    setTimeout(() => this.socket.destroy(), PARTING_MS).unref();
  }

  private goAway(code: number, why: string): void {
    this.lastServedId = Math.min(this.lastServedId, this.highestId);
    const payload = Buffer.concat([Buffer.alloc(8), Buffer.from(why)]);
    payload.writeUInt32BE(this.lastServedId);
    payload.writeUInt32BE(code, 4);
    this.outbox.addFrame(FrameType.goAway, 0, 0, payload);
    if (this.streams.size === 0) this.outbox.end();
  }

  private closeStreams(): void {
    for (const stream of this.streams.values()) stream.close();
  }
}

const ownSettings = (maxStreams: number): Buffer =>
  encodeSettings(
    [Setting.maxStreams, maxStreams],
    [Setting.initialWindow, STREAM_WINDOW],
    [Setting.maxHeaderList, MAX_HEADER_BYTES],
  );
