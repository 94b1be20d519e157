// The v1 form has fields only for CPU utilization. The rest travels as JSON in annotations, so that nothing is lost.

import type * as v1 from '#catalog/types/autoscaling.v1.ts';
import type * as v2 from '#catalog/types/autoscaling.v2.ts';
import { decodeValue } from '../../machinery/codec/decode.ts';
import { encodeJson } from '../../machinery/codec/encode-json.ts';
import { DecodeError, isMap } from '../../machinery/json/exact-parser.ts';
import { parseJson } from '../../machinery/json/parse.ts';
import type { Json, JsonObject } from '../../machinery/json/value.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { Schema } from '../../machinery/schema/schema.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { defineForm, type ResourceDefinition } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { autoscalers, CARRIED, cpuMetric, defaultBehavior, withoutCarried } from './autoscalers.ts';
import { metricToV1, metricToV2, readingToV1, readingToV2 } from './v1-metrics.ts';

interface Carried {
  metrics: v1.MetricSpec[];
  behavior: v2.HorizontalPodAutoscalerBehavior;
  currentMetrics: v1.MetricStatus[];
  conditions: v1.HorizontalPodAutoscalerCondition[];
}

const TYPES: Readonly<Record<keyof Carried, string>> = {
  metrics: '[]autoscaling.v1.MetricSpec',
  behavior: 'autoscaling.v2.HorizontalPodAutoscalerBehavior',
  currentMetrics: '[]autoscaling.v1.MetricStatus',
  conditions: '[]autoscaling.v1.HorizontalPodAutoscalerCondition',
};

/** The annotation that `defaults` adds gives each reading an average value, which the client did not send. */
const sentStatus = new WeakMap<v1.HorizontalPodAutoscalerStatus, v2.HorizontalPodAutoscalerStatus>();

export const autoscalersV1: ResourceDefinition = defineForm<v2.HorizontalPodAutoscaler, v1.HorizontalPodAutoscaler>(
  'autoscaling/v1',
  'horizontalpodautoscalers',
  {
    of: autoscalers,
    defaults(shown, _features, catalog) {
      shown.spec.minReplicas ??= 1;
      const stored = toV2(shown, catalog);
      Object.assign(shown, toV1(stored, catalog));
      sentStatus.set(shown.status, stored.status);
    },
    read: (stored, _purpose, catalog) => toV1(stored, catalog),
    write(shown, old, catalog) {
      const stored = toV2(shown, catalog);
      // An apply that changes nothing has not been through `defaults`.
      const isAsRead = old && deepEqual(stored.status, toV2(toV1(old, catalog), catalog).status);
      stored.status = sentStatus.get(shown.status) ?? (isAsRead ? old.status : stored.status);
      const { behavior } = stored.spec;
      // Rules that came without policies get no defaults, and are refused.
      if (behavior && [behavior.scaleUp, behavior.scaleDown].every((rules) => !rules || rules.policies))
        defaultBehavior(behavior);
      return stored;
    },
  },
);

const cpuTargetOf = ({ type, resource }: v2.MetricSpec): number | undefined =>
  type === 'Resource' && resource?.name === 'cpu' ? resource.target.averageUtilization : undefined;

const cpuReadingOf = ({ type, resource }: v2.MetricStatus): number | undefined =>
  type === 'Resource' && resource?.name === 'cpu' ? resource.current.averageUtilization : undefined;

function toV1({ metadata, spec, status }: v2.HorizontalPodAutoscaler, catalog: Catalog): v1.HorizontalPodAutoscaler {
  const { metrics = [], behavior, ...sameSpec } = spec;
  const { currentMetrics, conditions, ...sameStatus } = status;
  let annotations = withoutCarried(metadata);
  const carry = <Part extends keyof Carried>(part: Part, value: Carried[Part] | undefined): void => {
    if (!value || (Array.isArray(value) && value.length === 0)) return;
    const schema = catalog.type(TYPES[part]);
    const text = part === 'behavior' ? internalForm(schema, value).text : encodeJson(schema, value as Json);
    annotations = { ...annotations, [CARRIED[part]]: text };
  };
  carry('metrics', metrics.filter((metric) => cpuTargetOf(metric) === undefined).map(metricToV1));
  carry('behavior', behavior);
  carry('currentMetrics', currentMetrics?.map(readingToV1));
  carry('conditions', conditions);
  return {
    metadata: { ...metadata, annotations },
    spec: { ...sameSpec, targetCPUUtilizationPercentage: metrics.map(cpuTargetOf).find((each) => each !== undefined) },
    status: {
      ...sameStatus,
      currentReplicas: status.currentReplicas ?? 0,
      currentCPUUtilizationPercentage: currentMetrics?.map(cpuReadingOf).findLast((each) => each !== undefined),
    },
  };
}

/** Unlike a request, an annotation is read with no regard to the case of its field names. */
function withDeclaredCase(schema: Schema, value: Json): Json {
  if (schema.kind === 'list' && Array.isArray(value)) return value.map((item) => withDeclaredCase(schema.items, item));
  if (schema.kind !== 'struct' || !isMap(value)) return value;
  const renamed: JsonObject = {};
  for (const [key, item = null] of Object.entries(value)) {
    const field = schema.fields.find(({ name }) => name.toLowerCase() === key.toLowerCase());
    if (field) renamed[field.name] = withDeclaredCase(field.schema, item);
  }
  return renamed;
}

/** A malformed annotation counts as absent. */
function carried<Part extends keyof Carried>(
  { metadata }: v1.HorizontalPodAutoscaler,
  part: Part,
  catalog: Catalog,
): Carried[Part] | undefined {
  const text = metadata.annotations?.[CARRIED[part]];
  if (text === undefined) return undefined;
  const schema = catalog.type(TYPES[part]);
  try {
    const { value } = parseJson(text, { typed: true });
    return (decodeValue(schema, withDeclaredCase(schema, value)) ?? undefined) as Carried[Part] | undefined;
  } catch (error) {
    if (error instanceof DecodeError) return undefined;
    throw error;
  }
}

function toV2(shown: v1.HorizontalPodAutoscaler, catalog: Catalog): v2.HorizontalPodAutoscaler {
  const { targetCPUUtilizationPercentage: target, ...sameSpec } = shown.spec;
  const { currentCPUUtilizationPercentage: reading, ...sameStatus } = shown.status;
  const metrics = carried(shown, 'metrics', catalog)?.map(metricToV2) ?? [];
  if (target !== undefined || metrics.length === 0) metrics.push(cpuMetric(target));
  const behavior = carried(shown, 'behavior', catalog);
  const cpuReadings =
    reading === undefined
      ? []
      : [{ type: 'Resource', resource: { name: 'cpu', current: { averageUtilization: reading } } }];
  const currentMetrics = carried(shown, 'currentMetrics', catalog)?.map(readingToV2) ?? cpuReadings;
  const conditions = carried(shown, 'conditions', catalog);
  return {
    apiVersion: 'autoscaling/v2',
    kind: shown.kind,
    metadata: { ...shown.metadata, annotations: withoutCarried(shown.metadata) },
    spec: { ...sameSpec, metrics, behavior: (behavior?.scaleUp ?? behavior?.scaleDown) && behavior },
    status: {
      ...sameStatus,
      currentReplicas: sameStatus.currentReplicas || undefined,
      currentMetrics: currentMetrics.length > 0 ? currentMetrics : null,
      conditions: conditions?.length ? conditions : undefined,
    },
  };
}
