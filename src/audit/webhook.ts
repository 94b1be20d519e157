import { messageOf } from '../machinery/errors/status-error.ts';
import type { Outbound } from '../net/outbound.ts';
import { withBackoff } from '../webhooks/retries.ts';
import { type Endpoint, postTo, requireSuccess } from '../webhooks/review-client.ts';
import type { Backend } from './queue.ts';

const TIMEOUT_MS = 30_000;

/** Posts each batch as an EventList. Once `stopping`, it tries only once. */
export function auditWebhook(
  outbound: Outbound,
  endpoint: Endpoint,
  firstPauseMs: number,
  stopping: AbortSignal,
): Backend {
  async function post(body: string): Promise<void> {
    requireSuccess(await postTo(outbound, endpoint, { body, signal: AbortSignal.timeout(TIMEOUT_MS) }));
  }
  return {
    async write(events) {
      const body = `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[${events.join(',')}]}`;
      await withBackoff(() => post(body), { firstPauseMs, signal: stopping, mayPass: () => true }).catch((error) => {
        throw new Error(`calling ${endpoint.url.origin}: ${messageOf(error)}`);
      });
    },
  };
}
