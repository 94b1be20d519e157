import { DEFAULT_TIMEOUT_MS } from '../registry/own-context.ts';
import type { Resource } from '../registry/resource.ts';
import type { Store } from '../storage/store.ts';
import type { ApiRequest } from './api-request.ts';

/**
 * With other servers on the same etcd, memory may lag behind what a client has already been told. A request that
 * depends on stored objects waits that out first. So each of its answers from memory (an object, a no-op, a Conflict,
 * a missing namespace or definition) was true at some moment after it arrived. `resource` is absent if none is served.
 */
export function catchUp(
  store: Store,
  request: ApiRequest,
  resource: Resource | undefined,
): Promise<unknown> | undefined {
  if (!store.isShared || resource?.definition.action || resource?.definition.compute) return undefined;
  const { query, exchange, startedAt } = request;
  const isRead = exchange.method === 'GET';
  if (isRead && (query.get('resourceVersion') || query.get('continue'))) return undefined;
  const deadline = request.isLongRunning ? startedAt + DEFAULT_TIMEOUT_MS : request.deadline;
  const own = resource?.repository.collection.store ?? store;
  return isRead || own === store
    ? own.catchUp(deadline)
    : Promise.all([own.catchUp(deadline), store.catchUp(deadline)]);
}
