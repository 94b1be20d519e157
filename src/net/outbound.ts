import http, {
  type ClientRequestArgs,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type OutgoingHttpHeaders,
} from 'node:http';
import type { Duplex, Readable } from 'node:stream';
import type { Destination } from '../contracts/destination.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import type { Dial } from './egress/dial.ts';
import { inGoWords } from './go-errors.ts';
import { TlsAgent, type TlsRequestOptions } from './tls-agent.ts';

/** A conversion of a page of objects, or an OpenAPI document, is the largest answer that is expected. */
const MAX_ANSWER_BYTES = 64 << 20;
/** As many as Go's client reads. */
const MAX_HEADER_BYTES = 10 << 20;
const POOL = { keepAlive: true, timeout: 30_000, maxFreeSockets: 25, noDelay: true };

export interface Call {
  readonly method?: string;
  /** With its query, already escaped. */
  readonly path: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: string | Readable;
  readonly signal: AbortSignal;
}

export interface Answer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
}

export interface Opened {
  readonly response: IncomingMessage;
  /** The connection itself, if the peer agreed to an upgrade. */
  readonly tunnel?: Duplex;
}

/** Every call that the server makes. Connections are kept for the next call, and a redirect is an answer like any other. */
export class Outbound {
  private readonly plain = new http.Agent(POOL);
  private readonly secure: TlsAgent;

  /** With `via`, every call goes through that proxy. */
  constructor(private readonly via?: Dial) {
    this.secure = new TlsAgent(POOL, via);
  }

  /** Resolves once the answer's headers have come. A failure is worded as Go would word it. */
  open(destination: Destination, call: Call): Promise<Opened> {
    const { host, port, tls } = destination;
    const { body, ...options } = call;
    return new Promise((resolve, reject) => {
      const sent = http.request({
        ...options,
        host,
        port,
        maxHeaderSize: MAX_HEADER_BYTES,
        ...(tls ? { agent: this.secure } : this.plainWay(destination, call.signal)),
        dial: { destination, signal: call.signal },
      } as TlsRequestOptions);
      let isAnswered = false;
      const answer = (opened: Opened): void => {
        isAnswered = true;
        resolve(opened);
      };
      sent.on('response', (response) => answer({ response }));
      sent.on('upgrade', (response, tunnel, head) => {
        tunnel
          .on('error', () => {})
          .setTimeout(0)
          .unshift(head);
        answer({ response, tunnel });
      });
      sent.on('error', (error: NodeJS.ErrnoException) => {
        // A kept connection may have been closed at the other end just as it was used again.
        const wasStale = sent.reusedSocket && error.code === 'ECONNRESET' && !isAnswered;
        if (wasStale && typeof body !== 'object') resolve(this.open(destination, call));
        else reject(new Error(inGoWords(error), { cause: error }));
      });
      // Only dialling is timed. An answer, such as a log that is followed, may be silent for as long as it likes.
      sent.on('timeout', () => {
        if (sent.socket?.connecting) sent.destroy(new Error(`dial tcp ${joinHostPort(host, port)}: i/o timeout`));
      });
      if (typeof body === 'object') body.pipe(sent);
      else sent.end(body);
    });
  }

  /** The whole answer. */
  async fetch(destination: Destination, call: Call): Promise<Answer> {
    const { response, tunnel } = await this.open(destination, call);
    tunnel?.destroy();
    return { status: response.statusCode ?? 0, headers: response.headers, text: await readText(response) };
  }

  close(): void {
    this.plain.destroy();
    this.secure.destroy();
  }

  /** Without TLS, a connection through a proxy serves one call. */
  private plainWay({ host, port }: Destination, cancelled: AbortSignal): ClientRequestArgs {
    const { via } = this;
    if (!via) return { agent: this.plain };
    return {
      defaultPort: 80,
      createConnection(_, done): undefined {
        const timeout = AbortSignal.timeout(POOL.timeout);
        via(host, port, AbortSignal.any([cancelled, timeout])).then(
          (socket) => done(null, socket),
          (error: Error) =>
            (done as (error: Error) => void)(
              timeout.aborted ? new Error(`dial tcp ${joinHostPort(host, port)}: i/o timeout`) : error,
            ),
        );
      },
    };
  }
}

export async function readText(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    length += chunk.length;
    if (length > MAX_ANSWER_BYTES) throw new Error(`the answer is longer than ${MAX_ANSWER_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
