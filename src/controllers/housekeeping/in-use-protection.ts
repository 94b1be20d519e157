// Takes away the finalizers that admission puts on storage objects and PodGroups, once a deleted one is no longer in use.

import type { PersistentVolume, PersistentVolumeClaim, Pod } from '#catalog/types/core.v1.ts';
import { volumeClaimsOf } from '../../kind-helpers/pod-references.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { metadataOf } from '../../registry/entry-metadata.ts';
import { keyOf, splitKey } from '../../registry/repository.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import { entriesIn, type Inventory } from './inventory.ts';
import { idOf } from './owner-graph.ts';
import type { HousekeepingParts } from './parts.ts';
import type { Place } from './tally.ts';

interface Protection {
  readonly collection: string;
  readonly finalizer: string;
  /** One object that uses it, if any does. Only a change to that one can end its use. */
  userOf(object: KubeObject, inventory: Inventory): Place | undefined;
}

/** `words` are what the JSON of a user has one of. Looking for them is far quicker than decoding. */
function findUser<T extends KubeObject>(
  inventory: Inventory,
  collection: string,
  namespace: string | undefined,
  words: readonly string[],
  isUser: (object: T) => unknown,
): Place | undefined {
  const resource = inventory.resources.get(collection);
  if (!resource) return undefined;
  // The last, since objects are deleted in order, and each that goes has the search repeated.
  const found = entriesIn(resource, namespace).findLast(
    (entry) =>
      words.some((word) => entry.bytes.includes(`"${word}"`)) && isUser(resource.repository.decode(entry) as T),
  );
  return found && { collection, key: found.key };
}

const PROTECTIONS: readonly Protection[] = [
  {
    collection: 'persistentvolumeclaims',
    finalizer: 'kubernetes.io/pvc-protection',
    userOf: ({ metadata: { name = '', namespace } }, inventory) =>
      findUser<Pod>(
        inventory,
        'pods',
        namespace,
        [name, 'ephemeral'],
        (pod) => pod.spec.nodeName && volumeClaimsOf(pod).has(name),
      ),
  },
  {
    collection: 'persistentvolumes',
    finalizer: 'kubernetes.io/pv-protection',
    // Nothing here moves a volume from Bound to Released, so its claim is asked.
    userOf(volume, inventory) {
      const { spec, status } = volume as PersistentVolume;
      const claim = {
        collection: 'persistentvolumeclaims',
        key: keyOf(spec.claimRef?.name ?? '', spec.claimRef?.namespace),
      };
      const exists = inventory.resources.get(claim.collection)?.repository.collection.get(claim.key);
      return status.phase === 'Bound' && exists ? claim : undefined;
    },
  },
  {
    collection: 'volumeattributesclasses',
    finalizer: 'kubernetes.io/vac-protection',
    userOf: ({ metadata: { name = '' } }, inventory) =>
      findUser<PersistentVolume>(
        inventory,
        'persistentvolumes',
        '',
        [name],
        ({ spec }) => spec.volumeAttributesClassName === name,
      ) ??
      findUser<PersistentVolumeClaim>(inventory, 'persistentvolumeclaims', '', [name], ({ spec, status }) =>
        [
          spec.volumeAttributesClassName,
          status.currentVolumeAttributesClassName,
          status.modifyVolumeStatus?.targetVolumeAttributesClassName,
        ].includes(name),
      ),
  },
  {
    collection: 'podgroups',
    finalizer: 'scheduling.k8s.io/podgroup-protection',
    userOf: ({ metadata: { name = '', namespace } }, inventory) =>
      findUser<Pod>(
        inventory,
        'pods',
        namespace,
        [name],
        ({ spec, status: { phase } }) =>
          spec.schedulingGroup?.podGroupName === name && phase !== 'Succeeded' && phase !== 'Failed',
      ),
  },
];

export function releaseUnusedObjects({ env, inventory, context }: HousekeepingParts): void {
  for (const { collection: own, finalizer, userOf } of PROTECTIONS) {
    /** By a user's id, the keys of the deleted objects that wait for it to change. */
    const waiting = new Map<string, Set<string>>();
    const queue = new WorkQueue(`remove ${finalizer}`, context, async (key) => {
      const { info, repository } = inventory.resources.get(own) ?? {};
      const { name, namespace } = splitKey(key);
      const object = repository?.get(name, namespace);
      if (!info || !object?.metadata.deletionTimestamp) return;
      const user = userOf(object, inventory);
      if (user) return void waiting.set(idOf(user), (waiting.get(idOf(user)) ?? new Set()).add(key));
      await env.client.edit(info.apiVersion, info.name, { name, namespace }, ({ metadata }) => {
        if (metadata.deletionTimestamp) metadata.finalizers = metadata.finalizers?.filter((each) => each !== finalizer);
      });
    });
    inventory.onChange((change) => {
      const { collection, key, current } = change;
      if (waiting.size > 0) {
        for (const each of waiting.get(idOf(change)) ?? []) queue.add(each);
        waiting.delete(idOf(change));
      }
      const metadata = collection === own && current ? metadataOf(current) : undefined;
      if (metadata?.deletionTimestamp && metadata.finalizers?.includes(finalizer)) queue.add(key);
    });
  }
}
