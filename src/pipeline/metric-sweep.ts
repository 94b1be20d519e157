import type { Environment } from '../contracts/environment.ts';
import { type Labels, metricSources } from '../observability/metrics.ts';
import type { ResourceTable } from '../registry/resource-table.ts';

const INTERVAL_MS = 60_000;

/** Drops the series of resources that are no longer served, such as those of a deleted CustomResourceDefinition. */
export function sweepMetrics(env: Environment, resources: ResourceTable): void {
  const served = new Set(
    resources.groupVersions().flatMap(({ resources }) => resources.map(({ group, name }) => `${group}/${name}`)),
  );
  const isGone = ({ group, resource }: Labels): boolean =>
    Boolean(group && resource) && !served.has(`${group}/${resource}`);
  for (const source of env.once(metricSources)) source.forget?.(isGone);
}

/** For a server that is never scraped. */
export function keepSweepingMetrics(env: Environment, resources: ResourceTable, stopping: AbortSignal): void {
  const timer = setInterval(() => sweepMetrics(env, resources), INTERVAL_MS).unref();
  stopping.addEventListener('abort', () => clearInterval(timer));
}
