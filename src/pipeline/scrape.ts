// /metrics and /metrics/slis. This is loaded at the first scrape, and Node's own metrics are gathered from then on.

import { collectDefaultMetrics, Registry } from 'prom-client';
import type { APIService } from '#catalog/types/apiregistration.v1.ts';
import { API_SERVICES, API_SERVICES_VERSION, availabilityOf } from '../aggregation/resource.ts';
import type { Environment } from '../contracts/environment.ts';
import type { View } from '../contracts/views.ts';
import type { ApiRequest } from '../endpoints/api-request.ts';
import { textPieces } from '../endpoints/chunker.ts';
import { sendPieces } from '../endpoints/send.ts';
import { WriterPool } from '../machinery/codec/writer-pool.ts';
import { qualifiedName } from '../machinery/errors/status-error.ts';
import { familyCounts } from '../observability/family-counts.ts';
import { memoryLimits } from '../observability/memory-limits.ts';
import { counter, type Family, gauge, metricSources } from '../observability/metrics.ts';
import type { ResourceTable } from '../registry/resource-table.ts';
import { gateFacts } from '../releases/feature-gates.ts';
import { versionInfo } from '../releases/version.ts';
import type { Collection } from '../storage/collection.ts';
import { type HealthCheck, PROBES } from './health.ts';
import { sweepMetrics } from './metric-sweep.ts';
import type { ProbeCounts } from './probe-counts.ts';

const TEXT_FORMAT = 'text/plain; version=0.0.4; charset=utf-8';

export interface ScrapeParts {
  readonly env: Environment;
  readonly resources: ResourceTable;
  readonly health: readonly HealthCheck[];
  readonly probes: ProbeCounts;
  readonly disabled: readonly string[];
}

export class Scraper {
  private readonly node = new Registry();
  private readonly writers = new WriterPool();
  private readonly apiServices: View<APIService>;
  private readonly changes = new WeakMap<Collection, number>();
  private readonly outages = counter(
    'aggregator_unavailable_apiservice_total',
    'Times an APIService became unavailable.',
  );

  constructor(private readonly parts: ScrapeParts) {
    collectDefaultMetrics({ register: this.node });
    // The three totals are gauges with the names of counters, which prom-client keeps for its older users.
    const misnamed = ['handles', 'requests', 'resources'].map((kind) => `nodejs_active_${kind}_total`);
    for (const name of [...parts.disabled, ...misnamed]) this.node.removeSingleMetric(name);

    this.apiServices = parts.env.views.of(API_SERVICES_VERSION, API_SERVICES);
    this.apiServices.follow((current, previous) => {
      const { status, reason = '' } = (current && availabilityOf(current)) ?? {};
      if (status === 'False' && (previous && availabilityOf(previous))?.status !== 'False')
        this.outages.with({ name: current?.metadata.name ?? '', reason }).value++;
    });
  }

  /** Returns false if there is nothing at the path. */
  async handle(request: ApiRequest): Promise<boolean> {
    const below = request.url.segments.slice(1).join('/');
    if (below !== '' && below !== 'slis') return false;
    const families = below ? [await this.healthChecks(), this.parts.probes.family] : await this.families();
    const ofNode = below ? '' : await this.node.metrics();
    await sendPieces(
      request,
      request.responseHeaders(TEXT_FORMAT),
      textPieces(this.texts(families, ofNode)),
      this.writers,
    );
    return true;
  }

  private *texts(families: readonly Family[], last: string): Generator<string> {
    for (const family of families) if (!this.parts.disabled.includes(family.name)) yield* family.expose();
    yield last;
  }

  private async families(): Promise<Family[]> {
    sweepMetrics(this.parts.env, this.parts.resources);
    const sources = [...this.parts.env.once(metricSources)];
    const families = [
      ...(await Promise.all(sources.map(async (source) => source.families()))).flat(),
      ...this.objectCounts(),
      this.availability(),
      this.outages,
      this.buildInfo(),
      this.gates(),
      ...memoryLimits(),
    ];
    return [...families, ...familyCounts(families, this.parts.disabled)];
  }

  private objectCounts(): Family[] {
    const { resources } = this.parts;
    const byName = gauge('apiserver_storage_objects', 'Stored objects.');
    const byGroup = gauge('apiserver_resource_objects', 'Stored objects.');
    const bytes = gauge('keelson_object_bytes', 'Size of the objects in memory.');
    const history = gauge('keelson_history_bytes', 'Size of the earlier versions that are in memory for watches.');
    const received = counter('apiserver_storage_events_received_total', 'Changes that came from etcd.');
    for (const info of resources.groupVersions().flatMap((each) => each.resources)) {
      if (!info.verbs.includes('watch')) continue;
      const { collection } = resources.resource(info.apiVersion, info.name).repository;
      const [{ size, window }, labels] = [collection, { group: info.group, resource: info.name }];
      byName.with({ resource: qualifiedName(info) }).value = size;
      byGroup.with(labels).value = size;
      if (size > 0) bytes.with(labels).value = collection.countBytes();
      if (window.bytes > 0) history.with(labels).value = window.bytes;
      if (this.parts.env.views.isShared) received.with(labels).value = this.changesOf(collection);
    }
    return [byName, byGroup, bytes, history, received];
  }

  /** Since the first scrape that met it. */
  private changesOf(collection: Collection): number {
    const { changes } = this;
    if (!changes.has(collection)) {
      changes.set(collection, 0);
      collection.subscribe(() => changes.set(collection, (changes.get(collection) ?? 0) + 1));
    }
    return changes.get(collection) ?? 0;
  }

  private availability(): Family {
    const family = gauge('aggregator_unavailable_apiservice', '1 for an APIService that is not available.');
    for (const each of this.apiServices.list())
      family.with({ name: each.metadata.name ?? '' }).value = availabilityOf(each)?.status === 'True' ? 0 : 1;
    return family;
  }

  private buildInfo(): Family {
    const family = gauge('kubernetes_build_info', 'Always 1, with the version in its labels.');
    const labels = Object.entries(versionInfo(this.parts.env.catalog))
      .filter(([name]) => !/^(?:emulation|minCompatibility)/.test(name))
      .map(([name, value]) => [name.replace(/[A-Z]/g, '_$&').toLowerCase(), value]);
    family.with(Object.fromEntries(labels)).value = 1;
    return family;
  }

  private gates(): Family {
    const family = gauge('kubernetes_feature_enabled', '1 for a feature gate that is open.');
    const { name, release, switched } = this.parts.env.catalog;
    const { alpha, beta } = gateFacts(name);
    for (const [gate, byDefault] of Object.entries(release.features)) {
      const stage = alpha.includes(gate) ? 'ALPHA' : beta.includes(gate) ? 'BETA' : '';
      family.with({ name: gate, stage }).value = (switched.get(gate) ?? byDefault) ? 1 : 0;
    }
    return family;
  }

  private async healthChecks(): Promise<Family> {
    const family = gauge('kubernetes_healthcheck', '1 for a health check that passes.');
    for (const check of this.parts.health) {
      const value = (await check.problem()) ? 0 : 1;
      for (const type of check.probes ?? PROBES) family.with({ name: check.name, type }).value = value;
    }
    return family;
  }
}
