import type {
  HorizontalPodAutoscaler as Autoscaler,
  HorizontalPodAutoscalerBehavior as Behavior,
  MetricSpec,
  MetricStatus,
} from '#catalog/types/autoscaling.v2.ts';
import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { hadEmptyList } from '../../machinery/codec/empty-lists.ts';
import { ageColumn, countColumn, nameColumn, textColumn } from '../../registry/columns.ts';
import { type Column, defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { checkCounts } from '../apps/workload.ts';
import { checkAutoscaler } from './validation.ts';

/** The annotations in which the v1 form carries what it has no fields for. */
export const CARRIED = {
  metrics: 'autoscaling.alpha.kubernetes.io/metrics',
  behavior: 'autoscaling.alpha.kubernetes.io/behavior',
  currentMetrics: 'autoscaling.alpha.kubernetes.io/current-metrics',
  conditions: 'autoscaling.alpha.kubernetes.io/conditions',
} as const;

export function withoutCarried({ annotations = {} }: ObjectMeta): ObjectMeta['annotations'] {
  const carried: string[] = Object.values(CARRIED);
  const others = Object.entries(annotations).filter(([key]) => !carried.includes(key));
  return others.length > 0 ? Object.fromEntries(others) : undefined;
}

export const cpuMetric = (averageUtilization = 80): MetricSpec => ({
  type: 'Resource',
  resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization } },
});

export function defaultBehavior(behavior: Behavior): void {
  behavior.scaleUp ??= {};
  behavior.scaleUp.stabilizationWindowSeconds ??= 0;
  behavior.scaleUp.selectPolicy ??= 'Max';
  // An empty list gets no default, and is refused.
  if (!hadEmptyList(behavior.scaleUp, 'policies'))
    behavior.scaleUp.policies ??= [
      { type: 'Pods', value: 4, periodSeconds: 15 },
      { type: 'Percent', value: 100, periodSeconds: 15 },
    ];
  behavior.scaleDown ??= {};
  behavior.scaleDown.selectPolicy ??= 'Max';
  if (!hadEmptyList(behavior.scaleDown, 'policies'))
    behavior.scaleDown.policies ??= [{ type: 'Percent', value: 100, periodSeconds: 15 }];
}

export const autoscalers: ResourceDefinition = defineResource<Autoscaler>(
  'autoscaling/v2',
  'horizontalpodautoscalers',
  {
    defaults({ metadata, spec }) {
      metadata.annotations = withoutCarried(metadata);
      spec.minReplicas ??= 1;
      spec.metrics ??= [cpuMetric()];
      if (spec.behavior) defaultBehavior(spec.behavior);
    },
    prepare({ spec: { behavior, metrics = [] } }, old, { env }) {
      if (!env.features.has('HPAContainerMetrics') && !old?.spec.metrics?.some((metric) => metric.containerResource))
        for (const metric of metrics) metric.containerResource = undefined;
      const isInUse = old?.spec.behavior?.scaleUp?.tolerance ?? old?.spec.behavior?.scaleDown?.tolerance;
      if (isInUse || env.features.has('HPAConfigurableTolerance')) return;
      for (const rules of [behavior?.scaleUp, behavior?.scaleDown]) if (rules) rules.tolerance = undefined;
    },
    generation: ({ spec }) => spec,
    validate: checkAutoscaler,
    subresources: {
      status: {
        validate: ({ status }, check) =>
          checkCounts(status, check.at('status'), ['currentReplicas', 'desiredReplicas']),
      },
    },
    columns: columnsWith(progressByName),
    without: { AutoscalerTargetsNamed: { columns: columnsWith(progressOf) }, HPAGeneration: { generation: undefined } },
  },
);

function columnsWith(progress: typeof progressOf): Column<Autoscaler>[] {
  return [
    nameColumn,
    textColumn('Reference', ({ spec: { scaleTargetRef } }) => `${scaleTargetRef.kind}/${scaleTargetRef.name}`),
    textColumn('Targets', ({ spec: { metrics = [] }, status }) => {
      const shown = metrics.slice(0, 2).map((metric, index) => progress(metric, status.currentMetrics?.[index]));
      return shown.join(', ') + (metrics.length > 2 ? ` + ${metrics.length - 2} more...` : '');
    }),
    textColumn('MinPods', ({ spec }) => String(spec.minReplicas)),
    countColumn('MaxPods', ({ spec }) => spec.maxReplicas, 'string'),
    countColumn('Replicas', ({ status }) => status.currentReplicas, 'string'),
    ageColumn,
  ];
}

function progressByName(metric: MetricSpec, status: MetricStatus | undefined): string {
  const resource = metric.resource ?? metric.containerResource;
  return `${resource ? `${resource.name}: ` : ''}${progressOf(metric, status)}`;
}

function progressOf(metric: MetricSpec, status: MetricStatus | undefined): string {
  const ratio = (current: string | undefined, target: string | undefined): string =>
    `${current ?? '<unknown>'}/${target ?? '<nil>'}`;
  const resource = metric.resource ?? metric.containerResource;
  if (resource) {
    const { current } = status?.[metric.resource ? 'resource' : 'containerResource'] ?? {};
    const { averageValue, averageUtilization } = resource.target;
    const used = current?.averageUtilization === undefined ? undefined : `${current.averageUtilization}%`;
    return averageValue ? ratio(current?.averageValue, averageValue) : ratio(used, `${averageUtilization}%`);
  }
  if (metric.pods) return ratio(status?.pods?.current.averageValue, metric.pods.target.averageValue);
  const source = metric.object ? 'object' : 'external';
  const [target, current] = [metric[source]?.target, status?.[source]?.current];
  return target?.averageValue
    ? `${ratio(current?.averageValue, target.averageValue)} (avg)`
    : ratio(current?.value, target?.value);
}
