import type { Event } from '#catalog/types/core.v1.ts';
import { ageOf, countColumn, nameColumn, textColumn, wide } from '../../registry/columns.ts';
import { defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { checkEvent } from './event-validation.ts';

export const REFERENCE_FIELDS = [
  'kind',
  'namespace',
  'name',
  'uid',
  'apiVersion',
  'resourceVersion',
  'fieldPath',
] as const;

const firstSeen = ({ firstTimestamp, eventTime }: Event): string => ageOf(firstTimestamp ?? eventTime);

function lastSeen(event: Event): string {
  if (event.series) return ageOf(event.series.lastObservedTime);
  return event.lastTimestamp ? ageOf(event.lastTimestamp) : firstSeen(event);
}

const componentOf = ({ source, reportingComponent }: Event): string => source.component ?? reportingComponent;

function sourceOf(event: Event): string {
  const instance = event.source.host ?? event.reportingInstance;
  return instance ? `${componentOf(event)}, ${instance}` : componentOf(event);
}

export const events: ResourceDefinition = defineResource<Event>('v1', 'events', {
  // The rules for metadata depend on the form, so they are in `checkEvent`.
  name: () => [],
  anyFinalizer: true,
  checksMetadataLastIn: 'v1',
  recheckMetadata: 'nothing',
  createOnUpdate: true,
  validate: checkEvent,
  deletion: { dependents: 'unsupported' },
  timeToLive: ({ settings }) => settings.eventTtlMs,
  fields: {
    ...Object.fromEntries(
      REFERENCE_FIELDS.map((field) => [`involvedObject.${field}`, (event: Event) => event.involvedObject[field] ?? '']),
    ),
    reason: ({ reason }) => reason ?? '',
    reportingComponent: ({ reportingComponent }) => reportingComponent,
    source: componentOf,
    type: ({ type }) => type ?? '',
  },
  columns: [
    textColumn('Last Seen', lastSeen),
    textColumn('Type', ({ type }) => type),
    textColumn('Reason', ({ reason }) => reason),
    textColumn('Object', ({ involvedObject: { kind = '', name } }) => kind.toLowerCase() + (name ? `/${name}` : '')),
    wide(textColumn('Subobject', ({ involvedObject }) => involvedObject.fieldPath)),
    wide(textColumn('Source', sourceOf)),
    textColumn('Message', ({ message }) => message?.trim()),
    wide(textColumn('First Seen', firstSeen)),
    wide(countColumn('Count', ({ series, count = 1 }) => (series ? series.count : count), 'string')),
    wide(nameColumn),
  ],
});
