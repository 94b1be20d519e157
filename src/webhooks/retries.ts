// When a call to a webhook is repeated, by client-go's rules.
import { setTimeout as sleep } from 'node:timers/promises';
import { MAX_TIMER_MS } from '../machinery/time.ts';
import type { Answer, Outbound } from '../net/outbound.ts';
import { fetchFollowing, type UrlCall } from '../net/redirects.ts';

const MAX_RETRIES_ON_REQUEST = 10;
const BACKOFF = { attempts: 5, factor: 1.5, jitter: 0.2 };

/** A date does not count. */
export function retryAfterSeconds({ headers }: Answer): number | undefined {
  const value = headers['retry-after'] ?? '';
  return /^[+-]?\d+$/.test(value) ? Number(value) : undefined;
}

/** Any webhook is called again if it answers 429 or 5xx and says when. The call's signal bounds it all. */
export async function callWebhook(outbound: Outbound, call: UrlCall): Promise<Answer> {
  for (let retries = 0; ; retries++) {
    const answer = await fetchFollowing(outbound, call);
    const seconds = answer.status === 429 || answer.status >= 500 ? retryAfterSeconds(answer) : undefined;
    if (seconds === undefined || retries === MAX_RETRIES_ON_REQUEST) return answer;
    const pauseMs = Math.min(Math.max(seconds, 0) * 1000, MAX_TIMER_MS);
    await sleep(pauseMs, undefined, { signal: call.signal, ref: false });
  }
}

export interface Backoff {
  readonly firstPauseMs: number;
  /** Ends a pause, and the attempts. */
  readonly signal: AbortSignal;
  mayPass(failure: unknown): boolean;
}

/** For the webhooks of authentication, authorization and audit. Rejects with the last failure. */
export async function withBackoff<T>(
  attempt: () => Promise<T>,
  { firstPauseMs, signal, mayPass }: Backoff,
): Promise<T> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt();
    } catch (failure) {
      if (attempts === BACKOFF.attempts || signal.aborted || !mayPass(failure)) throw failure;
      const pauseMs = firstPauseMs * BACKOFF.factor ** (attempts - 1) * (1 + Math.random() * BACKOFF.jitter);
      await sleep(pauseMs, undefined, { signal, ref: false }).catch(() => {});
    }
  }
}
