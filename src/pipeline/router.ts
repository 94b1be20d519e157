import type { Aggregator } from '../aggregation/aggregator.ts';
import { proxy } from '../aggregation/proxy.ts';
import type { IssuerDiscovery } from '../discovery/issuer.ts';
import type { OpenApiRoutes } from '../discovery/openapi-routes.ts';
import type { DiscoveryRoutes } from '../discovery/routes.ts';
import type { Api } from '../endpoints/api.ts';
import type { ApiRequest } from '../endpoints/api-request.ts';
import { catchUp } from '../endpoints/catch-up.ts';
import { fitsScope, route } from '../endpoints/route.ts';
import { sendShort, sendText } from '../endpoints/send.ts';
import type { PriorityLevel } from '../flowcontrol/priority-level.ts';
import { methodNotAllowed, noSuchResource } from '../machinery/errors/status-error.ts';
import { type Eventually, joinApiVersion } from '../machinery/object.ts';
import type { ResourceTable } from '../registry/resource-table.ts';
import { versionInfo } from '../releases/version.ts';
import { type HealthCheck, handleHealth, PROBES } from './health.ts';
import type { ProbeCounts } from './probe-counts.ts';

export interface RouterParts {
  readonly api: Api;
  readonly resources: ResourceTable;
  readonly discovery: DiscoveryRoutes;
  readonly openApi: OpenApiRoutes;
  readonly issuer: IssuerDiscovery;
  readonly health: readonly HealthCheck[];
  readonly probes: ProbeCounts;
  readonly aggregator: Aggregator;
  /** Absent if priority and fairness is off. */
  readonly levels?: () => readonly PriorityLevel[];
  readonly metrics: PathHandler;
  /** Absent if profiling is off. */
  readonly debug?: PathHandler;
  flags(): Promise<Record<string, string>>;
}

/** Answers a path that is no resource's, by its first segment. Returns false if there is nothing there. */
type PathHandler = (request: ApiRequest) => Eventually<boolean>;

/** Finds what answers an authorized request. */
export class Router {
  private readonly paths: ReadonlyMap<string, PathHandler>;

  constructor(private readonly parts: RouterParts) {
    const { api, discovery, openApi, issuer, health, probes, metrics } = parts;
    this.paths = new Map<string, PathHandler>([
      ['', (request) => sendDocument(request, { paths: this.listPaths() })],
      ['api', (request) => discovery.handle(request)],
      ['apis', (request) => discovery.handle(request)],
      ['openapi', (request) => openApi.handle(request)],
      ['.well-known', (request) => issuer.handle(request)],
      ['openid', (request) => issuer.handle(request)],
      ['metrics', metrics],
      ['debug', (request) => this.sendDebug(request)],
      ['version', (request) => sendDocument(request, versionInfo(api.catalog))],
      ...this.pages.map((page): [string, PathHandler] => [page, (request) => this.sendPage(request, page)]),
      ...PROBES.map((probe): [string, PathHandler] => [
        probe,
        (request) => handleHealth(request, probe, health, probes),
      ]),
    ]);
  }

  handle(request: ApiRequest): Promise<void> | undefined {
    const { api, resources, aggregator } = this.parts;
    const { isResource, group, version, resource } = request.access;
    if (!isSpeltRight(request)) return void sendNotFound(request);
    const apiVersion = isResource ? joinApiVersion(group, version) : describedVersion(request, aggregator);
    const remote = aggregator.remote(apiVersion);
    if (remote) return proxy(api, request, remote);
    if (!isResource) return this.handlePath(request);
    const catchingUp = catchUp(api.registry.store, request, resources.find(apiVersion, resource));
    return catchingUp !== undefined
      ? catchingUp.then(() => this.handleResource(request, apiVersion))
      : this.handleResource(request, apiVersion);
  }

  private handleResource(request: ApiRequest, apiVersion: string): Promise<void> | undefined {
    const { api, resources } = this.parts;
    const found = resources.routed(apiVersion, request.access.resource);
    return found && fitsScope(request.access, found) ? route(api, request, found) : this.handlePath(request);
  }

  private async handlePath(request: ApiRequest): Promise<void> {
    const [root = '', group] = request.url.segments;
    if (!request.access.isResource && (await this.paths.get(root)?.(request))) return;
    const isBuiltIn =
      root === 'api' ||
      (root === 'apis' && this.parts.api.catalog.release.groupVersions.some((each) => each.group === group));
    if (isBuiltIn) throw noSuchResource();
    sendNotFound(request);
  }

  private get pages(): string[] {
    const { features } = this.parts.api.catalog;
    return [
      ...(features.has('ComponentFlagz') ? ['flagz'] : []),
      ...(features.has('ComponentStatusz') ? ['statusz'] : []),
    ];
  }

  private async sendPage(request: ApiRequest, name: string): Promise<boolean> {
    if (request.url.segments.length > 1) return false;
    const { api, flags } = this.parts;
    const { flagsPage, sendPage, statusPage } = await import('./status-pages.ts');
    const others = (): string[] => this.listPaths().filter((path) => path !== '/statusz');
    const page = name === 'flagz' ? flagsPage(await flags()) : statusPage(api.catalog, others());
    await sendPage(request, page, api.catalog.features);
    return true;
  }

  private async sendDebug(request: ApiRequest): Promise<boolean> {
    const [, folder, name = '', ...rest] = request.url.segments;
    const { levels, debug } = this.parts;
    if (folder !== 'api_priority_and_fairness') return (await debug?.(request)) ?? false;
    if (!levels || rest.length > 0) return false;
    const text = (await import('../flowcontrol/dumps.ts')).dump(name, levels());
    if (text) sendText(request, 200, text);
    return text !== undefined;
  }

  private listPaths(): string[] {
    const { aggregator, issuer, health } = this.parts;
    const groups = aggregator
      .groupVersions()
      .flatMap(({ group, apiVersion }) => (group ? [`/apis/${group}`, `/apis/${apiVersion}`] : [`/api/${apiVersion}`]));
    const checks = health.flatMap(({ name, probes = PROBES }) => probes.map((probe) => `/${probe}/${name}`));
    const roots = ['api', 'apis', 'version', 'metrics', 'metrics/slis', ...PROBES, ...this.pages].map(
      (root) => `/${root}`,
    );
    return [...new Set([...roots, '/openapi/v2', '/openapi/v3', ...issuer.paths, ...groups, ...checks])].sort();
  }
}

const sendNotFound = (request: ApiRequest): void => sendText(request, 404, '404 page not found\n');

const TAKE_LAST_SLASH = new Set(['api', 'apis', 'version', '.well-known', 'openid']);

/** `/metrics/` is authorized by other rules than `/metrics` is, so it must not lead to the same answer. */
function isSpeltRight({ access: { path }, url: { segments } }: ApiRequest): boolean {
  const [root = '', group] = segments;
  if (path[0] !== '/' || path[1] === '/') return false;
  if (root === 'apis') return group === undefined ? path.length <= '/apis/'.length : group !== '';
  return root === '' || TAKE_LAST_SLASH.has(root) || !path.endsWith('/');
}

/** The version that a discovery or OpenAPI path is about, if any. */
function describedVersion({ url }: ApiRequest, aggregator: Aggregator): string {
  const path = url.segments.join('/');
  const [, group] = /^openapi\/v3\/apis\/([^/]+)$/.exec(path) ?? [];
  return (group ? aggregator.describerOf(group) : /^(?:openapi\/v3\/)?apis\/([^/]+\/[^/]+)$/.exec(path)?.[1]) ?? '';
}

function sendDocument(request: ApiRequest, document: object): boolean {
  if (request.url.segments.length > 1) return false;
  if (request.exchange.method !== 'GET') throw methodNotAllowed();
  sendShort(request, 200, request.responseHeaders('application/json'), JSON.stringify(document, undefined, 2));
  return true;
}
