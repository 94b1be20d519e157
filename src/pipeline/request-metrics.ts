import type { TLSSocket } from 'node:tls';
import type { Aggregator } from '../aggregation/aggregator.ts';
import type { ApiRequest, WatchSeries } from '../endpoints/api-request.ts';
import { isMutating } from '../flowcontrol/limiter.ts';
import { joinApiVersion } from '../machinery/object.ts';
import {
  counter,
  type Family,
  gauge,
  type Histogram,
  histogram,
  type Labels,
  type MetricSource,
  REQUEST_BUCKETS,
  type Scalar,
} from '../observability/metrics.ts';
import { removedIn } from '../registry/definition.ts';
import type { ResourceTable } from '../registry/resource-table.ts';
import type { Target } from '../registry/target.ts';
import { findTarget } from '../registry/target.ts';
import type { Features } from '../releases/features.ts';
import { dryRunOf, rootOf, scopeOf, verbOf } from './request-labels.ts';
import { type WatchMetrics, watchMetrics } from './watch-metrics.ts';

const CERTIFICATE_BUCKETS = [0, 0.5, 1, 2, 6, 12, 24, 48, 96, 168, 720, 2160, 4320, 8640].map((hours) => hours * 3600);
const SIZE_BUCKETS = [1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
const READS = new Set(['GET', 'LIST', 'WATCH']);
/** A request that was turned away is counted but not timed, so that anonymous clients cannot have histograms made. */
const TURNED_AWAY = new Set([0, 400, 401, 403, 405, 429]);

/** A resource's URL, or a path, with the series of its requests. */
interface Endpoint {
  readonly labels: Labels;
  readonly cells: Cell[];
}

interface Cell {
  readonly verb: string;
  readonly scope: string;
  readonly dryRun: string;
  /** All but `dry_run` and `code`. */
  readonly labels: Labels;
  readonly byCode: Map<number, Scalar>;
  answers: AnswerSeries | undefined;
  watches: WatchSeries | undefined;
}

interface AnswerSeries {
  readonly whole: Histogram;
  readonly own: Histogram;
  /** Only for reads of a resource or a path that this server answers itself. */
  readonly sizes: Histogram | undefined;
}

const endpoint = (component: string, group = '', version = '', resource = '', subresource = ''): Endpoint => ({
  labels: { component, group, version, resource, subresource },
  cells: [],
});

/** A number of requests, and the most there have lately been: at any one moment there is seldom more than the scrape. */
class Watermark {
  current = 0;
  private second = 0;
  private peak = 0;
  private peakBefore = 0;

  raise(now: number): void {
    this.advance(now);
    this.peak = Math.max(this.peak, ++this.current);
  }

  read(now: number): number {
    this.advance(now);
    return Math.max(this.peak, this.peakBefore);
  }

  private advance(now: number): void {
    const second = Math.floor(now / 1000);
    if (second === this.second) return;
    this.peakBefore = second === this.second + 1 ? this.peak : 0;
    this.peak = this.current;
    this.second = second;
  }
}

export class RequestMetrics implements MetricSource {
  private readonly all = {
    total: counter('apiserver_request_total', 'Requests that have ended.'),
    whole: histogram('apiserver_request_duration_seconds', 'Time of requests.', REQUEST_BUCKETS),
    own: histogram(
      'apiserver_request_sli_duration_seconds',
      'Time of requests, less that in queues and admission webhooks.',
      REQUEST_BUCKETS.slice(2),
    ),
    sizes: histogram('apiserver_response_sizes', 'Bytes of the answers to reads.', SIZE_BUCKETS),
    terminations: counter('apiserver_request_terminations_total', 'Requests that timed out or were shed.'),
    deprecated: gauge('apiserver_requested_deprecated_apis', '1 for a deprecated API that has been requested.'),
    longRunning: gauge('apiserver_longrunning_requests', 'Open watches and connections.'),
    inFlight: gauge('apiserver_current_inflight_requests', 'The most requests under way in the last second.'),
    certificates: histogram(
      'apiserver_client_certificate_expiration_seconds',
      'Time left on the client certificates of requests.',
      CERTIFICATE_BUCKETS,
    ),
  };
  private readonly certificates = this.all.certificates.with();
  private readonly watches: WatchMetrics;
  private readonly expiries = new WeakMap<TLSSocket, number>();
  private readonly inFlight = { readOnly: new Watermark(), mutating: new Watermark() };
  private readonly ofTargets = new WeakMap<Target, Endpoint>();
  /** By a root such as `/healthz`, or by an aggregated `apiVersion`. All that is unknown shares `''`. */
  private readonly others = new Map<string, Endpoint>();

  constructor(
    private readonly resources: ResourceTable,
    private readonly aggregator: Aggregator,
    features: Features,
  ) {
    this.watches = watchMetrics(features);
  }

  received(request: ApiRequest): void {
    const { socket } = request.exchange;
    if (!request.isLongRunning) this.watermarkOf(request).raise(request.startedAt);
    let expiry = this.expiries.get(socket);
    if (expiry === undefined) {
      expiry = Date.parse(socket.getPeerCertificate()?.valid_to);
      this.expiries.set(socket, expiry);
    }
    if (expiry) this.certificates.observe((expiry - request.receivedAt) / 1000);
  }

  /** For a long-running request that has been authorized. */
  opened(request: ApiRequest): void {
    const cell = this.cellOf(request);
    const open = this.all.longRunning.with(cell.labels);
    open.value++;
    request.exchange.onClose(() => open.value--);
    if (cell.verb !== 'WATCH' || !cell.labels.resource) return;
    cell.watches ??= this.watches.seriesOf(cell.labels);
    request.watchSeries = cell.watches;
  }

  terminated(request: ApiRequest, code: number): void {
    this.all.terminations.with({ ...this.cellOf(request).labels, code: String(code) }).value++;
  }

  ended(request: ApiRequest, status: number, milliseconds: number): void {
    if (!request.isLongRunning) this.watermarkOf(request).current--;
    const cell = this.cellOf(request);
    const { labels, dryRun, byCode } = cell;
    let total = byCode.get(status);
    if (!total) {
      total = this.all.total.with({ ...labels, dry_run: dryRun, code: String(status) });
      byCode.set(status, total);
    }
    total.value++;
    if (!request.target && TURNED_AWAY.has(status)) return;
    cell.answers ??= this.answerSeriesOf(cell);
    cell.answers.whole.observe(milliseconds / 1000);
    cell.answers.own.observe((milliseconds - request.trace.waitedMs) / 1000);
    cell.answers.sizes?.observe(request.sentBytes);
  }

  families(): Family[] {
    for (const [kind, watermark] of Object.entries(this.inFlight))
      this.all.inFlight.with({ request_kind: kind }).value = watermark.read(performance.now());
    return [...Object.values(this.all), ...this.watches.families];
  }

  forget(isGone: (labels: Labels) => boolean): void {
    for (const family of this.families()) family.forget(isGone);
  }

  private answerSeriesOf({ verb, dryRun, labels }: Cell): AnswerSeries {
    const isSized = READS.has(verb) && Boolean(labels.resource || labels.subresource);
    return {
      whole: this.all.whole.with({ ...labels, dry_run: dryRun }),
      own: this.all.own.with(labels),
      sizes: isSized ? this.all.sizes.with(labels) : undefined,
    };
  }

  private watermarkOf({ access }: ApiRequest): Watermark {
    return isMutating(access) ? this.inFlight.mutating : this.inFlight.readOnly;
  }

  private cellOf(request: ApiRequest): Cell {
    const { labels, cells } = this.endpointOf(request);
    const verb = verbOf(request);
    const scope = scopeOf(request);
    const dryRun = request.target ? dryRunOf(request) : '';
    for (const cell of cells) if (cell.verb === verb && cell.scope === scope && cell.dryRun === dryRun) return cell;
    const cell = {
      verb,
      scope,
      dryRun,
      labels: { ...labels, verb, scope },
      byCode: new Map(),
      answers: undefined,
      watches: undefined,
    };
    cells.push(cell);
    return cell;
  }

  /** Names are taken only from a URL that matches something served. */
  private endpointOf(request: ApiRequest): Endpoint {
    const { isResource, group, version, resource, subresource } = request.access;
    if (!isResource) return this.other(rootOf(request), '', '', rootOf(request));
    const target =
      request.target ?? findTarget(this.resources.find(joinApiVersion(group, version), resource), subresource);
    if (!target) {
      const apiVersion = joinApiVersion(group, version);
      return this.aggregator.remote(apiVersion)
        ? this.other(apiVersion, group, version, '')
        : this.other('', '', '', '');
    }
    let found = this.ofTargets.get(target);
    if (!found) {
      const { info } = target.resource;
      found = endpoint('apiserver', info.group, info.version, info.name, target.subresource);
      this.ofTargets.set(target, found);
      const { deprecation } = target.resource.definition;
      if (deprecation) {
        const { component: _, ...labels } = found.labels;
        const removal = info.custom ? undefined : removedIn(deprecation);
        this.all.deprecated.with({ ...labels, removed_release: removal ?? '' }).value = 1;
      }
    }
    return found;
  }

  private other(key: string, group: string, version: string, path: string): Endpoint {
    const found = this.others.get(key) ?? endpoint(version && 'aggregator', group, version, '', path);
    this.others.set(key, found);
    return found;
  }
}
