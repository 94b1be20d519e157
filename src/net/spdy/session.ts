import { Duplex } from 'node:stream';
import { encodeFrame, type Frame, FrameReader } from './frames.ts';
import { HeaderCodec, type Headers } from './headers.ts';

const DATA_BYTES = 32 << 10;
const REPLY_TIMEOUT_MS = 30_000;
/** Keeps a quiet session from being closed by the runtime, or by whatever lies between. */
const PING_INTERVAL_MS = 5000;
/** A peer that pings and does not read gets no more answers than this. */
const MAX_UNSENT_BYTES = 1 << 20;

const ignore = (): void => {};

interface Channel {
  readonly stream: Duplex;
  /** Told whether the peer took the stream. Only the first call counts. */
  readonly settle: (refusal?: Error) => void;
  hasReply: boolean;
  isFinished: boolean;
  /** Set while the session waits for the stream's reader. */
  onRoom?: () => void;
}

/**
 * The client's end of a connection. A stream that is not read holds up all of them, and so the peer; a write is done
 * when the connection has taken it. However the session ends, each stream just ends, after what had arrived for it.
 */
export class SpdySession {
  /** Resolves to the reason, if the peer broke the protocol or the connection failed. Never rejects. */
  readonly closed: Promise<unknown>;
  private readonly codec = new HeaderCodec();
  private readonly channels = new Map<number, Channel>();
  private nextId = 1;
  private nextPing = 1;

  constructor(private readonly socket: Duplex) {
    socket.on('error', ignore);
    this.closed = this.serve();
  }

  /** One at a time. Resolves once the peer has taken the stream. */
  async open(headers: Headers): Promise<Duplex> {
    const bytes = await this.codec.encode(headers);
    if (this.socket.destroyed) throw new Error('connection closed');
    const id = this.nextId;
    this.nextId += 2;
    const stream = new Duplex({
      read: () => this.channels.get(id)?.onRoom?.(),
      write: (chunk: Buffer, _, done) => this.sendData(id, chunk, false, done),
      final: (done) => this.sendData(id, Buffer.alloc(0), true, done),
    });
    stream.on('close', () => this.channels.get(id)?.onRoom?.());
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error('Timeout occurred')), REPLY_TIMEOUT_MS);
      const settle = (refusal?: Error): void => {
        clearTimeout(timer);
        if (refusal) reject(refusal);
        else resolve(stream);
      };
      this.channels.set(id, { stream, settle, hasReply: false, isFinished: false });
      this.send({ type: 'open', id, isLast: false, bytes });
    });
  }

  close(): void {
    this.socket.destroy();
    for (const { onRoom } of this.channels.values()) onRoom?.();
  }

  private async serve(): Promise<unknown> {
    const reader = new FrameReader();
    const pinging = setInterval(() => {
      this.ping(this.nextPing);
      this.nextPing += 2;
    }, PING_INTERVAL_MS);
    try {
      for await (const chunk of this.socket as AsyncIterable<Buffer>)
        for (const frame of reader.read(chunk)) await this.receive(frame);
      return undefined;
    } catch (error) {
      return error;
    } finally {
      clearInterval(pinging);
      this.socket.destroy();
      this.codec.close();
      for (const id of this.channels.keys()) this.drop(id, 'connection closed');
    }
  }

  private async receive(frame: Frame): Promise<void> {
    const { id } = frame;
    if (!('bytes' in frame)) {
      if (frame.type === 'reset') this.drop(id, 'Stream reset');
      // The server's pings are even. An odd one is the answer to ours.
      else if (id % 2 === 0) this.ping(id);
      return;
    }
    if (frame.type !== 'data') await this.codec.decode(frame.bytes);
    if (frame.type === 'open') {
      if (this.socket.writableLength < MAX_UNSENT_BYTES) this.send({ type: 'reset', id });
      return;
    }
    const channel = this.channels.get(id);
    if (!channel || channel.isFinished) return;
    const { stream } = channel;
    if (frame.type === 'reply') {
      channel.hasReply = true;
      channel.settle();
    }
    // Nobody can read it yet, so it would hold up the session until the wait for the reply is over.
    if (frame.type === 'data' && !channel.hasReply) return this.drop(id, 'data came before the reply');
    if (frame.type === 'data' && frame.bytes.length > 0 && !stream.destroyed) {
      const room = new Promise<void>((resolve) => {
        channel.onRoom = resolve;
      });
      if (!stream.push(frame.bytes) && !this.socket.destroyed) await room;
    }
    if (frame.isLast) finish(channel);
  }

  private drop(id: number, why: string): void {
    const channel = this.channels.get(id);
    if (!channel) return;
    this.channels.delete(id);
    channel.settle(new Error(why));
    finish(channel);
  }

  private ping(id: number): void {
    if (this.socket.writableLength < MAX_UNSENT_BYTES) this.send({ type: 'ping', id });
  }

  /** What is written to a stream that the peer has dropped goes nowhere. */
  private sendData(id: number, chunk: Buffer, isLast: boolean, done: () => void): void {
    if (!this.channels.has(id)) return void done();
    const rest = chunk.subarray(DATA_BYTES);
    const next = rest.length > 0 ? () => this.sendData(id, rest, isLast, done) : done;
    this.send({ type: 'data', id, isLast, bytes: chunk.subarray(0, DATA_BYTES) }, next);
  }

  private send(frame: Frame, done: () => void = ignore): void {
    // A write after the peer's end would destroy the socket, and with it what has not been read yet.
    if (this.socket.writable) this.socket.write(encodeFrame(frame), () => done());
    else process.nextTick(done);
  }
}

function finish(channel: Channel): void {
  if (!channel.isFinished) channel.stream.push(null);
  channel.isFinished = true;
}
