import type { ResourceQuota } from '#catalog/types/core.v1.ts';
import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { covers } from '../../admission/quota/charge.ts';
import type { Meter } from '../../admission/quota/meter.ts';
import { meterFor } from '../../admission/quota/meters.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { Amounts } from '../../kind-helpers/pod-resources.ts';
import { qualifiedName } from '../../machinery/errors/status-error.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { Quantity } from '../../machinery/quantity.ts';
import { MAX_TIMER_MS } from '../../machinery/time.ts';
import { keyOf, splitKey } from '../../registry/repository.ts';
import type { Resource } from '../../registry/resource.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import type { Inventory } from './inventory.ts';
import type { HousekeepingParts } from './parts.ts';
import { type Place, Tally } from './tally.ts';

/** What one quota's objects use. */
class Usage {
  readonly tally: Tally<Amounts>;
  /** By collection. */
  readonly meters = new Map<string, Meter<KubeObject>>();
  private readonly used = new Map<string, Quantity>();

  constructor(
    readonly quota: ResourceQuota,
    inventory: Inventory,
    env: Environment,
    /** Has an object counted again at a time, in milliseconds since 1970. */
    recountAt: (place: Place, time: number) => void,
  ) {
    const hard = Object.keys(quota.spec.hard ?? {});
    const counted: Resource[] = [];
    for (const [collection, resource] of inventory.resources) {
      const meter = resource.info.namespaced ? meterFor(qualifiedName(resource.info), env) : undefined;
      const names = hard.filter((name) => meter?.counts(name));
      if (!meter || names.length === 0) continue;
      for (const name of names) this.used.set(name, Quantity.zero);
      this.meters.set(collection, meter);
      counted.push(resource);
    }
    this.tally = new Tally(inventory, {
      note: ({ repository }, entry) => {
        const collection = repository.collection.name;
        const meter = this.meters.get(collection) as Meter<KubeObject>;
        // Only their number counts, and reading one could take a webhook.
        const object = repository.readsMayWait ? { metadata: {} } : repository.decode(entry);
        const { deletionTimestamp, deletionGracePeriodSeconds: grace }: ObjectMeta = object.metadata;
        // A pod stops counting when its grace period is over.
        const endsAt = Date.parse(deletionTimestamp ?? '') + Number(grace) * 1000;
        if (grace && endsAt >= Date.now()) recountAt({ collection, key: entry.key }, endsAt + 1);
        return covers(quota, object, meter) ? meter.usage(object) : undefined;
      },
      count: (_, before, after) => {
        for (const [name, sum] of this.used)
          this.used.set(name, sum.minus(before?.get(name) ?? Quantity.zero).plus(after?.get(name) ?? Quantity.zero));
      },
    });
    this.tally.markAll(counted, quota.metadata.namespace ?? '');
  }

  /** A name that no resource counts is left out. */
  totals(): Record<string, string> {
    this.tally.catchUpNow();
    return Object.fromEntries([...this.used].map(([name, amount]) => [name, String(amount)]));
  }
}

/** Admission only ever adds to a quota's usage. This keeps it true as objects change and go. */
export function keepQuotaStatus({ env, inventory, context }: HousekeepingParts): void {
  const quotas = env.views.of<ResourceQuota>('v1', 'resourcequotas');
  /** By namespace and name. */
  const usages = new Map<string, Map<string, Usage>>();

  function usageOf(quota: ResourceQuota): Usage {
    const { name = '', namespace = '' } = quota.metadata;
    const inNamespace = usages.get(namespace) ?? new Map<string, Usage>();
    const known = inNamespace.get(name);
    if (known && deepEqual(known.quota.spec, quota.spec)) return known;
    const usage = new Usage(quota, inventory, env, (place, time) =>
      setTimeout(() => mark(place), Math.min(time - Date.now(), MAX_TIMER_MS)).unref(),
    );
    usages.set(namespace, inNamespace.set(name, usage));
    return usage;
  }

  function mark(place: Place): void {
    const { namespace } = splitKey(place.key);
    for (const [name, { meters, tally }] of usages.get(namespace) ?? []) {
      if (!meters.has(place.collection)) continue;
      tally.mark(place);
      queue.add(keyOf(name, namespace));
    }
  }

  const queue = new WorkQueue('count the usage of a quota', context, async (key) => {
    const { name, namespace } = splitKey(key);
    const found = quotas.get(name, namespace);
    if (!found) {
      if (usages.get(namespace)?.delete(name) && usages.get(namespace)?.size === 0) usages.delete(namespace);
      return;
    }
    await usageOf(found).tally.catchUp();
    await env.client.edit<ResourceQuota>(
      'v1',
      'resourcequotas',
      { name, namespace, subresource: 'status' },
      (quota) => {
        quota.status = { hard: quota.spec.hard, used: usageOf(quota).totals() };
      },
    );
  });

  /** Counts afresh each quota that limits such a name. */
  function recount(names: RegExp): void {
    for (const [namespace, inNamespace] of usages) {
      for (const [name, { quota }] of inNamespace) {
        if (!Object.keys(quota.spec.hard ?? {}).some((each) => names.test(each))) continue;
        inNamespace.delete(name);
        queue.add(keyOf(name, namespace));
      }
    }
  }

  inventory.onChange((change) => {
    if (change.collection === 'resourcequotas') queue.add(change.key);
    // A class says which extended resource its claims count as.
    if (change.collection === 'deviceclasses') recount(/^requests\..*\//);
    if (change.collection !== 'events') mark(change);
  });
  // Only such a name can be about a custom resource.
  inventory.onNewKinds(() => recount(/^count\/.*\./));
}
