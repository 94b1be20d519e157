import type { Authorizer, Decision } from '../contracts/authorizer.ts';
import type { Views } from '../contracts/views.ts';
import { nodeNameOf } from '../kind-helpers/node-identity.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { NodeAccess } from './node-access.ts';

const NO_OPINION: Decision = { verdict: 'none', reason: '' };

/** Lets a kubelet reach what its pods need. Nothing is loaded or indexed until a kubelet asks. */
export function nodeAuthorizer(views: Views, catalog: Catalog): Authorizer {
  let decide: NodeAccess | undefined;
  return {
    authorize(user, access) {
      const node = nodeNameOf(user);
      if (node === undefined) return NO_OPINION;
      if (node === '') return { verdict: 'none', reason: `unknown node for user ${quote(user.name)}` };
      if (decide) return decide(node, access);
      return import('./node-access.ts').then(({ nodeAccess }) => {
        decide ??= nodeAccess(views, catalog);
        return decide(node, access);
      });
    },
    rulesOf(user) {
      const incomplete = nodeNameOf(user) !== undefined;
      const problems = incomplete ? ['node authorizer does not support user rule resolution'] : [];
      return { rules: [], problems, incomplete };
    },
  };
}
