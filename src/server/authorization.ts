import { alwaysAllow, alwaysDeny, authorizerChain } from '../authz/chain.ts';
import { nodeAuthorizer } from '../authz/node.ts';
import { Rbac } from '../authz/rbac.ts';
import type { Authorizer, RuleResolver } from '../contracts/authorizer.ts';
import type { Views } from '../contracts/views.ts';
import type { Catalog } from '../machinery/catalog/catalog.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Options } from './options.ts';

export function buildAuthorization(
  { authorization }: Options,
  views: Views,
  catalog: Catalog,
): { authorizer: Authorizer; rules: RuleResolver } {
  const rbac = new Rbac(views);
  const known = new Map<string, Authorizer>([
    ['AlwaysAllow', alwaysAllow],
    ['AlwaysDeny', alwaysDeny],
    ['Node', nodeAuthorizer(views, catalog)],
    ['RBAC', rbac],
  ]);
  const authorizers = authorization.modes.map((mode) => {
    const authorizer = known.get(mode);
    if (authorizer) return authorizer;
    throw new StartError(`the authorization mode ${quote(mode)} is not one of ${[...known.keys()].join(', ')}`);
  });
  return { authorizer: authorizerChain(authorizers), rules: rbac };
}
