// Empties a namespace that is being deleted, says what is left, and lets it go.

import type { Namespace, NamespaceCondition } from '#catalog/types/core.v1.ts';
import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { hasReason, messageOf } from '../../machinery/errors/status-error.ts';
import { now } from '../../machinery/time.ts';
import { metadataOf } from '../../registry/entry-metadata.ts';
import { splitKey } from '../../registry/repository.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import { paceOf } from '../../turns/pace.ts';
import type { Inventory } from './inventory.ts';
import { idOf } from './owner-graph.ts';
import type { HousekeepingParts } from './parts.ts';
import { type Place, Tally } from './tally.ts';

const FINALIZER = 'kubernetes';
const DELETES_AT_ONCE = 128;

const pace = paceOf('housekeeping');

/** A type, and its reason and message for when all is well, and then for when it is not. */
const CONDITIONS = {
  failures: [
    'NamespaceDeletionContentFailure',
    'ContentDeleted',
    'All content successfully deleted, may be waiting on finalization',
    'ContentDeletionFailed',
    'Failed to delete all resource types',
  ],
  resources: [
    'NamespaceContentRemaining',
    'ContentRemoved',
    'All content successfully removed',
    'SomeResourcesRemain',
    'Some resources are remaining',
  ],
  finalizers: [
    'NamespaceFinalizersRemaining',
    'ContentHasNoFinalizers',
    'All content-preserving finalizers finished',
    'SomeFinalizersRemain',
    'Some content in the namespace has finalizers remaining',
  ],
} as const;

type Problems = Record<keyof typeof CONDITIONS, string[]>;

function conditionsFor(problems: Problems, earlier: readonly NamespaceCondition[] = []): NamespaceCondition[] {
  return (['failures', 'resources', 'finalizers'] as const).map((about) => {
    const [type, goodReason, goodMessage, badReason, badMessage] = CONDITIONS[about];
    const found = problems[about].toSorted().join(', ');
    const [status, reason, message] = found
      ? ['True', badReason, `${badMessage}: ${found}`]
      : ['False', goodReason, goodMessage];
    const same = earlier.find((each) => each.type === type && each.status === status);
    return { type, status, reason, message, lastTransitionTime: same?.lastTransitionTime ?? now() };
  });
}

function bump(counts: Map<string, number>, name: string, by: number): void {
  const count = (counts.get(name) ?? 0) + by;
  if (count > 0) counts.set(name, count);
  else counts.delete(name);
}

/** What is left in a namespace, of some of its resources. */
class RemainingContent {
  readonly tally: Tally<Pick<ObjectMeta, 'uid' | 'finalizers'>>;
  /** Those that have yet to be deleted. */
  readonly undeleted = new Map<string, Place>();
  private readonly byCollection = new Map<string, number>();
  private readonly byFinalizer = new Map<string, number>();

  constructor(private readonly inventory: Inventory) {
    this.tally = new Tally(inventory, {
      note(_, entry) {
        const { uid, finalizers } = metadataOf(entry);
        return { uid, finalizers };
      },
      count: (place, before, after) => {
        bump(this.byCollection, place.collection, Number(Boolean(after)) - Number(Boolean(before)));
        for (const finalizer of before?.finalizers ?? []) bump(this.byFinalizer, finalizer, -1);
        for (const finalizer of after?.finalizers ?? []) bump(this.byFinalizer, finalizer, 1);
        if (!after) this.undeleted.delete(idOf(place));
        else if (after.uid !== before?.uid) this.undeleted.set(idOf(place), place);
      },
    });
  }

  get isEmpty(): boolean {
    return this.byCollection.size === 0;
  }

  problems(): Omit<Problems, 'failures'> {
    return {
      resources: [...this.byCollection].map(([collection, count]) => {
        const info = this.inventory.resources.get(collection)?.info;
        return `${info ? `${info.name}.${info.group}` : collection} has ${count} resource instances`;
      }),
      finalizers: [...this.byFinalizer].map(([name, count]) => `${name} in ${count} resource instances`),
    };
  }
}

export function finishNamespaceDeletions({ env, inventory, context }: HousekeepingParts): void {
  const { client, views, features } = env;
  const namespaces = views.of<Namespace>('v1', 'namespaces');
  // Pods go before the policies that restrict them.
  const goesFirst = (collection: string): boolean => collection === 'pods' && features.has('OrderedNamespaceDeletion');
  const deleted = new Map<string, { first: RemainingContent; rest: RemainingContent }>();

  /** Resolves to the first failure of each resource. */
  async function deleteAll({ tally, undeleted }: RemainingContent): Promise<string[]> {
    await tally.catchUp();
    const failures = new Map<string, string>();
    const objects = [...undeleted];
    for (let first = 0; first < objects.length; first += DELETES_AT_ONCE) {
      const deletes = objects.slice(first, first + DELETES_AT_ONCE).map(async ([id, { collection, key }]) => {
        const info = inventory.resources.get(collection)?.info;
        const { name, namespace } = splitKey(key);
        try {
          if (info)
            await client.delete(info.apiVersion, info.name, name, namespace, { propagationPolicy: 'Background' });
          undeleted.delete(id);
        } catch (error) {
          if (!hasReason(error, 'NotFound')) failures.set(collection, messageOf(error));
        }
      });
      await Promise.all(deletes);
      await pace.pause();
    }
    await tally.catchUp();
    return [...failures.values()];
  }

  const queue = new WorkQueue('delete a namespace', context, async (name) => {
    const { first, rest } = deleted.get(name) ?? {};
    if (!first || !rest) return;
    const failures = await deleteAll(first);
    if (first.isEmpty) failures.push(...(await deleteAll(rest)));

    for (const { tally } of first.isEmpty ? [first, rest] : []) tally.catchUpNow();
    const remaining = (first.isEmpty ? rest : first).problems();
    if (remaining.resources.length === 0)
      return client.edit<Namespace>('v1', 'namespaces', { name, subresource: 'finalize' }, ({ metadata, spec }) => {
        if (metadata.deletionTimestamp) spec.finalizers = spec.finalizers?.filter((each) => each !== FINALIZER);
      });
    await client.edit<Namespace>('v1', 'namespaces', { name, subresource: 'status' }, ({ status }) => {
      status.conditions = conditionsFor({ ...remaining, failures }, status.conditions);
    });
    if (failures[0]) throw new Error(failures[0]);
  });

  namespaces.follow((current, previous) => {
    const name = (current ?? previous)?.metadata.name ?? '';
    if (!current?.metadata.deletionTimestamp || !current.spec.finalizers?.includes(FINALIZER)) deleted.delete(name);
    else if (!deleted.has(name)) {
      const [first, rest] = [new RemainingContent(inventory), new RemainingContent(inventory)];
      for (const [collection, resource] of inventory.resources)
        if (resource.info.namespaced) (goesFirst(collection) ? first : rest).tally.markAll([resource], name);
      deleted.set(name, { first, rest });
      queue.add(name);
    }
  });
  inventory.onChange((change) => {
    const { namespace } = splitKey(change.key);
    const remaining = deleted.get(namespace);
    if (!remaining) return;
    (goesFirst(change.collection) ? remaining.first : remaining.rest).tally.mark(change);
    queue.add(namespace);
  });
}
