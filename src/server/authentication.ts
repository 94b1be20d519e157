import { hostname } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import {
  type AnonymousAccess,
  type Authenticator,
  anyToken,
  authenticateWith,
  bearerToken,
  forThisServer,
} from '../authn/authenticator.ts';
import { bootstrapTokens } from '../authn/bootstrap-token.ts';
import { clientCertificate } from '../authn/client-certificate.ts';
import { frontProxy } from '../authn/front-proxy.ts';
import { LegacyTokens } from '../authn/legacy-token.ts';
import type { IdTokens } from '../authn/oidc/id-tokens.ts';
import { ServiceAccountIssuer } from '../authn/service-account-issuer.ts';
import { ServiceAccountTokens } from '../authn/service-account-token.ts';
import { staticTokens } from '../authn/token-file.ts';
import { webSocketToken } from '../authn/websocket-token.ts';
import type { AuthenticationConfig } from '../config/files/authentication-config.ts';
import type { Options, TokenWebhookOptions } from '../config/options.ts';
import { readSource, readYamlSource } from '../config/read-source.ts';
import type { Reloader } from '../config/reloader.ts';
import type { ClientAuthorities } from '../config/serving-tls.ts';
import type { Client } from '../contracts/client.ts';
import type { CredentialNotes, TokenAuthenticator, TokenIssuer } from '../contracts/tokens.ts';
import type { User } from '../contracts/user.ts';
import type { Views } from '../contracts/views.ts';
import { identityOf } from '../controllers/identity-lease.ts';
import type { IssuerFacts } from '../discovery/issuer.ts';
import type { Eventually } from '../machinery/object.ts';
import type { Egress } from '../net/egress/egress.ts';
import type { Exchange } from '../net/exchange.ts';
import type { Outbound } from '../net/outbound.ts';
import type { MetricSource } from '../observability/metrics.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { ReloadMetrics } from './reload-metrics.ts';
import { serviceAccountKeys } from './service-account-keys.ts';

const WEBHOOK_TIMEOUT_MS = 30_000;

export interface Authentication {
  /** Throws a CredentialError. */
  authenticate(exchange: Exchange, notes: CredentialNotes): Eventually<User>;
  readonly tokenAuthenticator: TokenAuthenticator;
  readonly tokenIssuer: TokenIssuer;
  readonly issuerFacts: IssuerFacts;
  readonly metrics?: MetricSource;
}

export interface AuthenticationParts {
  readonly catalog: Catalog;
  readonly views: Views;
  readonly client: Client;
  readonly egress: Egress;
  readonly reloader: Reloader;
  readonly reloads: ReloadMetrics;
  readonly stopping: AbortSignal;
  readonly authorities: ClientAuthorities;
}

/** What --authentication-config can set. The providers can change while the server runs. */
interface Configured {
  anonymous: AnonymousAccess;
  idTokens?: IdTokens;
}

export async function buildAuthentication(all: Options, parts: AuthenticationParts): Promise<Authentication> {
  const { authentication: options, log } = all;
  const { views, client, authorities } = parts;
  const { features } = parts.catalog;
  const omitsId = !features.has('ServiceAccountTokenJTI');
  const { issuers, maxSeconds, extendsProjected, jwksUri } = options.serviceAccounts;
  const { tokenFile, tokenWebhook, audiences = issuers } = options;
  const issuer = issuers[0] ?? '';
  const keys = await serviceAccountKeys(all, parts);
  const legacy = new LegacyTokens({ keys, lookup: options.serviceAccounts.lookup ?? true, views, client, log });
  const configured = await configure(all, parts);

  const tokenAuthenticator = anyToken([
    ...(tokenFile ? [forThisServer(audiences, readSource(tokenFile, 'the token file', staticTokens))] : []),
    new ServiceAccountTokens({ issuers, keys, audiences, views, features }),
    forThisServer(audiences, (token, notes) => legacy.userOf(token, notes)),
    ...(options.bootstrapTokens ? [bootstrapTokens(views.of('v1', 'secrets'), audiences)] : []),
    forThisServer(audiences, (token) => configured.idTokens?.userOf(token)),
    ...(tokenWebhook ? [await buildTokenWebhook(tokenWebhook, audiences, parts.egress.controlplane)] : []),
  ]);
  const authenticators: Authenticator[] = [
    ...(options.frontProxy ? [frontProxy(authorities.frontProxies, options.frontProxy)] : []),
    ...(options.clientCa ? [clientCertificate(authorities.clients, features)] : []),
    bearerToken(tokenAuthenticator, audiences),
    webSocketToken(tokenAuthenticator, audiences),
  ];
  return {
    authenticate: authenticateWith(authenticators, configured.anonymous),
    tokenAuthenticator,
    tokenIssuer: new ServiceAccountIssuer({ issuer, keys, audiences, maxSeconds, extendsProjected, omitsId }),
    issuerFacts: { issuer, keys, jwksUri },
    metrics: features.has('StructuredAuthenticationConfigurationJWKSMetrics')
      ? { families: () => configured.idTokens?.metrics(identityOf(hostname())) ?? [] }
      : undefined,
  };
}

async function configure(
  { authentication, authorization }: Options,
  { egress, reloader, reloads, catalog }: AuthenticationParts,
): Promise<Configured> {
  const { oidc, configuration, serviceAccounts } = authentication;
  // With AlwaysAllow, anyone at all could otherwise do anything.
  const anonymous = (authentication.anonymous ?? true) && !authorization.modes.includes('AlwaysAllow');
  const configured: Configured = { anonymous };
  if (!oidc && !configuration) return configured;

  const { IdTokens } = await import('../authn/oidc/id-tokens.ts');
  if (oidc) {
    const { providerFrom } = await import('../config/files/oidc-options.ts');
    configured.idTokens = new IdTokens([providerFrom(oidc, serviceAccounts.issuers)], egress, catalog.features);
  }
  if (configuration) {
    const { parseAuthenticationConfig } = await import('../config/files/authentication-config.ts');
    const what = 'the authentication configuration';
    const parse = (text: string): AuthenticationConfig => {
      const file = parseAuthenticationConfig(text, serviceAccounts.issuers, catalog.features);
      if (file.anonymous !== undefined && authentication.anonymous !== undefined)
        throw new Error('anonymous: cannot be given with --anonymous-auth');
      for (const [index, { issuer }] of file.providers.entries())
        if (issuer.network && !egress.selections[issuer.network])
          throw new Error(`jwt[${index}].issuer.egressSelectorType: is not in --egress-selector-config-file`);
      if (oidc && file.providers.length > 0) throw new Error('jwt: cannot be given with the --oidc flags');
      return file;
    };
    let first: AuthenticationConfig | undefined;
    const reload = async (file: AuthenticationConfig): Promise<void> => {
      if (!isDeepStrictEqual(file.anonymous, first?.anonymous))
        throw new Error('anonymous: changed from initial configuration file');
      if (oidc) return;
      const next = new IdTokens(file.providers, egress, catalog.features, configured.idTokens);
      await next.requireReachable();
      configured.idTokens = next;
    };
    const load = (): Promise<void> | undefined => {
      const file = readYamlSource(configuration, what, parse);
      if (first) return reload(file);
      first = file;
      configured.anonymous = file.anonymous ?? anonymous;
      configured.idTokens ??= new IdTokens(file.providers, egress, catalog.features);
      return undefined;
    };
    reloader.keep(what, [configuration], load, reloads.of('authentication'));
  }
  return configured;
}

async function buildTokenWebhook(
  { kubeconfig, version, cacheMs }: TokenWebhookOptions,
  serverAudiences: readonly string[],
  outbound: Outbound,
): Promise<TokenAuthenticator> {
  const { readKubeconfig } = await import('../config/files/kubeconfig.ts');
  const { ReviewClient } = await import('../webhooks/review-client.ts');
  const { tokenWebhook } = await import('../authn/token-webhook.ts');
  const endpoint = readKubeconfig(kubeconfig, "the token webhook's configuration");
  const reviews = new ReviewClient(outbound, endpoint, WEBHOOK_TIMEOUT_MS);
  return tokenWebhook({ reviews, version, cacheMs, serverAudiences });
}
