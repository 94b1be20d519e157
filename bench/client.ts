import { once } from 'node:events';
import { type ClientHttp2Stream, connect, type OutgoingHttpHeaders, type SecureClientSessionOptions } from 'node:http2';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const ATTEMPTS = 10;
export const PROTOBUF = 'application/vnd.kubernetes.protobuf';

export interface Answer {
  readonly status: number;
  readonly bytes: Buffer;
}

type Body = object | string | undefined;

/** One HTTP/2 connection. */
export class Client {
  private readonly session;

  constructor(
    url: string,
    tls: SecureClientSessionOptions,
    private readonly always: OutgoingHttpHeaders = {},
  ) {
    this.session = connect(url, { ...tls, maxSessionMemory: 4096, settings: { initialWindowSize: 4 << 20 } });
    this.session.on('connect', () => this.session.setLocalWindowSize(1 << 30)).on('error', () => {});
  }

  /** A patch is an apply unless `headers` say otherwise. */
  open(method: string, path: string, body?: Body, headers: OutgoingHttpHeaders = {}): ClientHttp2Stream {
    const type = method === 'PATCH' ? 'application/apply-patch+yaml' : 'application/json';
    const all = { ':method': method, ':path': path, 'content-type': type, ...this.always, ...headers };
    const stream = this.session.request(all, { endStream: body === undefined });
    if (body !== undefined) stream.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
    return stream;
  }

  call(method: string, path: string, body?: Body, headers?: OutgoingHttpHeaders): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let status = 0;
      this.open(method, path, body, headers)
        .on('response', (head) => (status = head[':status'] ?? 0))
        .on('data', (chunk: Buffer) => chunks.push(chunk))
        .on('error', reject)
        .on('end', () => resolve({ status, bytes: Buffer.concat(chunks) }));
    });
  }

  /** Rejects unless it succeeds, so that no server is quick by being wrong. */
  async must(method: string, path: string, body?: Body, headers?: OutgoingHttpHeaders): Promise<Buffer> {
    const { status, bytes } = await this.call(method, path, body, headers);
    if (status < 200 || status >= 300) throw new Error(`${method} ${path}: ${status} ${bytes.subarray(0, 300)}`);
    return bytes;
  }

  close(): void {
    this.session.destroy();
  }
}

/** Resolves to the answer's stream. Like a kubelet, it asks again when it is told to. */
export async function getPatiently(
  client: Client,
  path: string,
  headers?: OutgoingHttpHeaders,
): Promise<ClientHttp2Stream> {
  for (let attempt = 1; ; attempt++) {
    const stream = client.open('GET', path, undefined, headers).on('error', () => {});
    const [head] = await once(stream, 'response');
    if (head[':status'] === 200) return stream;
    if (head[':status'] !== 429 || attempt === ATTEMPTS) throw new Error(`GET ${path}: ${await text(stream)}`);
    stream.resume();
    await sleep(Number(head['retry-after']) * 1000);
  }
}

/** Runs `job` `count` times, with `lanes` under way at once. */
export async function inLanes(
  count: number,
  lanes: number,
  job: (index: number, lane: number) => Promise<unknown>,
): Promise<void> {
  let started = 0;
  const work = async (_: unknown, lane: number): Promise<void> => {
    while (started < count) await job(started++, lane);
  };
  await Promise.all(Array.from({ length: lanes }, work));
}

/** Resolves to the token of a new service account that may do anything. */
export async function makeAccount(admin: Client, namespace: string, name: string): Promise<string> {
  const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
  await admin.must('POST', accounts, { metadata: { name } });
  await admin.must('POST', '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', {
    metadata: { name: `${namespace}-${name}` },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', namespace, name }],
  });
  return JSON.parse(String(await admin.must('POST', `${accounts}/${name}/token`, {}))).status.token;
}

/** Makes the namespace `bench`, and resolves to the token of its default account. */
export async function makeBenchAccount(admin: Client): Promise<string> {
  await admin.must('POST', '/api/v1/namespaces', { metadata: { name: 'bench' } });
  return makeAccount(admin, 'bench', 'default');
}

export function percentiles(times: readonly number[]): Record<'count' | 'p50' | 'p99' | 'max', number> {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (fraction: number): number => Number(sorted[Math.ceil(sorted.length * fraction) - 1]?.toFixed(1));
  return { count: times.length, p50: at(0.5), p99: at(0.99), max: at(1) };
}
