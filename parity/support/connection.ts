// A bare client that shows an answer as it came.
import { once } from 'node:events';
import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from 'node:http2';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import type { Subject } from '../../bench/subject.ts';
import type { KeyPair } from '../../src/contracts/destination.ts';

type Headers = Record<string, string | string[] | undefined>;
type Body = object | string | undefined;

export interface Answer {
  readonly status: number;
  readonly headers: Headers;
  readonly bytes: Buffer;
  readonly json: unknown;
}

export interface Watch {
  readonly status: number;
  readonly headers: Headers;
  readonly stream: ClientHttp2Stream;
  readonly events: AsyncIterable<unknown>;
  close(): void;
}

const ALWAYS = { accept: 'application/json', 'user-agent': 'parity/1' };

type Server = Pick<Subject, 'url' | 'pki'>;

const others = new WeakMap<Server, (path: string) => string | undefined>();

/** From now on, requests for `server` go to the URL that `urlFor` gives for their path, if it gives one. */
export const passOn = (server: Server, urlFor: (path: string) => string | undefined): void =>
  void others.set(server, urlFor);

const answerOf = (status: number, headers: Headers, bytes: Buffer): Answer => ({
  status,
  headers,
  bytes,
  get json(): unknown {
    return String(headers['content-type']).includes('json') && bytes.length ? JSON.parse(String(bytes)) : undefined;
  },
});

export class Connection {
  private readonly agent = new Agent({ keepAlive: true });
  private readonly tls: { ca: string; cert?: string; key?: string };
  /** By URL. */
  private readonly sessions = new Map<string, ClientHttp2Session>();

  constructor(
    private readonly server: Server,
    identity: KeyPair | 'admin' | 'none' = 'admin',
  ) {
    const { files } = server.pki;
    const pair = identity === 'admin' ? { certificate: files['admin.crt'], key: files['admin.key'] } : identity;
    this.tls = { ca: files['ca.crt'], ...(pair !== 'none' && { cert: pair.certificate, key: pair.key }) };
  }

  /** An object is sent as JSON. */
  async request(method: string, path: string, body?: Body, headers: Headers = {}): Promise<Answer> {
    const payload =
      body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const all = { ...(payload !== undefined && { 'content-type': 'application/json' }), ...headers };
    // kube-apiserver closes an HTTP/2 connection after each request that it cannot authenticate.
    if (!this.tls.cert || headers.connection) return this.overHttp1(method, path, payload, all);
    const stream = this.open(method, path, all, payload);
    const head = await this.headOf(stream);
    return answerOf(Number(head[':status']), head, await buffer(stream));
  }

  async watch(path: string, headers: Headers = {}): Promise<Watch> {
    const stream = this.open('GET', path, headers);
    const head = await this.headOf(stream);
    async function* events(): AsyncIterable<unknown> {
      for await (const line of createInterface({ input: stream })) if (line) yield JSON.parse(line);
    }
    const close = (): void => stream.close(constants.NGHTTP2_CANCEL);
    return { status: Number(head[':status']), headers: head, stream, events: events(), close };
  }

  close(): void {
    this.agent.destroy();
    for (const session of this.sessions.values()) session.destroy();
  }

  private urlFor(path: string): string {
    return others.get(this.server)?.(path) ?? this.server.url;
  }

  private open(method: string, path: string, headers: Headers, payload?: string | Buffer): ClientHttp2Stream {
    const url = this.urlFor(path);
    // Each open stream reports its session's error.
    const session =
      this.sessions.get(url) ??
      connect(url, {
        ...this.tls,
        maxSessionMemory: 1000,
        settings: { initialWindowSize: 4 << 20 },
      })
        .on('connect', (opened) => opened.setLocalWindowSize(64 << 20))
        .on('error', () => {});
    this.sessions.set(url, session);
    const all = { ':method': method, ':path': path, ...ALWAYS, ...headers };
    const stream = session.request(all, { endStream: payload === undefined });
    return payload === undefined ? stream : stream.end(payload);
  }

  private headOf(stream: ClientHttp2Stream): Promise<Headers> {
    return new Promise((resolve, reject) => {
      stream.on('response', resolve).on('error', reject);
      stream.on('close', () => reject(new Error('closed with no response')));
    });
  }

  private async overHttp1(
    method: string,
    path: string,
    payload: string | Buffer | undefined,
    headers: Headers,
  ): Promise<Answer> {
    const length = payload !== undefined && { 'content-length': Buffer.byteLength(payload) };
    const options = { method, agent: this.agent, ...this.tls, headers: { ...ALWAYS, ...length, ...headers } };
    const sent = request(this.urlFor(path) + path, options).on('error', () => {});
    const [response, socket] = await Promise.race([once(sent.end(payload), 'response'), once(sent, 'upgrade')]);
    socket?.destroy();
    return answerOf(response.statusCode, response.headers, socket ? Buffer.alloc(0) : await buffer(response));
  }
}
