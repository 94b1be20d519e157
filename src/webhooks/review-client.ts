import { setTimeout as sleep } from 'node:timers/promises';
import type { Destination, Tls } from '../contracts/destination.ts';
import type { Answer, Call, Outbound } from '../http/outbound.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { isObject, type JsonObject } from '../machinery/json/value.ts';

/** A webhook that the operator has named in a file. */
export interface Endpoint {
  readonly url: URL;
  readonly tls?: Tls;
  /** The value of the Authorization header. */
  credentials?(): string;
}

const RETRY_PAUSES_MS = [500, 750, 1125, 1700];
const WORTH_RETRYING = [429, 500, 504];

export function destinationOf(url: URL, tls: Tls = {}): Destination {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const isSecure = url.protocol === 'https:';
  return { host, port: Number(url.port || (isSecure ? 443 : 80)), tls: isSecure ? tls : undefined };
}

/** Sends JSON, with the endpoint's credentials. */
export function postTo(
  outbound: Outbound,
  { url, tls, credentials }: Endpoint,
  call: Omit<Call, 'method' | 'path'>,
): Promise<Answer> {
  const headers = {
    host: url.host,
    'content-type': 'application/json',
    ...call.headers,
    ...(credentials && { authorization: credentials() }),
  };
  return outbound.fetch(destinationOf(url, tls), { ...call, method: 'POST', path: url.pathname + url.search, headers });
}

/** What it throws never quotes the answer, which could repeat a token. */
export function objectIn({ status, text }: Answer): JsonObject {
  if (status < 200 || status > 206) throw new Error(`the answer has the status ${status}`);
  try {
    const value: unknown = JSON.parse(text);
    if (isObject(value)) return value;
  } catch {}
  throw new Error('the answer is not a JSON object');
}

/** Asks a webhook to fill in the status of a TokenReview or a SubjectAccessReview. */
export class ReviewClient {
  constructor(
    private readonly outbound: Outbound,
    private readonly endpoint: Endpoint,
    /** For one review, with its retries. */
    private readonly timeoutMs: number,
  ) {}

  async statusOf(review: { kind: string; apiVersion: string; spec: object }): Promise<JsonObject> {
    const signal = AbortSignal.timeout(this.timeoutMs);
    const body = JSON.stringify({ ...review, metadata: {}, status: {} });
    try {
      let answer = await this.post(body, signal);
      for (const pauseMs of RETRY_PAUSES_MS) {
        if (!WORTH_RETRYING.includes(answer.status)) break;
        await sleep(pauseMs, undefined, { signal, ref: false });
        answer = await this.post(body, signal);
      }
      const { kind = review.kind, status } = objectIn(answer);
      if (kind !== review.kind) throw new Error(`the answer is not a ${review.kind}`);
      return isObject(status) ? status : {};
    } catch (error) {
      const why = signal.aborted ? 'context deadline exceeded' : messageOf(error);
      throw new Error(`calling ${this.endpoint.url.origin}: ${why}`);
    }
  }

  private post(body: string, signal: AbortSignal): Promise<Answer> {
    return postTo(this.outbound, this.endpoint, { body, signal, headers: { accept: 'application/json' } });
  }
}
