// gRPC is HTTP/2 with five bytes before each message and a status in the trailers. That is all that keelson's peers need.
import type { OutgoingHttpHeaders } from 'node:http';
import { connect } from 'node:net';
import { unescape as unescapePercents } from 'node:querystring';
import type { Duplex } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import type { Tls } from '../../contracts/destination.ts';
import { Deadlines, type Timed } from '../../turns/deadlines.ts';
import type { Dial } from '../egress/dial.ts';
import { type ClientStream, Http2Client } from '../http2/client.ts';
import { requestHead } from '../http2/header-encoder.ts';
import { dialTls } from '../tls/dial.ts';
import { frame, Unframer } from './framing.ts';

export const Code = { cancelled: 1, deadlineExceeded: 4, outOfRange: 11, internal: 13, unavailable: 14 } as const;

export class GrpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }

  /** Another try, or another server, may succeed. */
  get isPassing(): boolean {
    return this.code === Code.unavailable || this.code === Code.deadlineExceeded;
  }
}

export interface GrpcTarget {
  /** With `http:` or `https:`. */
  readonly origin: string;
  /** A Unix socket to use in place of the origin's host. */
  readonly socketPath?: string;
  readonly tls?: Tls;
  /** The proxy through which the origin's host is reached. */
  readonly via?: Dial;
  /** Sent with every call. */
  readonly metadata?: OutgoingHttpHeaders;
}

export interface GrpcStream {
  /** `onSent` is called once the connection has taken it, or the stream has ended. One can wait at a time. */
  send(message: Uint8Array, onSent?: () => void): void;
  /** What arrived together comes together. It ends only by throwing a GrpcError. */
  received(): AsyncGenerator<Buffer[], never>;
  cancel(): void;
}

async function dial({ origin, socketPath, tls, via }: GrpcTarget, timeoutMs: number): Promise<Duplex> {
  if (socketPath) return connect(socketPath);
  const { protocol, hostname, port } = urlToHttpOptions(new URL(origin));
  const host = hostname ?? '';
  if (protocol !== 'https:' && !via) return connect(Number(port ?? 80), host).setNoDelay();
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    if (protocol !== 'https:' && via) return await via(host, Number(port ?? 80), signal);
    return (await dialTls({ host, port: Number(port ?? 443), tls }, signal, { protocols: ['h2'], via })).socket;
  } catch (error) {
    throw signal.aborted ? new Error('it does not answer') : error;
  }
}

/** How a call ended, by its last headers: `undefined` for success. One that fails at once has no others. */
function outcomeOf(headers: readonly string[], fault: string | undefined): GrpcError | undefined {
  const find = (name: string): string | undefined => headers.find((_, at) => at % 2 === 1 && headers[at - 1] === name);
  const code = find('grpc-status');
  if (code === undefined) return new GrpcError(Code.unavailable, fault ?? 'the answer is not gRPC');
  if (!/^\d{1,9}$/.test(code)) return new GrpcError(Code.internal, 'the answer has a malformed grpc-status');
  return code === '0' ? undefined : new GrpcError(Number(code), unescapePercents(find('grpc-message') ?? ''));
}

export class GrpcConnection {
  private readonly deadlines = new Deadlines<Timed & { expire(): void }>((call) => call.expire());
  private readonly headsByPath = new Map<string, Uint8Array>();

  private constructor(
    private readonly client: Http2Client,
    private readonly headers: OutgoingHttpHeaders,
  ) {}

  /** Resolves once the server has spoken, since the kernel accepts connections for one that is stopped. */
  static async open(target: GrpcTarget, timeoutMs: number, signal?: AbortSignal): Promise<GrpcConnection> {
    const { protocol, host } = new URL(target.origin);
    const client = new Http2Client(await dial(target, timeoutMs));
    const giveUp = (): void => client.destroy('it does not answer');
    const timer = setTimeout(giveUp, timeoutMs);
    if (signal?.aborted) giveUp();
    signal?.addEventListener('abort', giveUp);
    await client.ready.finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
    });
    return new GrpcConnection(client, {
      ':method': 'POST',
      ':scheme': protocol.slice(0, -1),
      ':authority': host,
      ':path': '',
      'content-type': 'application/grpc',
      te: 'trailers',
      ...target.metadata,
    });
  }

  get isOpen(): boolean {
    return this.client.isOpen;
  }

  /** Rejects with a GrpcError. */
  call(path: string, request: Uint8Array, timeoutMs: number): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const unframer = new Unframer();
      let message: Buffer | undefined;
      const onData = (data: Buffer): void => {
        stream.consumed(data.length);
        message ??= unframer.push(data)[0];
      };
      const stream = this.start(path, onData, (error) => {
        this.deadlines.remove(timed);
        if (error || !message) reject(error ?? new GrpcError(Code.unavailable, 'the answer was cut short'));
        else resolve(message);
      });
      const expire = (): void => {
        reject(new GrpcError(Code.deadlineExceeded, 'context deadline exceeded'));
        stream.cancel();
      };
      const timed = { deadline: performance.now() + timeoutMs, slot: -1, expire };
      this.deadlines.add(timed);
      stream.write(frame(request), true);
    });
  }

  stream(path: string): GrpcStream {
    const unread: Buffer[] = [];
    let end: GrpcError | undefined;
    let wake = (): void => {};
    const onData = (data: Buffer): void => {
      unread.push(data);
      wake();
    };
    let sending: (() => void) | undefined;
    const onSent = (): void => {
      // Not at once, since the connection is in the middle of writing.
      if (sending) queueMicrotask(sending);
      sending = undefined;
    };
    const onEnd = (error: GrpcError | undefined): void => {
      end = error ?? new GrpcError(Code.unavailable, 'the server ended the stream');
      wake();
      onSent();
    };
    const stream = this.start(path, onData, onEnd, onSent);
    return {
      send(message, whenSent) {
        sending ??= whenSent;
        if (end) onSent();
        else stream.write(frame(message), false);
      },
      cancel() {
        unread.length = 0;
        stream.cancel();
      },
      async *received() {
        const unframer = new Unframer();
        for (;;) {
          const chunks = unread.splice(0);
          for (const { length } of chunks) stream.consumed(length);
          if (chunks.length > 0) yield chunks.flatMap((chunk) => unframer.push(chunk));
          else if (end) throw end;
          else
            await new Promise<void>((resolve) => {
              wake = resolve;
            });
        }
      },
    };
  }

  /** Calls that are under way get `graceMs` to finish. */
  close(graceMs = 0): void {
    const { client } = this;
    client.close();
    if (graceMs === 0) client.destroy();
    else setTimeout(() => client.destroy(), graceMs).unref();
  }

  private start(
    path: string,
    onData: (data: Buffer) => void,
    onEnd: (error: GrpcError | undefined) => void,
    onSent?: () => void,
  ): ClientStream {
    if (!this.isOpen) throw new GrpcError(Code.unavailable, 'the connection has closed');
    let lastHeaders: readonly string[] = [];
    const onHeaders = (list: readonly string[]): void => {
      lastHeaders = list;
    };
    const onClose = (fault: string | undefined): void => onEnd(outcomeOf(lastHeaders, fault));
    const head = this.headsByPath.get(path) ?? requestHead({ ...this.headers, ':path': path });
    this.headsByPath.set(path, head);
    return this.client.request(head, { onHeaders, onData, onSent, onClose });
  }
}
