// Messages name the fields of the core form, whichever form the client wrote.
import type { Event } from '#catalog/types/core.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsSubdomain, qualifiedName } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { anyName, checkFinalizerDomain, checkMetadataChange, nameLike } from '../../machinery/validation/metadata.ts';
import type { Call } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';

/** The core form is lenient, for old clients. That of events.k8s.io adds stricter rules. */
export function checkEvent(event: Event, check: Check, old: Event | undefined, { apiVersion, env }: Call): void {
  const isCore = apiVersion === 'v1';
  checkReport(event, check, isCore ? 'reportingComponent' : 'reportingController');
  const { name, generateName, finalizers } = event.metadata;
  if (!old && generateName) {
    const rule = isCore ? anyName : nameLike(dnsSubdomain);
    check.at('metadata.generateName').matches(generateName, (prefix) => rule(prefix, true));
  }
  if (isCore) return;

  if (old) checkMetadataChange(event.metadata, old.metadata, check.at('metadata'), env.features);
  else if (name) check.at('metadata.name').matches(name, dnsSubdomain);
  check.at('metadata.finalizers').each(finalizers, (finalizer, at) => checkFinalizerDomain(finalizer, at));
  if (event.series && !deepEqual(event.series, old?.series)) {
    check.at('series.count').holds((event.series.count ?? 0) >= 2, '', 'should be at least 2');
    check.at('series.lastObservedTime').present(event.series.lastObservedTime);
  }
  if (old) checkOnlySeriesChanges(event, old, check, env.catalog);
  else checkNewEvent(event, check);
}

function checkReport(event: Event, check: Check, controllerField: string): void {
  const { namespace = '' } = event.metadata;
  const about = event.involvedObject.namespace ?? '';
  const isInPlace = event.eventTime
    ? about !== '' || namespace === 'default' || namespace === 'kube-system'
    : namespace === (about || 'default');
  check.at('involvedObject.namespace').holds(isInPlace, about, 'does not match event.namespace');
  if (!event.eventTime) return;

  check.at(controllerField).present(event.reportingComponent);
  check.at(controllerField).matches(event.reportingComponent, qualifiedName);
  for (const field of ['reportingInstance', 'action', 'reason', 'message'] as const) {
    const limit = field === 'message' ? 1024 : 128;
    if (field !== 'message') check.at(field).present(event[field]);
    check.at(field).holds(Buffer.byteLength(event[field] ?? '') <= limit, '', `can have at most ${limit} characters`);
  }
}

function checkNewEvent(
  { eventTime, type = '', firstTimestamp, lastTimestamp, count, source }: Event,
  check: Check,
): void {
  check.at('eventTime').present(eventTime);
  check.at('type').holds(type === 'Normal' || type === 'Warning', '', `has invalid value: ${type}`);
  const deprecated = { firstTimestamp, lastTimestamp, count, source: source.component ?? source.host };
  for (const [field, value] of Object.entries(deprecated)) check.at(field).holds(!value, '', 'needs to be unset');
}

function checkOnlySeriesChanges(event: Event, old: Event, check: Check, catalog: Catalog): void {
  for (const field of ['involvedObject', 'source', 'related'] as const) {
    const schema = catalog.type(field === 'source' ? 'core.v1.EventSource' : 'core.v1.ObjectReference');
    check.at(field).immutable(event[field], old[field], internalForm(schema, event[field]));
  }
  // kube-apiserver reports a changed reason twice.
  for (const field of ['reason', 'message', 'reason', 'type', 'action', 'reportingInstance'] as const)
    check.at(field).immutable(event[field] ?? '', old[field] ?? '');
  for (const field of ['firstTimestamp', 'lastTimestamp', 'eventTime'] as const)
    check.at(field).immutable(event[field], old[field]);
  check.at('count').immutable(event.count ?? 0, old.count ?? 0);
  check.at('reportingController').immutable(event.reportingComponent, old.reportingComponent);
}
