import type { Pod } from '#catalog/types/core.v1.ts';
import { on, type Plugin } from '../plugin.ts';

function tolerate({ spec }: Pod, taint: string, tolerationSeconds: number): void {
  spec.tolerations ??= [];
  if (spec.tolerations.some(({ key = taint, effect = 'NoExecute' }) => key === taint && effect === 'NoExecute')) return;
  spec.tolerations.push({ key: taint, operator: 'Exists', effect: 'NoExecute', tolerationSeconds });
}

/** A pod stays a while on a node that is not ready or not reachable, unless it says otherwise. */
export const defaultTolerationSeconds: Plugin = {
  name: 'DefaultTolerationSeconds',
  steps: ({ settings }) => ({
    mutate: [
      on<Pod>(['CREATE', 'UPDATE'], ['pods'], ({ object }) => {
        tolerate(object, 'node.kubernetes.io/not-ready', settings.notReadyTolerationSeconds);
        tolerate(object, 'node.kubernetes.io/unreachable', settings.unreachableTolerationSeconds);
      }),
    ],
  }),
};
