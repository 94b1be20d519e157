import type { Tls } from '../contracts/destination.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { isObject, type JsonObject } from '../machinery/json/value.ts';
import type { Answer, Outbound } from '../net/outbound.ts';
import { destinationOf, type UrlCall } from '../net/redirects.ts';
import type { Identity } from './identity.ts';
import { callWebhook, retryAfterSeconds, withBackoff } from './retries.ts';

/** A webhook that the operator has named in a file. */
export interface Endpoint extends Identity {
  readonly url: URL;
  readonly tls?: Tls;
}

const FIRST_PAUSE_MS = 500;

export class FailureAnswered extends Error {
  constructor(readonly answer: Answer) {
    super(`the answer has the status ${answer.status}`);
  }
}

export function mayPass(failure: unknown): boolean {
  if (!(failure instanceof FailureAnswered))
    return ((failure as Error).cause as NodeJS.ErrnoException | undefined)?.code === 'ECONNRESET';
  const { status } = failure.answer;
  return status === 429 || (status >= 500 && status !== 503) || (retryAfterSeconds(failure.answer) ?? 0) > 0;
}

export function requireSuccess(answer: Answer): void {
  if (answer.status < 200 || answer.status > 206) throw new FailureAnswered(answer);
}

/** Sends JSON, with the endpoint's credentials. */
export function postTo(
  outbound: Outbound,
  { url, tls, keyPair, credentials }: Endpoint,
  call: Pick<UrlCall, 'headers' | 'body' | 'signal'>,
): Promise<Answer> {
  const headers = {
    'content-type': 'application/json',
    ...call.headers,
    ...(credentials && { authorization: credentials() }),
  };
  return callWebhook(outbound, {
    ...call,
    url,
    method: 'POST',
    headers,
    destinationOf: (to) => destinationOf(to, { ...tls, ...keyPair?.() }),
  });
}

/** What it throws never quotes the answer, which could repeat a token. */
export function objectIn(answer: Answer): JsonObject {
  requireSuccess(answer);
  try {
    const value: unknown = JSON.parse(answer.text);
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

  async statusOf(
    review: { kind: string; apiVersion: string; spec: object },
    cancelled?: AbortSignal,
  ): Promise<JsonObject> {
    const timeout = AbortSignal.timeout(this.timeoutMs);
    const signal = cancelled ? AbortSignal.any([timeout, cancelled]) : timeout;
    const body = JSON.stringify({ ...review, metadata: {}, status: {} });
    try {
      const backoff = { firstPauseMs: FIRST_PAUSE_MS, signal, mayPass };
      const { kind = review.kind, status } = await withBackoff(() => this.post(body, signal).then(objectIn), backoff);
      if (kind !== review.kind) throw new Error(`the answer is not a ${review.kind}`);
      return isObject(status) ? status : {};
    } catch (error) {
      const why = timeout.aborted ? 'context deadline exceeded' : messageOf(error);
      throw new Error(`calling ${this.endpoint.url.origin}: ${why}`);
    }
  }

  private post(body: string, signal: AbortSignal): Promise<Answer> {
    return postTo(this.outbound, this.endpoint, { body, signal, headers: { accept: 'application/json' } });
  }
}
