import { asObject } from '../../machinery/object.ts';
import { on, type Plugin, type Step } from '../plugin.ts';

const CLASS_PROTECTOR = 'system:controller:volumeattributesclass-protection-controller';

const protect = (resource: string, finalizer: string): Step =>
  on(['CREATE'], [resource], ({ object: { metadata } }) => {
    if (!metadata.finalizers?.includes(finalizer)) metadata.finalizers = [...(metadata.finalizers ?? []), finalizer];
  });

/** Controllers take these finalizers away once nothing uses the object. */
export const storageObjectInUseProtection: Plugin = {
  name: 'StorageObjectInUseProtection',
  steps: ({ catalog }) => ({
    mutate: [
      protect('persistentvolumes', 'kubernetes.io/pv-protection'),
      protect('persistentvolumeclaims', 'kubernetes.io/pvc-protection'),
      // That controller has its role only where it runs: in later releases, with its gate open.
      ...(catalog.bootstrap('clusterroles').some((role) => asObject(role).metadata.name === CLASS_PROTECTOR)
        ? [protect('volumeattributesclasses.storage.k8s.io', 'kubernetes.io/vac-protection')]
        : []),
    ],
  }),
};
