// What a test can do to a server, be it through the library or through the API of keelson.test.
import type { ApiRequest } from '../endpoints/api-request.ts';
import { settle } from '../local/settle.ts';
import type { RequestHooks } from '../pipeline/handler-chain.ts';
import type { Built } from '../server/server.ts';
import type { Simulation } from '../simulation/index.ts';
import type {
  ActiveFault,
  ActivePodScript,
  Fault,
  NeededRules,
  PodScript,
  RecordedRequest,
  RequestFilter,
  Snapshot,
} from './api.ts';
import { checkFault } from './check-fault.ts';
import { checkFilter, WRITES } from './check-filter.ts';
import { checkScript } from './check-script.ts';
import { FaultInjector } from './fault-injector.ts';
import { requireKnownKeys } from './known-keys.ts';
import { leastRules } from './least-rules.ts';
import { FILTER_KEYS } from './request-filter.ts';
import { RequestRecord } from './request-record.ts';
import { Snapshots } from './snapshots.ts';
import { TEST_GROUP } from './test-api/group.ts';
import { timelineOf } from './timeline.ts';

/** The kit's place in the way of requests. A server is built with it, so it comes before the rest. */
export class Interceptor implements RequestHooks {
  readonly faults = new FaultInjector();
  readonly record = new RequestRecord();
  /** Answers the requests for the kit's own group, which are not recorded and meet no fault. */
  routeOwn: RequestHooks['route'] = (request, router) => router.handle(request);
  private readonly writes = new Set<ApiRequest>();

  saw(request: ApiRequest): void {
    const { group, verb, resource } = request.access;
    if (group === TEST_GROUP) return;
    this.record.add(request);
    if (!WRITES.includes(verb) || resource === 'leases' || request.isConnection) return;
    this.writes.add(request);
    request.exchange.onClose(() => this.writes.delete(request));
  }

  failed(request: ApiRequest, { message }: Error): void {
    this.record.noteFailure(request, message);
  }

  readonly route: RequestHooks['route'] = (request, router) =>
    request.access.group === TEST_GROUP ? this.routeOwn(request, router) : this.faults.route(request, router);

  /** Those that a fault or a webhook is delaying, and any other that is under way. */
  cancelWrites(): void {
    for (const request of this.writes) request.cancel();
  }
}

export class Kit {
  private readonly snapshots: Snapshots;

  constructor(
    readonly server: Built,
    readonly interceptor: Interceptor,
    private readonly nodes: Simulation | undefined,
  ) {
    this.snapshots = new Snapshots(server.core.registry.store);
    interceptor.faults.isOwn = ({ access: { group, resource } }) =>
      server.core.resources
        .groupVersions()
        .some((each) => each.group === group && each.resources.some(({ name }) => name === resource));
    server.context.leaving.addEventListener('abort', () => interceptor.faults.stop());
  }

  get simulation(): Simulation {
    if (!this.nodes) throw new TypeError('this server has no nodes: start it with some');
    return this.nodes;
  }

  checkFault(fault: Fault): Fault {
    return checkFault(fault, this.server.core.resources);
  }

  addFault(fault: Fault, onHit?: () => void): ActiveFault {
    return this.interceptor.faults.add(this.checkFault(fault), onHit);
  }

  addScript(script: PodScript, onHit?: () => void): ActivePodScript {
    const active = this.simulation.scripts.add(checkScript(script), onHit);
    return Object.assign(active, { [Symbol.dispose]: active.remove });
  }

  clearScripts(): void {
    this.nodes?.scripts.clear();
  }

  requests(filter: RequestFilter = {}): RecordedRequest[] {
    requireKnownKeys('a filter', filter, FILTER_KEYS);
    const found = this.interceptor.record.list(filter);
    // What was asked for need not be served, now or ever.
    if (found.length === 0) checkFilter('a filter', filter, this.server.core.resources);
    return found;
  }

  timeline(filter?: RequestFilter): string {
    return timelineOf(this.requests(filter), this.interceptor.record.forgotten);
  }

  rulesFor(user: string): NeededRules {
    return leastRules(this.interceptor.record.askedBy(user), this.server.core.env.catalog);
  }

  async snapshot(): Promise<Snapshot> {
    await settle(this.server.core.registry.store);
    return this.snapshots.take();
  }

  async restore(snapshot: Snapshot): Promise<void> {
    this.snapshots.imageOf(snapshot);
    const commit = (): Promise<void> => {
      this.interceptor.cancelWrites();
      return this.snapshots.restore(snapshot);
    };
    await (this.nodes ? this.nodes.restore(commit) : commit());
  }
}
