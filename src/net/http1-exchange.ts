import { type IncomingHttpHeaders, IncomingMessage, type OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Duplex, Readable, Writable } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import { closedSink, type Exchange, type Payload } from './exchange.ts';
import { readWhole } from './read-body.ts';

const announcesBody = (headers: IncomingHttpHeaders): boolean =>
  'transfer-encoding' in headers || Number(headers['content-length']) > 0;

/**
 * Node stops reading a request once it takes it for an upgrade, which would lose its body: a delete's `dryRun`, say.
 * It sets `upgrade` and then asks it, so a request with a body says no here and is served as any other. So does one that
 * offers `h2c`, which means nothing over TLS, and it keeps its connection.
 */
export class Http1Request extends IncomingMessage {
  declare private asksForUpgrade: boolean;

  get upgrade(): boolean {
    if (!this.asksForUpgrade || this.method === 'CONNECT') return this.asksForUpgrade;
    return !announcesBody(this.headers) && this.headers.upgrade !== 'h2c';
  }

  set upgrade(asks: boolean) {
    this.asksForUpgrade = asks;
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
    private readonly body: IncomingMessage,
    private readonly response: ServerResponse,
  ) {
    ({ method: this.method = '', url: this.url = '', headers: this.headers, rawHeaders: this.rawHeaders } = body);
    this.socket = body.socket as TLSSocket;
  }

  get isAnswered(): boolean {
    return this.response.headersSent;
  }

  get isClosed(): boolean {
    return this.socket.destroyed || this.response.destroyed;
  }

  get hasBody(): boolean {
    return announcesBody(this.headers);
  }

  readBody(): Promise<Buffer> {
    return readWhole(this.body);
  }

  streamBody(): Readable {
    return this.body;
  }

  onClose(listener: () => void): void {
    if (this.isClosed) listener();
    else this.response.once('close', listener);
  }

  send(status: number, headers: OutgoingHttpHeaders, payload: Payload = ''): void {
    if (this.status !== 0) return;
    const body = typeof payload === 'string' ? payload : Buffer.concat(payload);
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

  override open(status: number, headers: OutgoingHttpHeaders): Writable {
    // Bytes that nobody reads would hide that the client has left.
    if (!this.isTaken) this.socket.resume();
    return super.open(status, headers);
  }

  readonly upgrade = (): Duplex => {
    this.isTaken = true;
    this.status = 101;
    this.onAnswer?.(101);
    return this.socket;
  };
}
