import { nodeNameOf } from '../../kind-helpers/node-identity.ts';
import type { Plugin } from '../plugin.ts';

/** A kubelet writes only its own Node, its own pods, and the few objects that go with them. */
export const nodeRestriction: Plugin = {
  name: 'NodeRestriction',
  steps: (env) => ({
    mutate: [
      {
        operations: ['CREATE', 'UPDATE', 'DELETE'],
        async run(request) {
          const node = nodeNameOf(request.user);
          if (node !== undefined) await (await import('./restrictions.ts')).restrict(request, node, env);
        },
      },
    ],
  }),
};
