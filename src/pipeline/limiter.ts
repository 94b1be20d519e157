import type { Environment } from '../contracts/environment.ts';
import { LENDING_INTERVAL_MS } from '../flowcontrol/lending.ts';
import type { FlowRequest } from '../flowcontrol/limiter.ts';
import { MaxInFlight } from '../flowcontrol/max-in-flight.ts';
import { PriorityAndFairness } from '../flowcontrol/priority-and-fairness.ts';
import { joinApiVersion } from '../machinery/object.ts';
import { metricSources } from '../observability/metrics.ts';
import { rangeOf } from '../registry/repository.ts';
import type { ResourceTable } from '../registry/resource-table.ts';

export function buildLimiter(
  {
    priorityAndFairness,
    maxReading,
    maxMutating,
  }: { priorityAndFairness: boolean; maxReading: number; maxMutating: number },
  env: Environment,
  resources: ResourceTable,
  stopping: AbortSignal,
): PriorityAndFairness | MaxInFlight {
  if (!priorityAndFairness || !env.features.has('APIPriorityAndFairness'))
    return new MaxInFlight(maxReading, maxMutating);
  const limiter = new PriorityAndFairness(env, maxReading + maxMutating, (request) => sizeOfList(resources, request));
  env.once(metricSources).add(limiter);
  const lending = setInterval(() => limiter.lendSeats(), LENDING_INTERVAL_MS).unref();
  stopping.addEventListener('abort', () => clearInterval(lending));
  return limiter;
}

function sizeOfList(resources: ResourceTable, { access, query }: FlowRequest): number {
  const { group, version, resource, namespace, name, labelSelector, fieldSelector } = access;
  const collection = resources.find(joinApiVersion(group, version), resource)?.repository.collection;
  if (!collection || (name && namespace)) return 1;
  const size = namespace ? collection.count(rangeOf(namespace), collection.store.revision) : collection.size;
  // A selector may have to look at everything to fill a page, and a list at version 0 is not paged.
  const isPaged = !labelSelector?.length && !fieldSelector?.length && query.get('resourceVersion') !== '0';
  const limit = Number(query.get('limit'));
  return isPaged && limit > 0 ? Math.min(limit, size) : size;
}
