import { alwaysAllow, alwaysDeny, authorizerChain } from '../authz/chain.ts';
import { nodeAuthorizer } from '../authz/node.ts';
import { Rbac } from '../authz/rbac.ts';
import type { Options } from '../config/options.ts';
import { readSource, readYamlSource, warnOf } from '../config/read-source.ts';
import type { Reloader } from '../config/reloader.ts';
import type { Authorizer, RuleResolver } from '../contracts/authorizer.ts';
import type { Views } from '../contracts/views.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { quote } from '../machinery/errors/status-error.ts';
import type { Outbound } from '../net/outbound.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { ReloadMetrics } from './reload-metrics.ts';

const WEBHOOK_TIMEOUT_MS = 30_000;

export interface AuthorizationParts {
  readonly views: Views;
  readonly catalog: Catalog;
  readonly outbound: Outbound;
  readonly reloader: Reloader;
  readonly reloads: ReloadMetrics;
}

export async function buildAuthorization(
  options: Options,
  { views, catalog, outbound, reloader, reloads }: AuthorizationParts,
): Promise<{ authorizer: Authorizer; rules: RuleResolver }> {
  const { modes, configuration } = options.authorization;
  const rbac = new Rbac(views);
  const builtIn = new Map<string, Authorizer>([
    ['AlwaysAllow', alwaysAllow],
    ['AlwaysDeny', alwaysDeny],
    ['Node', nodeAuthorizer(views, catalog)],
    ['RBAC', rbac],
  ]);
  const chainOf = (authorizers: readonly Authorizer[]): Authorizer =>
    authorizerChain(
      authorizers.map((each) =>
        catalog.features.has('AuthorizeWithSelectors') || each === builtIn.get('Node') ? each : withoutSelectors(each),
      ),
    );
  if (!configuration) {
    const authorizers = await Promise.all(modes.map((mode) => builtIn.get(mode) ?? loadMode(mode, options, outbound)));
    return { authorizer: chainOf(authorizers), rules: rbac };
  }

  if (options.authorization.policies) builtIn.set('ABAC', await loadMode('ABAC', options, outbound));
  const { parseAuthorizationConfig } = await import('../config/files/authorization-config.ts');
  const what = 'the authorization configuration';
  const parse = (text: string): Authorizer[] =>
    parseAuthorizationConfig(text, { builtIn, outbound, log: options.log, features: catalog.features });
  // Whoever holds this sees each new chain, and a request that is under way finishes with the old one.
  const authorizer = authorizerChain([]);
  const load = (): Authorizer => Object.assign(authorizer, chainOf(readYamlSource(configuration, what, parse)));
  reloader.keep(what, [configuration], load, reloads.of('authorization'));
  return { authorizer, rules: rbac };
}

const withoutSelectors = (authorizer: Authorizer): Authorizer => ({
  authorize: (user, access, context) =>
    authorizer.authorize(
      user,
      (access.fieldSelector ?? access.labelSelector)
        ? { ...access, fieldSelector: undefined, labelSelector: undefined }
        : access,
      context,
    ),
  rulesOf: authorizer.rulesOf?.bind(authorizer),
});

async function loadMode(mode: string, { authorization, log }: Options, outbound: Outbound): Promise<Authorizer> {
  const { policies, webhook } = authorization;
  if (mode === 'ABAC' && policies) {
    const { abacAuthorizer } = await import('../authz/abac.ts');
    const { parsePolicies } = await import('../config/files/abac-policy.ts');
    return abacAuthorizer(
      readSource(policies, 'the ABAC policies', (text) => parsePolicies(text, warnOf(log, 'the ABAC policies'))),
    );
  }
  if (mode === 'Webhook' && webhook) {
    const { webhookAuthorizer } = await import('../authz/webhook.ts');
    const { ReviewClient } = await import('../webhooks/review-client.ts');
    const { readKubeconfig } = await import('../config/files/kubeconfig.ts');
    const endpoint = readKubeconfig(webhook.kubeconfig, "the authorization webhook's configuration");
    return webhookAuthorizer(
      new ReviewClient(outbound, endpoint, WEBHOOK_TIMEOUT_MS),
      { ...webhook, onFailure: 'none' },
      log,
    );
  }
  throw new StartError(
    `the authorization mode ${quote(mode)} is not one of AlwaysAllow, AlwaysDeny, ABAC, Node, RBAC, Webhook`,
  );
}
