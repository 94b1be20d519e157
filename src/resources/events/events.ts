import type { Event } from '#catalog/types/core.v1.ts';
import type { Event as NewEvent } from '#catalog/types/events.v1.ts';
import { defineForm, type ResourceDefinition } from '../../registry/definition.ts';
import { events, REFERENCE_FIELDS } from '../core/events.ts';

export const newEvents: ResourceDefinition = defineForm<Event, NewEvent>('events.k8s.io/v1', 'events', {
  of: events,
  read: ({ involvedObject, message, source, firstTimestamp, lastTimestamp, count, reportingComponent, ...same }) => ({
    ...same,
    regarding: involvedObject,
    note: message,
    series: same.series && { ...same.series, count: same.series.count ?? 0 },
    reportingController: reportingComponent || undefined,
    reportingInstance: same.reportingInstance || undefined,
    deprecatedSource: source,
    deprecatedFirstTimestamp: firstTimestamp,
    deprecatedLastTimestamp: lastTimestamp,
    deprecatedCount: count,
  }),
  write: ({
    regarding,
    note,
    reportingController,
    deprecatedSource,
    deprecatedFirstTimestamp,
    deprecatedLastTimestamp,
    deprecatedCount,
    ...same
  }) => ({
    ...same,
    apiVersion: 'v1',
    involvedObject: regarding,
    message: note,
    series: same.series && { ...same.series, count: same.series.count || undefined },
    reportingComponent: reportingController ?? '',
    reportingInstance: same.reportingInstance ?? '',
    source: deprecatedSource,
    firstTimestamp: deprecatedFirstTimestamp,
    lastTimestamp: deprecatedLastTimestamp,
    count: deprecatedCount,
  }),
  fieldNames: {
    ...Object.fromEntries(REFERENCE_FIELDS.map((field) => [`regarding.${field}`, `involvedObject.${field}`])),
    'metadata.name': 'metadata.name',
    'metadata.namespace': 'metadata.namespace',
    reason: 'reason',
    reportingController: 'reportingComponent',
    type: 'type',
  },
});
