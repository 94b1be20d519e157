import { alwaysAllow, alwaysDeny, authorizerChain } from '../authz/chain.ts';
import { Rbac } from '../authz/rbac.ts';
import type { Authorizer, RuleResolver } from '../contracts/authorizer.ts';
import type { Views } from '../contracts/views.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Options } from './options.ts';

export function buildAuthorization(
  { authorization, log }: Options,
  views: Views,
): { authorizer: Authorizer; rules: RuleResolver } {
  const rbac = new Rbac(views);
  const known = new Map<string, Authorizer>([
    ['AlwaysAllow', alwaysAllow],
    ['AlwaysDeny', alwaysDeny],
    ['RBAC', rbac],
  ]);
  const authorizers = authorization.modes.flatMap((mode) => {
    const authorizer = known.get(mode);
    if (authorizer) return [authorizer];
    if (mode !== 'Node')
      throw new StartError(
        `the authorization mode ${quote(mode)} is not one of ${[...known.keys(), 'Node'].join(', ')}`,
      );
    log.error('The Node authorizer is not built yet: it allows nothing');
    return [];
  });
  return { authorizer: authorizerChain(authorizers), rules: rbac };
}
