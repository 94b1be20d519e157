// The composition root: the one place that builds the parts and joins them.

import { Aggregator } from '../aggregation/aggregator.ts';
import { apiServices } from '../aggregation/resource.ts';
import { namesUser } from '../authn/front-proxy.ts';
import type { Environment } from '../contracts/environment.ts';
import { CONTROLLER_STAGES } from '../controllers/index.ts';
import { OpenApiRoutes } from '../discovery/openapi-routes.ts';
import { DiscoveryRoutes } from '../discovery/routes.ts';
import type { Api } from '../endpoints/api.ts';
import { ServedForms } from '../endpoints/served-forms.ts';
import { DefinitionController } from '../extensions/controller.ts';
import { customResourceDefinitions } from '../extensions/definitions/resource.ts';
import { Installer } from '../extensions/installer.ts';
import { Toolkit } from '../extensions/toolkit.ts';
import { Listener } from '../http/listener.ts';
import { Outbound } from '../http/outbound.ts';
import { Catalog } from '../machinery/catalog/catalog.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import { LocalClient } from '../registry/local-client.ts';
import { ResourceTable } from '../registry/resource-table.ts';
import type { Registry } from '../registry/verbs/request.ts';
import { CONNECTIONS } from '../resources/connections/index.ts';
import { BUILT_IN_RESOURCES } from '../resources/index.ts';
import { noBackend } from '../storage/backend.ts';
import { Store } from '../storage/store.ts';
import { WebhookCaller } from '../webhooks/caller.ts';
import { clusterIpResolver } from '../webhooks/service-resolver.ts';
import { buildAdmission } from './admission.ts';
import { buildAuthentication } from './authentication.ts';
import { buildAuthorization } from './authorization.ts';
import { configuredPlugins } from './configured-admission.ts';
import { kubeletAccess, readKeyPair, trustedClients } from './credentials.ts';
import { handlerChain } from './handler-chain.ts';
import type { HealthCheck } from './health.ts';
import { IssuerDiscovery } from './issuer-discovery.ts';
import type { Options } from './options.ts';
import { Reloader } from './reloader.ts';
import { Router } from './router.ts';
import { emptyAuthorities, keepServingTls } from './serving-tls.ts';
import { gitVersionOf } from './version.ts';

/** How long a shutdown waits for requests that are under way. */
const DRAIN_MS = 10_000;

export interface Server {
  readonly port: number;
  /** Ends watches, lets other requests finish, and closes the store. */
  stop(): Promise<void>;
}

/** Resolves once the server is ready. Rejects with a StartError for a cause that its user can mend. */
export async function startServer(options: Options): Promise<Server> {
  const { dataDir, compactionIntervalMs } = options.storage;
  const backend = dataDir
    ? await (await import('../storage/embedded/embedded-backend.ts')).EmbeddedBackend.open(dataDir)
    : noBackend;
  const store = await Store.open({ backend, log: options.log, compactionIntervalMs });
  const stopping = new AbortController();
  try {
    return await serve(options, store, stopping);
  } catch (error) {
    stopping.abort();
    await store.close();
    throw error;
  }
}

async function serve(options: Options, store: Store, stopping: AbortController): Promise<Server> {
  const { log, serving, settings } = options;
  const catalog = new Catalog();
  const toolkit = new Toolkit();
  const resources = new ResourceTable(
    catalog,
    store,
    [...BUILT_IN_RESOURCES, customResourceDefinitions(toolkit), apiServices],
    () => env,
  );
  const outbound = new Outbound();
  const services = clusterIpResolver(resources);
  const caller = new WebhookCaller(outbound, services);
  const identity = options.proxyClient && readKeyPair(options.proxyClient, 'proxy client');
  const aggregator = new Aggregator(resources, { outbound, services, identity });
  const installer = new Installer({ catalog, store, table: resources, toolkit, caller });
  const client = new LocalClient(resources, () => registry);
  const reloader = new Reloader(log, stopping.signal, options.reloadIntervalMs);
  const authorities = emptyAuthorities();
  const parts = { catalog, views: resources, client, outbound, reloader, authorities };
  const authentication = await buildAuthentication(options, parts);
  const { tokenIssuer, tokenAuthenticator } = authentication;
  const { authorizer, rules } = await buildAuthorization(options, parts);
  const made = new Map<unknown, unknown>();
  const env: Environment = {
    catalog,
    features: catalog.features,
    settings,
    views: resources,
    kubelets: kubeletAccess(options.kubelets),
    client,
    authorizer,
    rules,
    tokenIssuer,
    tokenAuthenticator,
    storageProblem: () => store.failure?.message,
    once<T>(make: (env: Environment) => T): T {
      if (!made.has(make)) made.set(make, make(env));
      return made.get(make) as T;
    },
  };
  const registry: Registry = {
    store,
    env,
    admission: await buildAdmission(options, env, resources, configuredPlugins({ resources, caller, log })),
  };
  const api: Api = {
    catalog,
    registry,
    outbound,
    connections: CONNECTIONS,
    servedForms: new ServedForms(),
    watches: new Set(),
  };

  const health: HealthCheck[] = [
    { name: 'ping', problem: () => undefined },
    // Probes and dashboards know the check of storage by this name.
    { name: 'etcd', problem: env.storageProblem },
    {
      name: 'shutdown',
      probes: ['readyz'],
      problem: () => (stopping.signal.aborted ? 'process is shutting down' : undefined),
    },
  ];
  const ownAddress = (): string => joinHostPort(serving.advertiseAddress ?? serving.bindAddress, port);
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
    options.audit &&
    (await (await import('./audit.ts')).buildAudit(options.audit, { outbound, log, stopping: stopping.signal }));
  const listener = new Listener({
    asksForCertificates: Boolean(options.authentication.clientCa ?? options.authentication.frontProxy),
    handle: handlerChain({ log, catalog, authentication, audit, authorizer, router }),
  });
  keepServingTls(options, authorities, reloader, (tls) => listener.secure(tls));

  // The port opens only afterwards, so that no client meets a server that is half made.
  let port = serving.ports[0] ?? 0;
  const context = {
    log,
    signal: stopping.signal,
    securePort: () => port,
    trustedClients: () => trustedClients(options.authentication),
  };
  const registering = aggregator.start(env, log, stopping.signal);
  for (const stage of CONTROLLER_STAGES) await Promise.all(stage.map((controller) => controller.start(env, context)));
  await registering;
  new DefinitionController(installer, registry, log, stopping.signal).start();
  port = await listen(listener, serving);
  await Promise.all(CONTROLLER_STAGES.flat().map((controller) => controller.listening?.(env, context)));
  log.info('Serving securely', { address: joinHostPort(serving.bindAddress, port), revision: store.revision });

  let stopped: Promise<void> | undefined;
  async function stop(): Promise<void> {
    stopping.abort();
    const drained = listener.close(DRAIN_MS);
    for (const endWatch of api.watches) endWatch();
    await drained;
    await audit?.close();
    outbound.close();
    await store.close();
  }
  return { port, stop: () => (stopped ??= stop()) };
}

async function listen(
  listener: Listener,
  { bindAddress, ports }: Pick<Options['serving'], 'bindAddress' | 'ports'>,
): Promise<number> {
  const [port = 0, ...others] = ports;
  try {
    return await listener.listen(bindAddress, port);
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    if (isTaken && others.length > 0) return listen(listener, { bindAddress, ports: others });
    throw new StartError(
      `cannot listen on ${joinHostPort(bindAddress, port)}: ${isTaken ? 'the port is already in use' : messageOf(error)}`,
    );
  }
}
