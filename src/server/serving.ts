import { setTimeout as sleep } from 'node:timers/promises';
import { staticObjects } from '../admission/configured/static-objects.ts';
import { namesUser } from '../authn/front-proxy.ts';
import type { Options } from '../config/options.ts';
import { keepServingTls } from '../config/serving-tls.ts';
import { DEFAULT_CAPACITY, DEFAULT_TRAFFIC } from '../config/traffic.ts';
import { IssuerDiscovery } from '../discovery/issuer.ts';
import { OpenApiRoutes } from '../discovery/openapi-routes.ts';
import { DiscoveryRoutes } from '../discovery/routes.ts';
import type { Api } from '../endpoints/api.ts';
import { WatchQuota } from '../endpoints/watch-quota.ts';
import { PriorityAndFairness } from '../flowcontrol/priority-and-fairness.ts';
import { WriterPool } from '../machinery/codec/writer-pool.ts';
import { Connections } from '../net/connections.ts';
import { Listener } from '../net/listener.ts';
import { metricSources } from '../observability/metrics.ts';
import { EarlyFilters } from '../pipeline/early-filters.ts';
import { handlerChain } from '../pipeline/handler-chain.ts';
import type { HealthCheck } from '../pipeline/health.ts';
import { InFlight } from '../pipeline/in-flight.ts';
import { buildLimiter } from '../pipeline/limiter.ts';
import { keepSweepingMetrics } from '../pipeline/metric-sweep.ts';
import { ProbeCounts } from '../pipeline/probe-counts.ts';
import { RequestMetrics } from '../pipeline/request-metrics.ts';
import { Router } from '../pipeline/router.ts';
import type { Scraper } from '../pipeline/scrape.ts';
import { gitVersionOf } from '../releases/version.ts';
import { CONNECTIONS } from '../resources/core/connections/index.ts';
import type { Core } from './core.ts';

const WATCH_STEP_MS = 100;

export interface ServingParts {
  readonly health: readonly HealthCheck[];
  readonly stopping: AbortSignal;
  /** The host and port that clients are told. */
  ownAddress(): string;
}

/** What stands between the port and the core: TLS, the handler chain and the routes. */
export interface Serving {
  readonly listener: Listener;
  /** Ends watches, and gives other requests `drainMs` to finish. */
  close(drainMs: number): Promise<void>;
}

export async function buildServing(options: Options, core: Core, parts: ServingParts): Promise<Serving> {
  const { log, traffic = DEFAULT_TRAFFIC } = options;
  const { env, registry, resources, aggregator, authentication, egress } = core;
  const { catalog, authorizer } = env;
  const { health, stopping, ownAddress } = parts;
  const { capacity = DEFAULT_CAPACITY } = traffic;
  const api: Api = {
    catalog,
    registry,
    outbound: egress.cluster,
    connections: CONNECTIONS,
    servedForms: resources.servedForms,
    writers: new WriterPool(),
    minWatchMs: traffic.minWatchMs,
    watches: new Set(),
    watchQuota: new WatchQuota(capacity),
    namesUser: (header) => namesUser(options.authentication.frontProxy, header),
  };
  const earlyFilters = await EarlyFilters.of(traffic.strictTransportSecurity, traffic.corsOrigins);
  const limiter = buildLimiter(traffic, env, resources, stopping);
  const metrics = new RequestMetrics(resources, aggregator, catalog.features);
  env.once(metricSources).add(metrics);
  if (authentication.metrics) env.once(metricSources).add(authentication.metrics);
  keepSweepingMetrics(env, resources, stopping);
  const inFlight = new InFlight(log, catalog, metrics);
  const probes = new ProbeCounts();
  let scraper: Promise<Scraper> | undefined;
  const router = new Router({
    api,
    resources,
    health,
    probes,
    aggregator,
    levels: limiter instanceof PriorityAndFairness ? () => limiter.levels() : undefined,
    async metrics(request) {
      const scraped = { env, resources, health, probes, disabled: traffic.disabledMetrics };
      scraper ??= import('../pipeline/scrape.ts').then(({ Scraper }) => new Scraper(scraped));
      return (await scraper).handle(request);
    },
    debug: traffic.profiling
      ? async (request) => (await import('../pipeline/debug.ts')).handleDebug(request, log, stopping)
      : undefined,
    flags: async () =>
      (await import('../config/flags/flag-texts.ts')).flagTexts(options.flags ?? { 'emulated-version': catalog.name }),
    discovery: new DiscoveryRoutes(catalog, aggregator, ownAddress),
    issuer: new IssuerDiscovery(authentication.issuerFacts, ownAddress),
    openApi: new OpenApiRoutes(catalog, aggregator, gitVersionOf(catalog), resources.servedForms),
  });
  const audit =
    options.audit &&
    (await (
      await import('./audit.ts')
    ).buildAudit(options.audit, { outbound: egress.controlplane, log, stopping, features: catalog.features }));
  const tracing = options.tracing && (await import('./tracing.ts')).buildTracing(options.tracing, core, log);
  if (env.once(staticObjects).folders.size > 0)
    await (await import('../config/files/admission-manifests.ts')).keepManifests(registry, resources, core.reloader);
  if (options.flags?.['peer-ca-file'] && catalog.features.has('UnknownVersionInteroperabilityProxy'))
    log.warn('No request is passed on to a peer: a resource that this release lacks is not found');
  const { requestTimeoutMs, maxStreams, goawayChance } = traffic;
  const connections = new Connections(capacity);
  const steps = {
    connections,
    earlyFilters,
    authenticate: authentication.authenticate,
    audit,
    tracing,
    limiter,
    authorizer,
    router,
    hooks: options.hooks,
  };
  const listener = new Listener({
    asksForCertificates: Boolean(options.authentication.clientCa ?? options.authentication.frontProxy),
    isHttp1Only: options.serving.isHttp1Only,
    maxStreams,
    goawayChance,
    idleMs: capacity.idleMs,
    connections,
    handle: handlerChain({ log, catalog, requestTimeoutMs, inFlight, metrics, ...steps }),
  });
  keepServingTls(options, core.authorities, core.reloader, (tls) => listener.secure(tls));

  async function close(drainMs: number): Promise<void> {
    const until = performance.now() + drainMs;
    earlyFilters.isDraining = traffic.retryAfterOnShutdown;
    if (earlyFilters.isDraining) await inFlight.drained(drainMs);
    const { watchGraceMs = 0 } = options.serving;
    const drained = listener.close(Math.max(until - performance.now(), 0) + watchGraceMs);
    await endWatches(api.watches, watchGraceMs);
    await drained;
    inFlight.stop();
    await Promise.all([audit?.close(), tracing?.close()]);
  }
  return { listener, close };
}

/** Each client of an ended watch goes to another server, so they are let go a few at a time if there is time. */
async function endWatches(watches: Api['watches'], graceMs: number): Promise<void> {
  const perStep = graceMs > 0 ? Math.max(Math.ceil((watches.size * WATCH_STEP_MS) / graceMs), 20) : Infinity;
  let ended = 0;
  for (const end of watches) {
    end();
    if (++ended % perStep === 0) await sleep(WATCH_STEP_MS);
  }
}
