import { setTimeout as sleep } from 'node:timers/promises';
import type { Outbound } from '../http/outbound.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { type Endpoint, postTo } from '../webhooks/review-client.ts';
import type { Backend } from './queue.ts';

const TIMEOUT_MS = 30_000;
const ATTEMPTS = 5;

/** Posts each batch as an EventList. Once `stopping`, it tries only once. */
export function auditWebhook(
  outbound: Outbound,
  endpoint: Endpoint,
  firstPauseMs: number,
  stopping: AbortSignal,
): Backend {
  async function post(body: string): Promise<number> {
    return (await postTo(outbound, endpoint, { body, signal: AbortSignal.timeout(TIMEOUT_MS) })).status;
  }
  return {
    async write(events) {
      const body = `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[${events.join(',')}]}`;
      for (let attempt = 1; ; attempt++) {
        const outcome = await post(body).catch(messageOf);
        const isAnswered = typeof outcome === 'number';
        if (isAnswered && outcome < 300) return;
        const mayMend = !isAnswered || outcome === 429 || outcome >= 500;
        if (!mayMend || attempt === ATTEMPTS || stopping.aborted)
          throw new Error(
            `calling ${endpoint.url.origin}: ${isAnswered ? `the answer has the status ${outcome}` : outcome}`,
          );
        await sleep(firstPauseMs * 1.5 ** (attempt - 1), undefined, { signal: stopping }).catch(() => {});
      }
    },
  };
}
