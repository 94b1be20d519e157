import type { APIService } from '#catalog/types/apiregistration.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import type { Resources, ServedGroupVersion } from '../contracts/resources.ts';
import { deepEqual } from '../machinery/json/value.ts';
import { joinApiVersion, type KubeObject } from '../machinery/object.ts';
import type { Logger } from '../observability/log.ts';
import { inDiscoveryOrder, type ResourceTable } from '../registry/resource-table.ts';
import { SERVICE_NAME_LABEL } from './availability.ts';
import type { Dialer } from './backend.ts';
import { MANAGED, Registration } from './registration.ts';
import { RemoteApi } from './remote-api.ts';
import { API_SERVICES, API_SERVICES_VERSION, availabilityOf, LOCAL } from './resource.ts';

type Priorities = Pick<ServedGroupVersion, 'groupPriority' | 'versionPriority'>;

/** Everything that is served: this server's own versions, and those that APIServices hand to other servers. */
export class Aggregator implements Resources {
  /** By `apiVersion`. A local APIService is here only until its status says so. */
  private readonly remotes = new Map<string, RemoteApi>();
  /** By `apiVersion`, what its APIService says of its place in discovery. */
  private readonly priorities = new Map<string, Priorities>();
  private readonly described = new WeakMap<RemoteApi, ServedGroupVersion>();
  private merged: readonly ServedGroupVersion[] | undefined;

  constructor(
    private readonly local: ResourceTable,
    readonly dialer: Dialer,
  ) {}

  async start(env: Environment, log: Logger, signal: AbortSignal): Promise<void> {
    const { local, remotes } = this;
    const view = env.views.of<APIService>(API_SERVICES_VERSION, API_SERVICES);
    const registration = new Registration({ local, view, client: env.client, log, signal });
    local.onChange((removed, added) => {
      this.merged = undefined;
      for (const { info } of [...removed, ...added]) registration.visit(info);
    });
    signal.addEventListener('abort', () => {
      for (const remote of remotes.values()) remote.stop();
    });
    view.follow((current, previous) => signal.aborted || this.track(current, previous, env, log));
    await registration.start();
  }

  /** What answers for a version, unless this server does. */
  remote(apiVersion: string): RemoteApi | undefined {
    const remote = this.remotes.get(apiVersion);
    return remote?.apiService.spec.service && remote;
  }

  /** The version whose backend has the OpenAPI document of a group, unless this server has one. */
  describerOf(group: string): string | undefined {
    const versions = this.groupVersions().filter((each) => each.group === group);
    if (versions.some(({ resources }) => resources.some(({ custom }) => !custom))) return undefined;
    return versions.find(({ remote }) => remote?.openApiV3?.group !== undefined)?.apiVersion;
  }

  groupVersions(): readonly ServedGroupVersion[] {
    this.merged ??= [
      ...this.local
        .groupVersions()
        .filter(({ apiVersion }) => !this.remote(apiVersion))
        .map((each) => this.prioritized(each)),
      ...[...this.remotes.keys()].flatMap((apiVersion) => this.describe(apiVersion) ?? []),
    ].sort(inDiscoveryOrder);
    return this.merged;
  }

  /** The same object where nothing differs, since documents are cached by it. */
  private prioritized(local: ServedGroupVersion): ServedGroupVersion {
    const { groupPriority, versionPriority } = local;
    const given = this.priorities.get(local.apiVersion);
    return !given || deepEqual(given, { groupPriority, versionPriority })
      ? local
      : { ...local, registeredPriorities: given };
  }

  private notePriorities(apiVersion: string, apiService: APIService | undefined): void {
    // One that the server keeps up is put back if it is changed.
    const spec = apiService?.metadata.labels?.[MANAGED] === 'true' ? undefined : apiService?.spec;
    const given = spec && { groupPriority: spec.groupPriorityMinimum, versionPriority: spec.versionPriority };
    if (deepEqual(given, this.priorities.get(apiVersion))) return;
    if (given) this.priorities.set(apiVersion, given);
    else this.priorities.delete(apiVersion);
    this.merged = undefined;
  }

  private describe(apiVersion: string): ServedGroupVersion | undefined {
    const remote = this.remote(apiVersion);
    if (!remote) return undefined;
    const { group = '', version = '', groupPriorityMinimum: groupPriority, versionPriority } = remote.apiService.spec;
    const described = this.described.get(remote) ?? {
      ...{ group, version, apiVersion, groupPriority, versionPriority },
      resources: [],
      remote: remote.documents,
    };
    this.described.set(remote, described);
    return described;
  }

  private forget(remote: RemoteApi): void {
    this.described.delete(remote);
    this.merged = undefined;
  }

  private track(
    current: APIService | undefined,
    previous: APIService | undefined,
    env: Environment,
    log: Logger,
  ): void {
    const { group = '', version = '' } = (current ?? previous)?.spec ?? {};
    const apiVersion = joinApiVersion(group, version);
    // Were this handed to another server, nobody could take it back.
    if (apiVersion === API_SERVICES_VERSION) return;
    this.notePriorities(apiVersion, current);
    const known = this.remotes.get(apiVersion);
    if (!current || (!current.spec.service && availabilityOf(current)?.reason === LOCAL.reason)) {
      known?.stop();
      if (this.remotes.delete(apiVersion)) this.merged = undefined;
      return;
    }
    env.once(this.followServices);
    const remote: RemoteApi =
      known ?? new RemoteApi(current, { env, dialer: this.dialer, log, onDocuments: () => this.forget(remote) });
    this.remotes.set(apiVersion, remote);
    const isNew = !known || !deepEqual(current.spec, known.apiService.spec);
    remote.apiService = current;
    if (!isNew) return;
    this.forget(remote);
    remote.wake();
  }

  /** Only once there is a backend, since following makes every Service and EndpointSlice be decoded. */
  private readonly followServices = ({ views }: Environment): void => {
    const wakeUsersOf = (object: KubeObject | undefined, name: string | undefined): void => {
      for (const remote of this.remotes.values()) {
        const { service } = remote.apiService.spec;
        if (service && service.name === name && service.namespace === object?.metadata.namespace) remote.wake();
      }
    };
    views.of('v1', 'services').follow((current, previous) => {
      const service = current ?? previous;
      wakeUsersOf(service, service?.metadata.name);
    });
    views.of('discovery.k8s.io/v1', 'endpointslices').follow((...slices) => {
      for (const slice of slices) wakeUsersOf(slice, slice?.metadata.labels?.[SERVICE_NAME_LABEL]);
    });
  };
}
