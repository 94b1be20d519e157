import type { Node } from '#catalog/types/core.v1.ts';
import { on, type Plugin } from '../plugin.ts';

const NOT_READY = 'node.kubernetes.io/not-ready';

/** Keeps pods off a new node until the node controller has seen it ready, and removes the taint. */
export const taintNodesByCondition: Plugin = {
  name: 'TaintNodesByCondition',
  steps: () => ({
    mutate: [
      on<Node>(['CREATE'], ['nodes'], ({ object: { spec } }) => {
        if (spec.taints?.some(({ key, effect }) => key === NOT_READY && effect === 'NoSchedule')) return;
        spec.taints = [...(spec.taints ?? []), { key: NOT_READY, effect: 'NoSchedule' }];
      }),
    ],
  }),
};
