import type { Api } from './api.ts';
import type { ApiRequest } from './api-request.ts';

/**
 * Runs a call to another server for a request. `signal` is aborted when the client leaves; and at the request's
 * deadline or, for work that may last for ever, when the server stops.
 */
export async function onBehalfOf(
  { watches }: Api,
  { exchange, deadline, isLongRunning }: ApiRequest,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const cancel = new AbortController();
  const end = (): void => {
    cancel.abort();
    if (exchange.isAnswered) exchange.abort();
  };
  exchange.onClose(() => cancel.abort());
  const expire = (): void => {
    if (exchange.status !== 101) end();
  };
  const timer = isLongRunning ? undefined : setTimeout(expire, deadline - Date.now());
  if (isLongRunning || exchange.upgrade) watches.add(end);
  try {
    await work(cancel.signal);
  } finally {
    clearTimeout(timer);
    watches.delete(end);
  }
}
