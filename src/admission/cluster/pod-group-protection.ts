import { on, type Plugin } from '../plugin.ts';

const FINALIZER = 'scheduling.k8s.io/podgroup-protection';

/** kube-controller-manager takes the finalizer away once no pod is in the group. */
export const podGroupProtection: Plugin = {
  name: 'PodGroupProtection',
  steps: () => ({
    mutate: [
      on(['CREATE'], ['podgroups.scheduling.k8s.io'], ({ object: { metadata } }) => {
        if (!metadata.finalizers?.includes(FINALIZER))
          metadata.finalizers = [...(metadata.finalizers ?? []), FINALIZER];
      }),
    ],
  }),
};
