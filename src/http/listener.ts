import { constants as tlsConstants, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import http2, { type ServerHttp2Session, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import tls, { type SecureContext, type SecureContextOptions, type SecureVersion, type TLSSocket } from 'node:tls';
import type { KeyPair } from '../contracts/destination.ts';
import { pemBlocks } from '../machinery/pem.ts';
import type { Connections } from './connections.ts';
import { type Exchange, Http1Exchange, Http2Exchange, UpgradeExchange } from './exchange.ts';
import { Pipelines } from './pipelines.ts';

export interface ServingTls extends KeyPair {
  /** Every CA that signs client certificates, whichever authenticator trusts it. */
  readonly clientAuthorities: string[];
  /** Shown to a client that asks for one of the names, which may begin with `*.`. The first with a name has it. */
  readonly named: readonly (KeyPair & { readonly names: readonly string[] })[];
  readonly minVersion?: SecureVersion;
  readonly ciphers?: string;
}

export interface ListenerOptions {
  readonly asksForCertificates: boolean;
  readonly isHttp1Only?: boolean;
  /** For one HTTP/2 connection. */
  readonly maxStreams: number;
  /** The fraction of HTTP/2 requests that are the last on their connection. */
  readonly goawayChance: number;
  /** How long a connection is kept with no request under way. */
  readonly idleMs: number;
  readonly connections: Connections;
  handle(exchange: Exchange): void;
}

const MAX_HEADER_BYTES = 1 << 20;
const SWEEPS_WHILE_IDLE = 6;

/** nghttp2 aborts a connection that cancels more than 1,000 streams, less 33 for each second that passes. */
const CANCELS_BEFORE_GOAWAY = 800;
const CANCELS_FORGIVEN_PER_MS = 33 / 1000;

const ignore = (): void => {};

/** OpenSSL's trust settings, in DER, with the one use id-kp-clientAuth. */
const TRUSTED_FOR_CLIENTS = '300c300a06082b06010505070302';

/** Otherwise a CA counts only if it has signed itself, since `tls.Server` ignores `allowPartialTrustChain`. */
function trustedForClients(pem: string): string {
  const der = Buffer.concat([new X509Certificate(pem).raw, Buffer.from(TRUSTED_FOR_CLIENTS, 'hex')]);
  const lines = der.toString('base64').replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN TRUSTED CERTIFICATE-----\n${lines}-----END TRUSTED CERTIFICATE-----\n`;
}

interface Activity {
  readonly socket: TLSSocket;
  streams: number;
  /** The sweeps in a row that found no request since the one before. */
  idleSweeps: number;
}

/** One TLS port that speaks HTTP/2 and HTTP/1.1. */
export class Listener {
  private readonly server: tls.Server;
  private named = new Map<string, SecureContext>();
  private readonly sessions = new Map<ServerHttp2Session, Activity>();
  private readonly pipelines = new Pipelines();
  private sweeper: NodeJS.Timeout | undefined;

  // Node's `allowHTTP1` would cap headers at 16 KiB, and needs its slow compatibility layer.
  private readonly http1 = http.createServer({ maxHeaderSize: MAX_HEADER_BYTES });
  private readonly http2 = http2.createServer({
    // In megabytes. With Node's 10, one large answer that is not being read makes a connection refuse new streams.
    maxSessionMemory: 4096,
    maxHeaderListPairs: 4096,
    maxSendHeaderBlockLength: MAX_HEADER_BYTES,
    settings: { maxHeaderListSize: MAX_HEADER_BYTES, initialWindowSize: 256 << 10 },
  });

  constructor(private readonly options: ListenerOptions) {
    this.http1.keepAliveTimeout = options.idleMs;
    this.http2.updateSettings({ maxConcurrentStreams: options.maxStreams });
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
    this.http1.on('upgrade', (request, _, head) => options.handle(new UpgradeExchange(request, head)));
  }

  /** For the connections that are made from now on. If it throws, nothing has changed. */
  secure({ clientAuthorities, named, minVersion, ciphers, ...own }: ServingTls): void {
    const showing = ({ certificate, key }: KeyPair): SecureContextOptions => ({
      cert: certificate,
      key,
      ca: clientAuthorities.flatMap((bundle) => pemBlocks(bundle, 'CERTIFICATE').map(trustedForClients)),
      minVersion,
      ciphers,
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
    this.sweeper = setInterval(() => this.closeIdleSessions(), this.options.idleMs / SWEEPS_WHILE_IDLE).unref();
    return (this.server.address() as AddressInfo).port;
  }

  /** Takes no more requests, lets those under way finish for at most `graceMs`, and closes every connection. */
  async close(graceMs: number): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.http1.close();
    for (const session of this.sessions.keys()) session.close();
    clearInterval(this.sweeper);
    const timer = setTimeout(() => this.options.connections.destroyAll(), graceMs);
    await closed;
    clearTimeout(timer);
  }

  private closeIdleSessions(): void {
    for (const [session, activity] of this.sessions) {
      if (activity.streams > 0 || ++activity.idleSweeps <= SWEEPS_WHILE_IDLE) continue;
      // After its GOAWAY, Node waits for the client to hang up.
      if (session.closed || session.destroyed) activity.socket.destroy();
      else session.close();
    }
  }

  private accept(socket: TLSSocket): void {
    this.options.connections.secured(socket);
    socket.on('error', ignore);
    if (socket.alpnProtocol !== 'h2') return void this.http1.emit('connection', socket);
    this.http2.once('session', (session) => this.serve(session, socket));
    this.http2.emit('connection', socket);
  }

  private serve(session: ServerHttp2Session, socket: TLSSocket): void {
    const activity: Activity = { socket, streams: 0, idleSweeps: 0 };
    this.sessions.set(session, activity);
    socket.on('close', () => this.sessions.delete(session));
    session.on('error', ignore).setLocalWindowSize(4 << 20);

    const { goawayChance } = this.options;
    let cancels = 0;
    let lastCancel = 0;
    function countClose(this: ServerHttp2Stream): void {
      activity.streams--;
      if (this.rstCode === http2.constants.NGHTTP2_NO_ERROR) return;
      const now = Date.now();
      cancels = Math.max(cancels - (now - lastCancel) * CANCELS_FORGIVEN_PER_MS, 0) + 1;
      lastCancel = now;
      if (cancels > CANCELS_BEFORE_GOAWAY) session.close();
    }
    session.on(
      'stream',
      (stream: ServerHttp2Stream, headers: http2.IncomingHttpHeaders, _: number, rawHeaders: string[]) => {
        activity.streams++;
        activity.idleSweeps = 0;
        stream.on('error', ignore).on('close', countClose);
        if (goawayChance > 0 && Math.random() < goawayChance) session.close();
        this.options.handle(new Http2Exchange(stream, headers, rawHeaders, socket));
      },
    );
  }
}
