import type { TrafficOptions } from '../config/traffic.ts';
import { LENDING_INTERVAL_MS } from '../flowcontrol/lending.ts';
import type { Applicant } from '../flowcontrol/limiter.ts';
import { MaxInFlight } from '../flowcontrol/max-in-flight.ts';
import { PriorityAndFairness } from '../flowcontrol/priority-and-fairness.ts';
import { joinApiVersion } from '../machinery/object.ts';
import { metricSources } from '../observability/metrics.ts';
import { rangeOf } from '../registry/repository.ts';
import type { Core } from '../server/core.ts';

export function buildLimiter(
  traffic: TrafficOptions,
  core: Core,
  stopping: AbortSignal,
): PriorityAndFairness | MaxInFlight {
  const { priorityAndFairness, maxReading, maxMutating } = traffic;
  if (!priorityAndFairness) return new MaxInFlight(maxReading, maxMutating);
  const limiter = new PriorityAndFairness(core.env, maxReading + maxMutating, (request) => sizeOfList(core, request));
  core.env.once(metricSources).add(limiter);
  const lending = setInterval(() => limiter.lendSeats(), LENDING_INTERVAL_MS).unref();
  stopping.addEventListener('abort', () => clearInterval(lending));
  return limiter;
}

function sizeOfList({ resources, registry }: Core, { access, query }: Applicant): number {
  const { group, version, resource, namespace, name, labelSelector, fieldSelector } = access;
  const collection = resources.find(joinApiVersion(group, version), resource)?.repository.collection;
  if (!collection || (name && namespace)) return 1;
  const size = namespace ? collection.count(rangeOf(namespace), registry.store.revision) : collection.size;
  // A selector may have to look at everything to fill a page, and a list at version 0 is not paged.
  const isPaged = !labelSelector?.length && !fieldSelector?.length && query.get('resourceVersion') !== '0';
  const limit = Number(query.get('limit'));
  return isPaged && limit > 0 ? Math.min(limit, size) : size;
}
