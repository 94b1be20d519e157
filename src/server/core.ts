import { configuredPlugins } from '../admission/configured/plugins.ts';
import { Aggregator } from '../aggregation/aggregator.ts';
import type { Dialer } from '../aggregation/backend.ts';
import { readKeyPair } from '../config/credentials.ts';
import { kubeletAccess } from '../config/kubelets.ts';
import type { Options } from '../config/options.ts';
import { Reloader } from '../config/reloader.ts';
import { type ClientAuthorities, emptyAuthorities } from '../config/serving-tls.ts';
import type { Environment } from '../contracts/environment.ts';
import { Installer } from '../crds/installer.ts';
import { LazyValidation } from '../crds/lazy-validation.ts';
import { Outbound } from '../net/outbound.ts';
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

/** The server without its port: the resources, the verbs, and who may use them. */
export interface Core {
  readonly env: Environment;
  readonly registry: Registry;
  readonly resources: ResourceTable;
  readonly aggregator: Aggregator;
  readonly installer: Installer;
  readonly authentication: Authentication;
  readonly authorities: ClientAuthorities;
  readonly outbound: Outbound;
  readonly reloader: Reloader;
}

export async function buildCore(
  options: Options,
  catalog: Catalog,
  store: Store,
  stopping: AbortSignal,
): Promise<Core> {
  const { log, settings } = options;
  const isServed = (options.apis || options.gates) && servedByConfig(catalog, options.apis);
  const inheritedUntil = await takeOverFolder(options, catalog, store);
  const validation = new LazyValidation(catalog.features);
  const resources = new ResourceTable(catalog, store, allDefinitions(validation), () => env, isServed, inheritedUntil);
  const outbound = new Outbound();
  const services = (options.routesToEndpoints ? endpointResolver : clusterIpResolver)(resources);
  const caller = new WebhookCaller(outbound, services);
  const reloader = new Reloader(log, stopping, options.reloadIntervalMs);
  const dialer: Dialer = { outbound, services, identity: undefined };
  const { proxyClient } = options;
  if (proxyClient)
    reloader.keep('the proxy client certificate', [proxyClient.certificate, proxyClient.key], () => {
      dialer.identity = readKeyPair(proxyClient, 'proxy client');
    });
  const aggregator = new Aggregator(resources, dialer);
  const installer = new Installer({ catalog, store, table: resources, validation, caller });
  const client = new LocalClient(resources, () => registry);
  const authorities = emptyAuthorities();
  const parts = { catalog, views: resources, client, outbound, reloader, authorities };
  const authentication = await buildAuthentication(options, parts);
  const made = new Map<unknown, unknown>();
  const env: Environment = {
    ...(await buildAuthorization(options, parts)),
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
  const admission = await buildAdmission(options, env, resources, configuredPlugins({ resources, caller, log }));
  const registry: Registry = { store, env, admission };
  return { env, registry, resources, aggregator, installer, authentication, authorities, outbound, reloader };
}
