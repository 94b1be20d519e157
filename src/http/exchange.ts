import { type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { constants, type ServerHttp2Stream } from 'node:http2';
import { type Duplex, type Readable, Writable } from 'node:stream';
import type { TLSSocket } from 'node:tls';

/**
 * One request and its answer, in either version of HTTP. Writing to one that the client has left does nothing, and nor
 * does a second answer.
 */
export interface Exchange {
  readonly method: string;
  /** The path and the query, as sent. */
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  /** Names and values in turn, for headers that repeat. */
  readonly rawHeaders: readonly string[];
  /** The same object for every request of a connection. */
  readonly socket: TLSSocket;
  readonly body: Readable;
  readonly hasBody: boolean;
  readonly isAnswered: boolean;
  /** 0 until the answer begins. */
  readonly status: number;
  /** Present if the client asks for another protocol. Takes over the connection, on which nothing is sent yet. */
  readonly upgrade?: () => Duplex;
  /** Told the status as the answer begins, even if the client has left. */
  onAnswer?: (status: number) => void;
  /** However the exchange ends. */
  onClose(listener: () => void): void;
  send(status: number, headers: OutgoingHttpHeaders, body?: Uint8Array | string): void;
  /** Starts an answer whose body follows. The stream emits `close` however it ends, and is destroyed if it has. */
  open(status: number, headers: OutgoingHttpHeaders): Writable;
  /** Breaks off an answer, so that the client knows that it is not whole. */
  abort(): void;
  /** Has the client send its later requests on a new connection. Call it before answering. */
  retireConnection(): void;
}

const closedSink = (): Writable => new Writable().destroy();

export class Http2Exchange implements Exchange {
  readonly method: string;
  readonly url: string;
  status = 0;
  onAnswer: Exchange['onAnswer'];

  constructor(
    readonly body: ServerHttp2Stream,
    readonly headers: IncomingHttpHeaders,
    readonly rawHeaders: readonly string[],
    readonly socket: TLSSocket,
  ) {
    this.method = headers[':method'] as string;
    this.url = (headers[':path'] as string | undefined) ?? '';
  }

  get isAnswered(): boolean {
    return this.body.headersSent;
  }

  get hasBody(): boolean {
    return !this.body.endAfterHeaders;
  }

  onClose(listener: () => void): void {
    if (this.body.destroyed) listener();
    else this.body.once('close', listener);
  }

  send(status: number, headers: OutgoingHttpHeaders, body?: Uint8Array | string): void {
    const stream = this.body;
    if (this.status !== 0) return;
    this.open(status, headers);
    if (stream.destroyed || stream.writableEnded) return;
    // A client that is still sending a body that nobody wants is told to stop.
    if (stream.endAfterHeaders || stream.readableEnded) stream.end(body);
    else stream.end(body, () => stream.resume().close());
  }

  open(status: number, headers: OutgoingHttpHeaders): Writable {
    const stream = this.body;
    if (this.status !== 0) return closedSink();
    this.status = status;
    this.onAnswer?.(status);
    headers[':status'] = status;
    if (stream.closed) stream.destroy();
    if (!stream.destroyed) stream.respond(headers);
    return stream;
  }

  abort(): void {
    this.body.close(constants.NGHTTP2_INTERNAL_ERROR);
  }

  retireConnection(): void {
    this.body.session?.close();
  }
}

export class Http1Exchange implements Exchange {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly rawHeaders: readonly string[];
  readonly socket: TLSSocket;
  status = 0;
  onAnswer: Exchange['onAnswer'];

  constructor(
    readonly body: IncomingMessage,
    private readonly response: ServerResponse,
  ) {
    ({ method: this.method = '', url: this.url = '', headers: this.headers, rawHeaders: this.rawHeaders } = body);
    this.socket = body.socket as TLSSocket;
  }

  get isAnswered(): boolean {
    return this.response.headersSent;
  }

  get hasBody(): boolean {
    return 'transfer-encoding' in this.headers || Number(this.headers['content-length']) > 0;
  }

  onClose(listener: () => void): void {
    if (this.socket.destroyed || this.response.destroyed) listener();
    else this.response.once('close', listener);
  }

  send(status: number, headers: OutgoingHttpHeaders, body: Uint8Array | string = ''): void {
    if (this.status !== 0) return;
    this.status = status;
    if (status !== 304 && status !== 204) headers['content-length'] = Buffer.byteLength(body);
    // The rest of a body that was too long or too slow is not waited for.
    if (status === 413 || (status === 504 && !this.body.complete)) headers.connection = 'close';
    this.onAnswer?.(status);
    this.response.writeHead(status, headers).end(body);
  }

  open(status: number, headers: OutgoingHttpHeaders): Writable {
    if (this.status !== 0) return closedSink();
    this.status = status;
    this.onAnswer?.(status);
    this.response.writeHead(status, headers).flushHeaders();
    return this.response;
  }

  abort(): void {
    this.response.destroy();
  }

  retireConnection(): void {
    this.response.shouldKeepAlive = false;
  }
}

/** Node has let go of such a request's connection, which closes after any answer but the upgrade. */
export class UpgradeExchange extends Http1Exchange {
  private isTaken = false;

  constructor(request: IncomingMessage, head: Buffer) {
    const { socket } = request;
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response
      .on('error', () => {})
      .on('finish', () => socket.destroySoon())
      .assignSocket(socket);
    socket.unshift(head);
    super(request, response);
  }

  override get isAnswered(): boolean {
    return this.isTaken || super.isAnswered;
  }

  override get hasBody(): boolean {
    return false;
  }

  readonly upgrade = (): Duplex => {
    this.isTaken = true;
    this.status = 101;
    this.onAnswer?.(101);
    return this.socket;
  };
}

/** Every value of a header, in order. `name` is in lower case. */
export function headerValues({ rawHeaders }: Exchange, name: string): string[] {
  return rawHeaders
    .filter((_, index) => index % 2 === 1 && rawHeaders[index - 1]?.toLowerCase() === name)
    .map(headerText);
}

/** Node gives a header's bytes one to a character. */
export const headerText = (value: string): string => Buffer.from(value, 'latin1').toString();
