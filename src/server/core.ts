import { configuredPlugins } from '../admission/configured/plugins.ts';
import { Aggregator } from '../aggregation/aggregator.ts';
import type { Dialer } from '../aggregation/backend.ts';
import { readKeyPair } from '../config/credentials.ts';
import { kubeletAccess } from '../config/kubelets.ts';
import type { Options } from '../config/options.ts';
import type { Reloader } from '../config/reloader.ts';
import { type ClientAuthorities, emptyAuthorities } from '../config/serving-tls.ts';
import type { Admission } from '../contracts/admission.ts';
import type { Environment } from '../contracts/environment.ts';
import type { ServiceResolver } from '../contracts/service-resolver.ts';
import { Installer, type InstallerParts } from '../crds/installer.ts';
import { LazyValidation } from '../crds/lazy-validation.ts';
import type { Egress } from '../net/egress/egress.ts';
import { metricSources } from '../observability/metrics.ts';
import { LocalClient } from '../registry/local-client.ts';
import { ResourceTable } from '../registry/resource-table.ts';
import type { Registry } from '../registry/verbs/request.ts';
import type { Catalog } from '../releases/catalog.ts';
import { servedByConfig } from '../releases/runtime-config.ts';
import type { Store } from '../storage/store.ts';
import { WebhookCaller } from '../webhooks/caller.ts';
import { clusterIpResolver, endpointResolver } from '../webhooks/service-resolver.ts';
import { buildAdmission } from './admission.ts';
import { type Authentication, buildAuthentication } from './authentication.ts';
import { buildAuthorization } from './authorization.ts';
import { allDefinitions } from './definitions.ts';
import { takeOverFolder } from './releases.ts';
import { ReloadMetrics } from './reload-metrics.ts';

/** The server without its port: the resources, the verbs, and who may use them. */
export interface Core {
  readonly env: Environment;
  readonly registry: Registry;
  readonly resources: ResourceTable;
  readonly aggregator: Aggregator;
  readonly installer: Installer;
  readonly authentication: Authentication;
  readonly authorities: ClientAuthorities;
  readonly egress: Egress;
  readonly reloader: Reloader;
  /** For custom kinds that no stored definition defines. */
  readonly installerParts: InstallerParts;
  /** By `namespace/name`, the Services that are called at a port of 127.0.0.1 instead. Empty unless a local server fills it. */
  readonly localServices: Map<string, number>;
  /** Another chain, which lacks some of the plugins. */
  admissionWithout(plugins: readonly string[]): Promise<Admission>;
}

export interface CoreParts {
  readonly catalog: Catalog;
  readonly egress: Egress;
  readonly reloader: Reloader;
  readonly stopping: AbortSignal;
}

export async function buildCore(
  options: Options,
  { catalog, egress, reloader, stopping }: CoreParts,
  store: Store,
): Promise<Core> {
  const { log, settings } = options;
  const isServed = (options.apis || options.gates) && servedByConfig(catalog, options.apis);
  const inheritedUntil = await takeOverFolder(options, catalog, store);
  const validation = new LazyValidation(catalog.features);
  const resources = new ResourceTable(catalog, store, allDefinitions(validation), () => env, isServed, inheritedUntil);
  const localServices = new Map<string, number>();
  const services = withLocalServices(
    (options.routesToEndpoints ? endpointResolver : clusterIpResolver)(resources),
    localServices,
  );
  const caller = new WebhookCaller(egress, services);
  const dialer: Dialer = { outbound: egress.cluster, services, identity: undefined };
  const { proxyClient } = options;
  if (proxyClient)
    reloader.keep('the proxy client certificate', [proxyClient.certificate, proxyClient.key], () => {
      dialer.identity = readKeyPair(proxyClient, 'proxy client');
    });
  const aggregator = new Aggregator(resources, dialer);
  const installerParts = { catalog, store, table: resources, validation, caller };
  const installer = new Installer(installerParts);
  const client = new LocalClient(resources, () => registry);
  const authorities = emptyAuthorities();
  const reloads = new ReloadMetrics();
  const parts = { catalog, views: resources, client, egress, reloader, reloads, stopping, authorities };
  const authentication = await buildAuthentication(options, parts);
  const made = new Map<unknown, unknown>();
  const env: Environment = {
    ...(await buildAuthorization(options, { ...parts, outbound: egress.controlplane })),
    catalog,
    features: catalog.features,
    settings,
    views: resources,
    kubelets: kubeletAccess(reloader, options.kubelets),
    client,
    tokenIssuer: authentication.tokenIssuer,
    tokenAuthenticator: authentication.tokenAuthenticator,
    storageProblem: () => store.problem,
    once<T>(make: (env: Environment) => T): T {
      if (!made.has(make)) made.set(make, make(env));
      return made.get(make) as T;
    },
  };
  env.once(metricSources).add(reloads).add(validation.metrics);
  function admissionWithout(plugins: readonly string[]): Promise<Admission> {
    const { enable, disable } = options.admission;
    const admission = {
      ...options.admission,
      enable: enable.filter((name) => !plugins.includes(name)),
      disable: [...disable, ...plugins],
    };
    const configured = configuredPlugins({ resources, caller, log });
    return buildAdmission({ ...options, admission }, env, resources, configured, egress.direct);
  }
  const registry: Registry = { store, env, admission: await admissionWithout([]) };
  return {
    env,
    registry,
    resources,
    aggregator,
    installer,
    authentication,
    authorities,
    egress,
    reloader,
    installerParts,
    localServices,
    admissionWithout,
  };
}

const withLocalServices = (others: ServiceResolver, ports: ReadonlyMap<string, number>): ServiceResolver => ({
  isLocal: (namespace, name) => ports.has(`${namespace}/${name}`),
  resolve(namespace, name, port) {
    const local = ports.get(`${namespace}/${name}`);
    return local ? { host: '127.0.0.1', port: local } : others.resolve(namespace, name, port);
  },
});
