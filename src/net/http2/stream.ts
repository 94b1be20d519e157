import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { Readable, Writable } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import type { Eventually } from '../../machinery/object.ts';
import { closedSink, type Exchange, type Payload } from '../exchange.ts';
import type { Outbox } from './outbox.ts';
import { Outgoing } from './outgoing.ts';
import { ErrorCode, FrameType } from './protocol.ts';
import { RequestBody } from './request-body.ts';

/** What a stream needs of its connection. */
export interface StreamOwner {
  readonly socket: TLSSocket;
  readonly outbox: Outbox;
  forget(id: number): void;
  close(): void;
}

const ignore = (): void => {};

export class Http2Exchange implements Exchange {
  readonly method: string;
  readonly url: string;
  readonly socket: TLSSocket;
  readonly answer: Outgoing;
  /** Absent if the request ended with its headers. */
  readonly incoming: RequestBody | undefined;
  status = 0;
  onAnswer: Exchange['onAnswer'];
  isClosed = false;
  private closeListeners: (() => void)[] | undefined;
  /** The callback of the sink's write that is under way. */
  private afterSent: ((error?: Error) => void) | undefined;

  constructor(
    private readonly connection: StreamOwner,
    private readonly id: number,
    readonly headers: IncomingHttpHeaders,
    readonly rawHeaders: readonly string[],
    readonly hasBody: boolean,
  ) {
    this.method = headers[':method'] as string;
    this.url = headers[':path'] as string;
    this.socket = connection.socket;
    this.answer = new Outgoing(id, this);
    const length = headers['content-length'];
    this.incoming = hasBody ? new RequestBody(id, connection.outbox, length ? Number(length) : undefined) : undefined;
  }

  get isAnswered(): boolean {
    return this.status !== 0;
  }

  readBody(): Eventually<Buffer> {
    this.letBodyCome();
    return this.incoming?.whole() ?? Buffer.alloc(0);
  }

  streamBody(): Readable {
    this.letBodyCome();
    return this.incoming?.stream() ?? Readable.from([]);
  }

  onClose(listener: () => void): void {
    if (this.isClosed) listener();
    else if (this.closeListeners) this.closeListeners.push(listener);
    else this.closeListeners = [listener];
  }

  send(status: number, headers: OutgoingHttpHeaders, body: Payload = []): void {
    if (!this.begin(status, headers)) return;
    for (const piece of typeof body === 'string' ? [Buffer.from(body)] : body) this.answer.add(piece);
    this.answer.isComplete = true;
  }

  open(status: number, headers: OutgoingHttpHeaders): Writable {
    if (!this.begin(status, headers)) return closedSink();
    const { answer } = this;
    const { outbox } = this.connection;
    const sink = new Writable({
      autoDestroy: false,
      writev: (chunks, done) => {
        this.afterSent = done;
        if (this.isClosed) return;
        for (const { chunk } of chunks) answer.add(chunk);
        outbox.offer(answer);
      },
      final: (done) => {
        answer.isComplete = true;
        if (!this.isClosed) outbox.offer(answer);
        done();
      },
      destroy: (_, done) => {
        this.reset(ErrorCode.cancel);
        this.afterSent?.(new Error('the stream has closed'));
        this.afterSent = undefined;
        done(null);
      },
    });
    this.onClose(() => sink.destroy());
    return sink.on('error', ignore);
  }

  abort(): void {
    // What was written before the fault still goes out, if there is room for it.
    this.connection.outbox.flush();
    this.reset(ErrorCode.internal);
  }

  retireConnection(): void {
    this.connection.close();
  }

  onSent(): void {
    const { afterSent } = this;
    // Another stream's callback may have written to this one meanwhile.
    if (this.answer.waitingBytes > 0) return;
    this.afterSent = undefined;
    if (!this.answer.hasEnded) afterSent?.();
    // A client that is still sending a body that nobody wants is told to stop.
    else if (this.incoming?.state === 'arriving') this.reset(ErrorCode.none);
    else this.close();
  }

  reset(code: number): void {
    if (!this.isClosed) this.connection.outbox.addNumber(FrameType.reset, this.id, code);
    this.close();
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    if (!this.answer.hasEnded) this.connection.outbox.withdraw(this.answer);
    this.incoming?.abandon();
    this.connection.forget(this.id);
    for (const listener of this.closeListeners ?? []) process.nextTick(listener);
    this.closeListeners = undefined;
  }

  /** For a client that waits to be asked for it. */
  private letBodyCome(): void {
    if (this.incoming?.state !== 'arriving' || this.status !== 0) return;
    if (this.headers.expect?.toLowerCase() === '100-continue') this.connection.outbox.addContinue(this.id);
  }

  /** Returns whether a body is to follow. */
  private begin(status: number, headers: OutgoingHttpHeaders): boolean {
    if (this.status !== 0) return false;
    this.status = status;
    this.onAnswer?.(status);
    if (this.isClosed) return false;
    this.answer.begin(status, headers);
    this.answer.isComplete = this.method === 'HEAD' || status === 204 || status === 304;
    this.connection.outbox.offer(this.answer);
    return !this.answer.isComplete;
  }
}
