import type { Pod, Toleration } from '#catalog/types/core.v1.ts';
import { containersOf } from '../../kind-helpers/pod-containers.ts';
import { isExtendedResource } from '../../kind-helpers/pod-resource-names.ts';
import { on, type Plugin } from '../plugin.ts';

const toleratesAnyValue = ({ operator, effect, value }: Toleration): boolean =>
  operator === 'Exists' && effect === 'NoSchedule' && !value;

/** Nodes with special hardware can be tainted with its name, and the pods that ask for it still go there. */
export const extendedResourceToleration: Plugin = {
  name: 'ExtendedResourceToleration',
  steps: () => ({
    mutate: [
      on<Pod>(['CREATE', 'UPDATE'], ['pods'], ({ object: { spec } }) => {
        const wanted = new Set(
          containersOf(spec).flatMap(({ resources }) =>
            Object.keys(resources.requests ?? {}).filter(isExtendedResource),
          ),
        );
        for (const toleration of spec.tolerations ?? [])
          if (toleratesAnyValue(toleration)) wanted.delete(toleration.key ?? '');
        const added = [...wanted].sort().map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' }));
        if (added.length > 0) spec.tolerations = [...(spec.tolerations ?? []), ...added];
      }),
    ],
  }),
};
