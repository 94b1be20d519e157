import { on, type Plugin, type Step } from '../plugin.ts';

const protect = (resource: string, finalizer: string): Step =>
  on(['CREATE'], [resource], ({ object: { metadata } }) => {
    if (!metadata.finalizers?.includes(finalizer)) metadata.finalizers = [...(metadata.finalizers ?? []), finalizer];
  });

/** Controllers take these finalizers away once nothing uses the object. */
export const storageObjectInUseProtection: Plugin = {
  name: 'StorageObjectInUseProtection',
  steps: () => ({
    mutate: [
      protect('persistentvolumes', 'kubernetes.io/pv-protection'),
      protect('persistentvolumeclaims', 'kubernetes.io/pvc-protection'),
      protect('volumeattributesclasses.storage.k8s.io', 'kubernetes.io/vac-protection'),
    ],
  }),
};
