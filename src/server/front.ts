import { namesUser } from '../authn/front-proxy.ts';
import { OpenApiRoutes } from '../discovery/openapi-routes.ts';
import { DiscoveryRoutes } from '../discovery/routes.ts';
import type { Api } from '../endpoints/api.ts';
import { ServedForms } from '../endpoints/served-forms.ts';
import { Listener } from '../http/listener.ts';
import { CONNECTIONS } from '../resources/connections/index.ts';
import type { Core } from './core.ts';
import { handlerChain } from './handler-chain.ts';
import type { HealthCheck } from './health.ts';
import { IssuerDiscovery } from './issuer-discovery.ts';
import type { Options } from './options.ts';
import { Router } from './router.ts';
import { keepServingTls } from './serving-tls.ts';
import { gitVersionOf } from './version.ts';

export interface FrontParts {
  readonly health: readonly HealthCheck[];
  readonly stopping: AbortSignal;
  /** The host and port that clients are told. */
  ownAddress(): string;
}

/** What stands between the port and the core: TLS, the handler chain and the routes. */
export interface Front {
  readonly listener: Listener;
  /** Ends watches, and gives other requests `drainMs` to finish. */
  close(drainMs: number): Promise<void>;
}

export async function buildFront(options: Options, core: Core, parts: FrontParts): Promise<Front> {
  const { log } = options;
  const { env, registry, resources, aggregator, authentication, outbound } = core;
  const { catalog, authorizer } = env;
  const { health, stopping, ownAddress } = parts;
  const api: Api = {
    catalog,
    registry,
    outbound,
    connections: CONNECTIONS,
    servedForms: new ServedForms(),
    watches: new Set(),
  };
  const router = new Router({
    api,
    resources,
    health,
    aggregator,
    namesUser: (header) => namesUser(options.authentication.frontProxy, header),
    discovery: new DiscoveryRoutes(catalog, aggregator, ownAddress),
    issuer: new IssuerDiscovery(authentication.issuerFacts, ownAddress),
    openApi: new OpenApiRoutes(catalog, aggregator, gitVersionOf(catalog)),
  });
  const audit =
    options.audit && (await (await import('./audit.ts')).buildAudit(options.audit, { outbound, log, stopping }));
  const listener = new Listener({
    asksForCertificates: Boolean(options.authentication.clientCa ?? options.authentication.frontProxy),
    handle: handlerChain({ log, catalog, authentication, audit, authorizer, router }),
  });
  keepServingTls(options, core.authorities, core.reloader, (tls) => listener.secure(tls));

  async function close(drainMs: number): Promise<void> {
    const drained = listener.close(drainMs);
    for (const endWatch of api.watches) endWatch();
    await drained;
    await audit?.close();
  }
  return { listener, close };
}
