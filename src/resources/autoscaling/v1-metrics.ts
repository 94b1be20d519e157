// Metrics in the flatter shape that the annotations of the v1 form have.
import type * as v1 from '#catalog/types/autoscaling.v1.ts';
import type * as v2 from '#catalog/types/autoscaling.v2.ts';

const resourceToV1 = ({ name, target }: v2.ResourceMetricSource): v1.ResourceMetricSource => ({
  name,
  targetAverageUtilization: target.averageUtilization,
  targetAverageValue: target.averageValue,
});

const namingV1 = ({ name, selector }: v2.MetricIdentifier): Pick<v1.PodsMetricSource, 'metricName' | 'selector'> => ({
  metricName: name,
  selector,
});

const namingV2 = ({
  metricName,
  selector,
}: Pick<v1.PodsMetricSource, 'metricName' | 'selector'>): v2.MetricIdentifier => ({
  name: metricName,
  selector,
});

/** A container's metric is a resource's, with the container's name. */
const ofContainer = <From extends { container: string }, To>(metric: From | undefined, convert: (metric: From) => To) =>
  metric && { ...convert(metric), container: metric.container };

export const metricToV1 = ({ object, pods, resource, external, ...rest }: v2.MetricSpec): v1.MetricSpec => ({
  type: rest.type,
  object: object && {
    ...namingV1(object.metric),
    target: object.describedObject,
    targetValue: object.target.value ?? '0',
    averageValue: object.target.averageValue,
  },
  pods: pods && { ...namingV1(pods.metric), targetAverageValue: pods.target.averageValue ?? '0' },
  resource: resource && resourceToV1(resource),
  containerResource: ofContainer(rest.containerResource, resourceToV1),
  external: external && {
    metricName: external.metric.name,
    metricSelector: external.metric.selector,
    targetValue: external.target.value,
    targetAverageValue: external.target.averageValue,
  },
});

const resourceToV2 = ({
  name,
  targetAverageUtilization,
  targetAverageValue,
}: v1.ResourceMetricSource): v2.ResourceMetricSource => ({
  name,
  target: {
    type: targetAverageUtilization === undefined ? 'AverageValue' : 'Utilization',
    averageUtilization: targetAverageUtilization,
    averageValue: targetAverageValue,
  },
});

export const metricToV2 = ({ object, pods, resource, external, ...rest }: v1.MetricSpec): v2.MetricSpec => ({
  type: rest.type,
  object: object && {
    metric: namingV2(object),
    describedObject: object.target,
    target: {
      type: object.averageValue ? 'AverageValue' : 'Value',
      value: object.targetValue,
      averageValue: object.averageValue,
    },
  },
  pods: pods && { metric: namingV2(pods), target: { type: 'AverageValue', averageValue: pods.targetAverageValue } },
  resource: resource && resourceToV2(resource),
  containerResource: ofContainer(rest.containerResource, resourceToV2),
  external: external && {
    metric: { name: external.metricName, selector: external.metricSelector },
    target: {
      type: external.targetValue ? 'Value' : 'AverageValue',
      value: external.targetValue,
      averageValue: external.targetAverageValue,
    },
  },
});

const usageToV1 = ({ name, current }: v2.ResourceMetricStatus): v1.ResourceMetricStatus => ({
  name,
  currentAverageUtilization: current.averageUtilization,
  currentAverageValue: current.averageValue ?? '0',
});

export const readingToV1 = ({ object, pods, resource, external, ...rest }: v2.MetricStatus): v1.MetricStatus => ({
  type: rest.type,
  object: object && {
    ...namingV1(object.metric),
    target: object.describedObject,
    currentValue: object.current.value ?? '0',
    averageValue: object.current.averageValue,
  },
  pods: pods && { ...namingV1(pods.metric), currentAverageValue: pods.current.averageValue ?? '0' },
  resource: resource && usageToV1(resource),
  containerResource: ofContainer(rest.containerResource, usageToV1),
  external: external && {
    metricName: external.metric.name,
    metricSelector: external.metric.selector,
    currentValue: external.current.value ?? '0',
    currentAverageValue: external.current.averageValue,
  },
});

const usageToV2 = ({
  name,
  currentAverageUtilization,
  currentAverageValue,
}: v1.ResourceMetricStatus): v2.ResourceMetricStatus => ({
  name,
  current: { averageUtilization: currentAverageUtilization, averageValue: currentAverageValue },
});

export const readingToV2 = ({ object, pods, resource, external, ...rest }: v1.MetricStatus): v2.MetricStatus => ({
  type: rest.type,
  object: object && {
    metric: namingV2(object),
    describedObject: object.target,
    current: { value: object.currentValue, averageValue: object.averageValue },
  },
  pods: pods && { metric: namingV2(pods), current: { averageValue: pods.currentAverageValue } },
  resource: resource && usageToV2(resource),
  containerResource: ofContainer(rest.containerResource, usageToV2),
  external: external && {
    metric: { name: external.metricName, selector: external.metricSelector },
    current: { value: external.currentValue, averageValue: external.currentAverageValue },
  },
});
