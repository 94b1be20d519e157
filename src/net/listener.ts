import { constants as tlsConstants } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import tls, { type SecureContext, type SecureContextOptions, type SecureVersion, type TLSSocket } from 'node:tls';
import type { KeyPair } from '../contracts/destination.ts';
import { WriterPool } from '../machinery/codec/writer-pool.ts';
import type { Connections } from './connections.ts';
import { Http1Exchange, Http1Request, UpgradeExchange } from './http1-exchange.ts';
import { Http2Connection, type Http2Options } from './http2/connection.ts';
import { MAX_HEADER_BYTES } from './http2/protocol.ts';
import { Pipelines, whenFree } from './pipelines.ts';

export interface ServingTls extends KeyPair {
  /** Clients are told their names, to choose a certificate by. Each authenticator judges a chain for itself. */
  readonly clientAuthorities: string[];
  /** Shown to a client that asks for one of the names, which may begin with `*.`. The first with a name has it. */
  readonly named: readonly (KeyPair & { readonly names: readonly string[] })[];
  readonly minVersion?: SecureVersion;
  readonly ciphers?: string;
  readonly curves?: string;
}

export interface ListenerOptions extends Http2Options {
  readonly asksForCertificates: boolean;
  readonly isHttp1Only?: boolean;
  /** How long a connection is kept with no request under way. */
  readonly idleMs: number;
  readonly connections: Connections;
}

const SWEEPS_WHILE_IDLE = 6;

const ignore = (): void => {};

/** One TLS port that speaks HTTP/2 and HTTP/1.1. */
export class Listener {
  private readonly server: tls.Server;
  private named = new Map<string, SecureContext>();
  /** Each with the number of sweeps in a row that found it idle. */
  private readonly http2 = new Map<Http2Connection, number>();
  private readonly writers = new WriterPool();
  private readonly pipelines = new Pipelines();
  private sweeper: NodeJS.Timeout | undefined;
  private readonly http1 = http.createServer({ maxHeaderSize: MAX_HEADER_BYTES, IncomingMessage: Http1Request });

  constructor(private readonly options: ListenerOptions) {
    // Node would drop those past the thousandth in silence. Their size is limited.
    this.http1.maxHeadersCount = 0;
    this.http1.keepAliveTimeout = options.idleMs;
    this.server = tls.createServer({
      requestCert: options.asksForCertificates,
      rejectUnauthorized: false,
      SNICallback: (asked, use) => {
        const name = asked.toLowerCase();
        use(null, this.named.get(name) ?? this.named.get(name.replace(/^[^.]*/, '*')));
      },
      ALPNProtocols: options.isHttp1Only ? ['http/1.1'] : ['h2', 'http/1.1'],
      handshakeTimeout: 30_000,
      noDelay: true,
      keepAlive: true,
      keepAliveInitialDelay: 180_000,
    });
    this.server.on('connection', (socket: Socket) => options.connections.admit(socket));
    this.server.on('tlsClientError', (_, socket) => socket.destroy());
    this.server.on('secureConnection', (socket) => this.accept(socket));
    this.http1.on('request', (request, response) => {
      request.on('error', ignore);
      response
        .on('error', ignore)
        .on('finish', () => this.server.listening || setImmediate(() => this.http1.closeIdleConnections()));
      if (response.socket || this.pipelines.add(request.socket, response))
        options.handle(new Http1Exchange(request, response));
    });
    this.http1.on('upgrade', (request, _, head) =>
      whenFree(request.socket, () => options.handle(new UpgradeExchange(request, head))),
    );
  }

  /** For the connections that are made from now on. If it throws, nothing has changed. */
  secure({ clientAuthorities, named, minVersion, ciphers, curves, ...own }: ServingTls): void {
    const showing = ({ certificate, key }: KeyPair): SecureContextOptions => ({
      cert: certificate,
      key,
      ca: clientAuthorities,
      minVersion,
      ciphers,
      ecdhCurve: curves,
      // A resumed session has lost the client's intermediate certificates.
      secureOptions: tlsConstants.SSL_OP_NO_TICKET | tlsConstants.SSL_OP_NO_RENEGOTIATION,
    });
    const contexts = named.toReversed().flatMap((pair) => {
      const context = tls.createSecureContext(showing(pair));
      return pair.names.map((name) => [name.toLowerCase(), context] as const);
    });
    this.server.setSecureContext(showing(own));
    this.named = new Map(contexts);
  }

  /** Resolves to the port. */
  async listen(host: string, port: number): Promise<number> {
    await once(this.server.listen({ host, port }), 'listening');
    this.server.on('error', ignore);
    // It is on this event that Node starts timing out slow requests and tracking idle connections.
    this.http1.emit('listening');
    this.sweeper = setInterval(() => this.closeIdleHttp2(), this.options.idleMs / SWEEPS_WHILE_IDLE).unref();
    return (this.server.address() as AddressInfo).port;
  }

  /** Takes no more requests, lets those under way finish for at most `graceMs`, and closes every connection. */
  async close(graceMs: number): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.http1.close();
    for (const connection of this.http2.keys()) connection.close();
    clearInterval(this.sweeper);
    const timer = setTimeout(() => this.options.connections.destroyAll(), graceMs);
    await closed;
    clearTimeout(timer);
  }

  private closeIdleHttp2(): void {
    for (const [connection, before] of this.http2) {
      const idleSweeps = connection.hasStayedIdle() ? before + 1 : 0;
      this.http2.set(connection, idleSweeps);
      if (idleSweeps < SWEEPS_WHILE_IDLE) continue;
      // A client need not hang up after a GOAWAY.
      if (connection.isClosing) connection.socket.destroy();
      else connection.close();
    }
  }

  private accept(socket: TLSSocket): void {
    this.options.connections.secured(socket);
    socket.on('error', ignore);
    if (socket.alpnProtocol !== 'h2') return void this.http1.emit('connection', socket);
    const connection = new Http2Connection(socket, this.options, this.writers);
    this.http2.set(connection, 0);
    socket.on('close', () => this.http2.delete(connection));
  }
}
