import type { Pod } from '#catalog/types/core.v1.ts';
import { on, type Plugin, refusal } from '../plugin.ts';

const HOSTNAME = 'kubernetes.io/hostname';

/** One pod must not keep others out of a whole zone. */
export const limitAntiAffinityTopology: Plugin = {
  name: 'LimitPodHardAntiAffinityTopology',
  steps: () => ({
    validate: [
      on<Pod>(['CREATE', 'UPDATE'], ['pods'], (request) => {
        const terms = request.object.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
        const wide = terms?.find(({ topologyKey }) => topologyKey !== HOSTNAME);
        if (wide)
          throw refusal(
            request,
            `affinity.PodAntiAffinity.RequiredDuringScheduling has TopologyKey ${wide.topologyKey} but only key ${HOSTNAME} is allowed`,
          );
      }),
    ],
  }),
};
