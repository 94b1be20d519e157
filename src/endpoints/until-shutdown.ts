import type { Api } from './api.ts';
import type { ApiRequest } from './api-request.ts';

/** Runs a call to another server that may last for ever. If this server stops, the request is cancelled. */
export async function untilShutdown({ watches }: Api, request: ApiRequest, work: () => Promise<void>): Promise<void> {
  const { exchange, isLongRunning } = request;
  const end = (): void => {
    request.cancel();
    if (exchange.isAnswered) exchange.abort();
  };
  if (isLongRunning || exchange.upgrade) watches.add(end);
  try {
    await work();
  } finally {
    watches.delete(end);
  }
}
