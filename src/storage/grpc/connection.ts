// gRPC is HTTP/2 with five bytes before each message and a status in the trailers. That is all that etcd and KMS need.
import { once } from 'node:events';
import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  constants,
  type IncomingHttpHeaders,
  type OutgoingHttpHeaders,
} from 'node:http2';
import { connect as connectSocket } from 'node:net';
import { unescape as unescapePercents } from 'node:querystring';
import type { ConnectionOptions } from 'node:tls';
import { messageOf } from '../../machinery/errors/status-error.ts';
import { frame, Unframer } from './framing.ts';

export const Code = { deadlineExceeded: 4, outOfRange: 11, unavailable: 14 } as const;

const WINDOW_BYTES = 16 << 20;

export class GrpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export interface GrpcTarget {
  /** With `http:` or `https:`. */
  readonly origin: string;
  /** A Unix socket to use in place of the origin's host. */
  readonly socketPath?: string;
  readonly tls?: Pick<ConnectionOptions, 'ca' | 'cert' | 'key'>;
  /** Sent with every call. */
  readonly metadata?: OutgoingHttpHeaders;
}

export interface GrpcStream {
  send(message: Uint8Array): void;
  /** What arrived together comes together. It ends only by throwing a GrpcError. */
  received(): AsyncGenerator<Buffer[], never>;
  cancel(): void;
}

/** Follows a call to learn how it ended. The result tells, once the stream has closed: `undefined` for success. */
function outcomeOf(stream: ClientHttp2Stream): () => GrpcError | undefined {
  let status: IncomingHttpHeaders = {};
  let fault = 'the connection was lost';
  const keep = (headers: IncomingHttpHeaders): void => {
    status = headers;
  };
  // A call that fails at once has its status in its only headers.
  stream.on('response', keep).on('trailers', keep);
  stream.on('error', (error: Error) => {
    fault = messageOf(error.cause ?? error);
  });
  return () => {
    const code = status['grpc-status'];
    if (code === undefined) return new GrpcError(Code.unavailable, fault);
    return code === '0'
      ? undefined
      : new GrpcError(Number(code), unescapePercents(String(status['grpc-message'] ?? '')));
  };
}

export class GrpcConnection {
  private constructor(
    private readonly session: ClientHttp2Session,
    private readonly headers: OutgoingHttpHeaders,
  ) {}

  /** Resolves once the server has spoken, since the kernel accepts connections for one that is stopped. */
  static async open({ origin, socketPath, tls, metadata }: GrpcTarget, timeoutMs: number): Promise<GrpcConnection> {
    const session = connect(origin, {
      ...tls,
      ...(socketPath && { createConnection: () => connectSocket(socketPath) }),
      maxSessionMemory: 4096,
      settings: { initialWindowSize: WINDOW_BYTES },
    });
    // Each call that it affects gets the error too.
    session.on('error', () => {});
    const timer = setTimeout(() => session.destroy(new Error('it does not answer')), timeoutMs);
    const closed = once(session, 'close').then(() => Promise.reject(new Error('it closed the connection')));
    try {
      await Promise.race([once(session, 'remoteSettings'), closed]);
    } finally {
      clearTimeout(timer);
    }
    session.setLocalWindowSize(WINDOW_BYTES);
    const headers = { ':method': 'POST', 'content-type': 'application/grpc', te: 'trailers', ...metadata };
    return new GrpcConnection(session, headers);
  }

  get isOpen(): boolean {
    return !this.session.closed && !this.session.destroyed;
  }

  /** Rejects with a GrpcError. */
  call(path: string, request: Uint8Array, timeoutMs: number): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const stream = this.start(path);
      const outcome = outcomeOf(stream);
      const chunks: Buffer[] = [];
      const timer = setTimeout(() => {
        reject(new GrpcError(Code.deadlineExceeded, 'context deadline exceeded'));
        stream.close(constants.NGHTTP2_CANCEL);
      }, timeoutMs);
      stream.on('data', (chunk: Buffer) => chunks.push(chunk));
      stream.on('close', () => {
        clearTimeout(timer);
        const error = outcome();
        const [message] = new Unframer().push(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
        if (error || !message) reject(error ?? new GrpcError(Code.unavailable, 'the answer was cut short'));
        else resolve(message);
      });
      stream.end(frame(request));
    });
  }

  stream(path: string): GrpcStream {
    const stream = this.start(path);
    const outcome = outcomeOf(stream);
    return {
      send: (message) => void stream.write(frame(message)),
      cancel: () => void stream.destroy(),
      async *received() {
        const unframer = new Unframer();
        try {
          for await (const chunk of stream) yield unframer.push(chunk as Buffer);
        } catch {
          // The outcome has it.
        }
        throw outcome() ?? new GrpcError(Code.unavailable, 'the server ended the stream');
      },
    };
  }

  /** Calls that are under way get `graceMs` to finish. */
  close(graceMs = 0): void {
    const { session } = this;
    session.close();
    if (graceMs === 0) session.destroy();
    else setTimeout(() => session.destroy(), graceMs).unref();
  }

  private start(path: string): ClientHttp2Stream {
    try {
      return this.session.request({ ':path': path, ...this.headers });
    } catch (error) {
      throw new GrpcError(Code.unavailable, messageOf(error));
    }
  }
}
