// Empties a namespace that is being deleted, says what is left, and lets it go.
import type { Namespace, NamespaceCondition } from '#catalog/types/core.v1.ts';
import { hasReason, messageOf } from '../../machinery/errors/status-error.ts';
import { now } from '../../machinery/time.ts';
import { metadataOf } from '../../registry/entry-metadata.ts';
import { splitKey } from '../../registry/repository.ts';
import type { Resource } from '../../registry/resource.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import type { Household } from './index.ts';
import { entriesIn } from './inventory.ts';

const FINALIZER = 'kubernetes';
const DELETES_AT_ONCE = 128;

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

type Obstacles = Record<keyof typeof CONDITIONS, string[]>;

function conditionsFor(obstacles: Obstacles, earlier: readonly NamespaceCondition[] = []): NamespaceCondition[] {
  return (['failures', 'resources', 'finalizers'] as const).map((about) => {
    const [type, goodReason, goodMessage, badReason, badMessage] = CONDITIONS[about];
    const found = obstacles[about].toSorted().join(', ');
    const [status, reason, message] = found
      ? ['True', badReason, `${badMessage}: ${found}`]
      : ['False', goodReason, goodMessage];
    const same = earlier.find((each) => each.type === type && each.status === status);
    return { type, status, reason, message, lastTransitionTime: same?.lastTransitionTime ?? now() };
  });
}

function remainsIn(namespace: string, resources: readonly Resource[]): Omit<Obstacles, 'failures'> {
  const holders = new Map<string, number>();
  const counts = resources.flatMap((resource) => {
    const entries = entriesIn(resource, namespace);
    for (const finalizer of entries.flatMap((entry) => metadataOf(entry).finalizers ?? []))
      holders.set(finalizer, (holders.get(finalizer) ?? 0) + 1);
    return entries.length > 0
      ? `${resource.info.name}.${resource.info.group} has ${entries.length} resource instances`
      : [];
  });
  return {
    resources: counts,
    finalizers: [...holders].map(([name, count]) => `${name} in ${count} resource instances`),
  };
}

export function finishNamespaceDeletions({ env, inventory, context }: Household): void {
  const { client, views, features } = env;
  const namespaces = views.of<Namespace>('v1', 'namespaces');
  const deleted = new Set<string>();

  /** Resolves to the first failure of each resource. */
  async function deleteAll(namespace: string, resources: readonly Resource[]): Promise<string[]> {
    const failures = new Map<Resource, string>();
    const objects = resources.flatMap((resource) =>
      entriesIn(resource, namespace).map((entry) => ({ resource, entry })),
    );
    for (let first = 0; first < objects.length; first += DELETES_AT_ONCE) {
      const deletes = objects.slice(first, first + DELETES_AT_ONCE).map(async ({ resource, entry }) => {
        const { apiVersion, name } = resource.info;
        await client
          .delete(apiVersion, name, splitKey(entry.key).name, namespace, { propagationPolicy: 'Background' })
          .catch((error: unknown) => {
            if (!hasReason(error, 'NotFound')) failures.set(resource, messageOf(error));
          });
      });
      await Promise.all(deletes);
    }
    return [...failures.values()];
  }

  const queue = new WorkQueue('delete a namespace', context, async (name) => {
    if (!deleted.has(name)) return;
    const all = [...inventory.resources.values()].filter(({ info }) => info.namespaced);
    // Pods go before the policies that restrict them.
    const pods = all.filter(
      ({ info }) => features.has('OrderedNamespaceDeletion') && info.name === 'pods' && !info.group,
    );
    const failures = await deleteAll(name, pods);
    const hasPods = pods.some((resource) => entriesIn(resource, name).length > 0);
    if (!hasPods) failures.push(...(await deleteAll(name, all)));

    const remains = remainsIn(name, hasPods ? pods : all);
    if (remains.resources.length === 0)
      return client.edit<Namespace>('v1', 'namespaces', { name, subresource: 'finalize' }, ({ metadata, spec }) => {
        if (metadata.deletionTimestamp) spec.finalizers = spec.finalizers?.filter((each) => each !== FINALIZER);
      });
    await client.edit<Namespace>('v1', 'namespaces', { name, subresource: 'status' }, ({ status }) => {
      status.conditions = conditionsFor({ ...remains, failures }, status.conditions);
    });
    if (failures[0]) throw new Error(failures[0]);
  });

  namespaces.follow((current, previous) => {
    const name = (current ?? previous)?.metadata.name ?? '';
    if (!current?.metadata.deletionTimestamp || !current.spec.finalizers?.includes(FINALIZER)) deleted.delete(name);
    else if (deleted.size < deleted.add(name).size) queue.add(name);
  });
  inventory.onChange(({ key }) => {
    const { namespace } = splitKey(key);
    if (deleted.has(namespace)) queue.add(namespace);
  });
}
