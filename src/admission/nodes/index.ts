import { nodeNameOf } from '../../kind-helpers/node-identity.ts';
import { onDemand, type Plugin } from '../plugin.ts';

/** A kubelet writes only its own Node, its own pods, and the few objects that go with them. */
export const nodeRestriction: Plugin = {
  name: 'NodeRestriction',
  steps(env) {
    const withRestrictions = onDemand(() => import('./restrictions.ts'));
    return {
      mutate: [
        {
          operations: ['CREATE', 'UPDATE', 'DELETE'],
          run(request) {
            const node = nodeNameOf(request.user);
            if (node !== undefined) return withRestrictions(({ restrict }) => restrict(request, node, env));
          },
        },
      ],
    };
  },
};
