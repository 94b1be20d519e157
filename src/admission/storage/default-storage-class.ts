import type { PersistentVolumeClaim } from '#catalog/types/core.v1.ts';
import { isDefaultStorageClass, storageClassOf } from '../../kind-helpers/storage-class.ts';
import { defaultClassName } from '../default-class.ts';
import { on, type Plugin } from '../plugin.ts';

export const defaultStorageClass: Plugin = {
  name: 'DefaultStorageClass',
  steps: ({ views }) => ({
    mutate: [
      on<PersistentVolumeClaim>(['CREATE'], ['persistentvolumeclaims'], ({ object: claim }) => {
        if (storageClassOf(claim) !== undefined) return;
        const classes = views.of('storage.k8s.io/v1', 'storageclasses');
        claim.spec.storageClassName = defaultClassName(classes, isDefaultStorageClass);
      }),
    ],
  }),
};
