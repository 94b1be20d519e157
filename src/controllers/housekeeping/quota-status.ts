import type { ResourceQuota } from '#catalog/types/core.v1.ts';
import { covers } from '../../admission/quota/ledger.ts';
import { meterFor } from '../../admission/quota/meters.ts';
import { qualifiedName } from '../../machinery/errors/status-error.ts';
import { Quantity } from '../../machinery/quantity.ts';
import { splitKey } from '../../registry/repository.ts';
import type { Resource } from '../../registry/resource.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import type { Household } from './index.ts';
import { entriesIn } from './inventory.ts';

/** A name that no resource counts is left out. */
function usageUnder(quota: ResourceQuota, resources: Iterable<Resource>): Record<string, string> {
  const used = new Map<string, Quantity>();
  for (const { info, repository } of resources) {
    const meter = info.namespaced ? meterFor(qualifiedName(info)) : undefined;
    const names = Object.keys(quota.spec.hard ?? {}).filter((name) => meter?.counts(name));
    if (!meter || names.length === 0) continue;
    const usages = repository
      .list(quota.metadata.namespace)
      .filter((object) => covers(quota, object, meter))
      .map((object) => meter.usage(object));
    for (const name of names)
      used.set(
        name,
        usages.reduce((sum, usage) => sum.plus(usage.get(name) ?? Quantity.zero), used.get(name) ?? Quantity.zero),
      );
  }
  return Object.fromEntries([...used].map(([name, amount]) => [name, String(amount)]));
}

/** Admission only ever adds to a quota's usage. This counts it anew whenever its namespace changes. */
export function keepQuotaStatus({ env, inventory, context }: Household): void {
  const queue = new WorkQueue('count the usage of a quota', context, (key) =>
    env.client.edit<ResourceQuota>('v1', 'resourcequotas', { ...splitKey(key), subresource: 'status' }, (quota) => {
      quota.status = { hard: quota.spec.hard, used: usageUnder(quota, inventory.resources.values()) };
    }),
  );
  function recount(namespace: string): void {
    const quotas = inventory.resources.get('resourcequotas');
    if (quotas?.repository.collection.size) for (const { key } of entriesIn(quotas, namespace)) queue.add(key);
  }
  inventory.onChange(({ collection, key }) => {
    const { namespace } = splitKey(key);
    if (namespace && collection !== 'events') recount(namespace);
  });
  inventory.onNewKinds(() => recount(''));
}
