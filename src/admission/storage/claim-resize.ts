import type { PersistentVolumeClaim } from '#catalog/types/core.v1.ts';
import type { StorageClass } from '#catalog/types/storage.v1.ts';
import { compareQuantities } from '../../kind-helpers/pod-resources.ts';
import { storageClassOf } from '../../kind-helpers/storage-class.ts';
import { on, type Plugin, refusal } from '../plugin.ts';

const sizeOf = ({ spec }: PersistentVolumeClaim): string => spec.resources.requests?.storage ?? '0';

/** A claim grows only if it is bound, and its class allows that. */
export const persistentVolumeClaimResize: Plugin = {
  name: 'PersistentVolumeClaimResize',
  steps: ({ views }) => ({
    validate: [
      on<PersistentVolumeClaim>(['UPDATE'], ['persistentvolumeclaims'], (request) => {
        const { object: claim, old } = request;
        if (!old || compareQuantities(sizeOf(claim), sizeOf(old)) <= 0) return;
        if (old.status.phase !== 'Bound') throw refusal(request, 'Only bound persistent volume claims can be expanded');
        const name = storageClassOf(claim);
        const classes = views.of<StorageClass>('storage.k8s.io/v1', 'storageclasses');
        if (name && name === storageClassOf(old) && classes.get(name)?.allowVolumeExpansion) return;
        throw refusal(
          request,
          'only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize',
        );
      }),
    ],
  }),
};
