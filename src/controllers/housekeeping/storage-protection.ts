// Takes away the finalizers that admission puts on storage objects, once a deleted one is no longer in use.
import type { PersistentVolume, PersistentVolumeClaim, Pod } from '#catalog/types/core.v1.ts';
import type { Views } from '../../contracts/views.ts';
import { volumeClaimsOf } from '../../kinds/pod-references.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { metadataOf } from '../../registry/entry-metadata.ts';
import { splitKey } from '../../registry/repository.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import type { Household } from './index.ts';

interface Protection {
  readonly collection: string;
  readonly finalizer: string;
  /** The collections whose changes can end its use. */
  readonly users: readonly string[];
  isUsed(object: KubeObject, views: Views): boolean;
}

const PROTECTIONS: readonly Protection[] = [
  {
    collection: 'persistentvolumeclaims',
    finalizer: 'kubernetes.io/pvc-protection',
    users: ['pods'],
    isUsed: ({ metadata: { name = '', namespace } }, views) =>
      views
        .of<Pod>('v1', 'pods')
        .list(namespace)
        .some((pod) => pod.spec.nodeName && volumeClaimsOf(pod).has(name)),
  },
  {
    collection: 'persistentvolumes',
    finalizer: 'kubernetes.io/pv-protection',
    users: ['persistentvolumeclaims'],
    // Nothing here moves a volume from Bound to Released, so its claim is asked.
    isUsed(volume, views) {
      const { spec, status } = volume as PersistentVolume;
      return (
        status.phase === 'Bound' &&
        views.of('v1', 'persistentvolumeclaims').has(spec.claimRef?.name ?? '', spec.claimRef?.namespace)
      );
    },
  },
  {
    collection: 'volumeattributesclasses',
    finalizer: 'kubernetes.io/vac-protection',
    users: ['persistentvolumes', 'persistentvolumeclaims'],
    isUsed({ metadata: { name } }, views) {
      const ofVolumes = views
        .of<PersistentVolume>('v1', 'persistentvolumes')
        .list()
        .map(({ spec }) => spec.volumeAttributesClassName);
      const ofClaims = views
        .of<PersistentVolumeClaim>('v1', 'persistentvolumeclaims')
        .list()
        .flatMap(({ spec, status }) => [
          spec.volumeAttributesClassName,
          status.currentVolumeAttributesClassName,
          status.modifyVolumeStatus?.targetVolumeAttributesClassName,
        ]);
      return [...ofVolumes, ...ofClaims].includes(name);
    },
  },
];

export function releaseUnusedStorage({ env, inventory, context }: Household): void {
  for (const { collection: own, finalizer, users, isUsed } of PROTECTIONS) {
    const held = new Set<string>();
    const queue = new WorkQueue(`remove ${finalizer}`, context, async (key) => {
      const { info, repository } = inventory.resources.get(own) ?? {};
      const { name, namespace } = splitKey(key);
      const object = repository?.get(name, namespace);
      if (!info || !object || isUsed(object, env.views)) return;
      await env.client.edit(info.apiVersion, info.name, { name, namespace }, ({ metadata }) => {
        if (metadata.deletionTimestamp) metadata.finalizers = metadata.finalizers?.filter((each) => each !== finalizer);
      });
    });
    inventory.onChange(({ collection, key, current }) => {
      if (users.includes(collection)) for (const each of held) queue.add(each);
      if (collection !== own) return;
      const metadata = current && metadataOf(current);
      if (!metadata?.deletionTimestamp || !metadata.finalizers?.includes(finalizer)) return void held.delete(key);
      held.add(key);
      queue.add(key);
    });
  }
}
