import type {
  HorizontalPodAutoscaler as Autoscaler,
  CrossVersionObjectReference,
  HPAScalingRules,
  MetricSpec,
  MetricTarget,
} from '#catalog/types/autoscaling.v2.ts';
import { groupOf } from '../../machinery/object.ts';
import { Quantity } from '../../machinery/quantity.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel, type Format, pathSegment } from '../../machinery/validation/formats.ts';
import type { Write } from '../../registry/definition.ts';
import type { Features } from '../../releases/features.ts';
import { checkContainerResourceName } from '../core/pods/validation/resource-names.ts';

/** Of a metric that has several sources, the first in this order is checked. */
const SOURCES = [
  ['Object', 'object'],
  ['External', 'external'],
  ['Pods', 'pods'],
  ['Resource', 'resource'],
  ['ContainerResource', 'containerResource'],
] as const;

const anyText: Format = () => [];
const groupVersion: Format = (text) =>
  text.split('/', 3).length > 2 ? [`unexpected GroupVersion string: ${text}`] : [];
const withGroup: Format = (text) =>
  groupOf(text) || groupVersion(text).length > 0 ? groupVersion(text) : ['apiVersion must specify API group'];

export function checkAutoscaler({ spec }: Autoscaler, root: Check, old: Autoscaler | undefined, { env }: Write): void {
  const check = root.at('spec');
  const { minReplicas = 1, maxReplicas, scaleTargetRef: target, metrics, behavior } = spec;
  const least = env.features.has('HPAScaleToZero') || old?.spec.minReplicas === 0 ? 0 : 1;
  check.at('minReplicas').holds(minReplicas >= least, minReplicas, `must be greater than or equal to ${least}`);
  if (!env.features.has('MaxReplicasRequired')) check.at('maxReplicas').positive(maxReplicas);
  else if (check.at('maxReplicas').present(maxReplicas))
    check.at('maxReplicas').holds(maxReplicas >= 1, maxReplicas, 'must be greater than or equal to 1');
  check
    .at('maxReplicas')
    .holds(maxReplicas >= minReplicas, maxReplicas, 'must be greater than or equal to `minReplicas`');

  const oldTarget = old?.spec.scaleTargetRef;
  const isSameKind = oldTarget?.kind === target.kind && oldTarget.apiVersion === target.apiVersion;
  const checksVersions = env.features.has('AutoscalerTargetGroupValidation');
  const ownFormat = target.kind === 'ReplicationController' ? groupVersion : withGroup;
  checkReference(target, check.at('scaleTargetRef'), isSameKind || !checksVersions ? anyText : ownFormat);

  const hadMalformed = old?.spec.metrics?.some(
    ({ object }) => groupVersion(object?.describedObject.apiVersion ?? '').length > 0,
  );
  check
    .at('metrics')
    .each(metrics, (metric, at) =>
      checkMetric(metric, at, hadMalformed || !checksVersions ? anyText : groupVersion, env.features),
    );
  if (minReplicas === 0 && !metrics?.some(({ type }) => type === 'Object' || type === 'External'))
    check
      .at('metrics')
      .forbidden('must specify at least one Object or External metric to support scaling to zero replicas');

  if (behavior?.scaleUp) checkRules(behavior.scaleUp, check.at('behavior.scaleUp'));
  if (behavior?.scaleDown) checkRules(behavior.scaleDown, check.at('behavior.scaleDown'));
}

function checkReference(reference: CrossVersionObjectReference, check: Check, apiVersion: Format): void {
  for (const field of ['kind', 'name'] as const)
    if (check.at(field).present(reference[field])) check.at(field).matches(reference[field], pathSegment);
  check.at('apiVersion').matches(reference.apiVersion, apiVersion);
}

function checkMetric(metric: MetricSpec, check: Check, apiVersion: Format, features: Features): void {
  const isClosed = metric.type === 'ContainerResource' && !features.has('HPAContainerMetrics');
  const hint = isClosed ? ' (only allowed when HPAContainerMetrics feature is enabled)' : '';
  const types = SOURCES.map(([type]) => type).sort();
  check.at('type').present(metric.type, 'must specify a metric source type');
  // kube-apiserver reports an unknown type twice.
  if (!check.at('type').oneOf(metric.type, types)) check.at('type').unsupported(metric.type, types);

  const given = SOURCES.filter(([, field]) => metric[field]);
  for (const [type, field] of SOURCES) {
    if (type === metric.type)
      check.at(field).present(metric[field], `must populate information for the given metric source${hint}`);
    else if (metric[field] && given.length > 1) check.at(field).forbidden('must populate the given metric source only');
  }
  const field = given[0]?.[1];
  if (field) checkSource(metric, field, check.at(field), apiVersion);
}

function checkSource(metric: MetricSpec, field: (typeof SOURCES)[number][1], check: Check, apiVersion: Format): void {
  const source = metric[field];
  if (!source) return;
  checkTarget(source.target, check.at('target'));
  const { value, averageValue, averageUtilization } = source.target;
  const atAverage = check.at('target.averageValue');

  if ('metric' in source) {
    const atName = check.at('metric.name');
    if (atName.present(source.metric.name, 'must specify a metric name'))
      atName.matches(source.metric.name, pathSegment);
  } else {
    const isNamed = check.at('name').present(source.name, 'must specify a resource name');
    if ('container' in source) {
      if (isNamed) checkContainerResourceName(source.name, check.at('name'));
      if (check.at('container').present(source.container, 'must specify a container'))
        check.at('container').matches(source.container, dnsLabel);
    }
    if (averageUtilization !== undefined && averageValue)
      atAverage.forbidden('may not set both a target raw value and a target utilization');
    if (averageUtilization === undefined && !averageValue)
      check.at('target.averageUtilization').required('must set either a target raw value or a target utilization');
  }

  if ('describedObject' in source) {
    checkReference(source.describedObject, check.at('describedObject'), apiVersion);
    atAverage.present(value ?? averageValue, 'must set either a target value or averageValue');
  } else if (field === 'external') {
    atAverage.present(value ?? averageValue, 'must set either a target value for metric or a per-pod target');
    if (value && averageValue)
      check.at('target.value').forbidden('may not set both a target value for metric and a per-pod target');
  } else if (field === 'pods') atAverage.present(averageValue, 'must specify a positive target averageValue');
}

function checkTarget(target: MetricTarget, check: Check): void {
  const { type } = target;
  check.at('type').present(type, 'must specify a metric target type');
  check
    .at('type')
    .holds(
      ['Utilization', 'Value', 'AverageValue'].includes(type),
      type,
      'must be either Utilization, Value, or AverageValue',
    );
  for (const field of ['value', 'averageValue'] as const) {
    const quantity = target[field];
    if (quantity) check.at(field).holds(Quantity.parse(quantity).sign > 0, quantity, 'must be positive');
  }
  check.at('averageUtilization').positive(target.averageUtilization);
}

function checkRules(
  { stabilizationWindowSeconds: window = 0, selectPolicy, policies, tolerance }: HPAScalingRules,
  check: Check,
): void {
  check.at('stabilizationWindowSeconds').holds(window >= 0, window, 'must be greater than or equal to zero');
  check.at('stabilizationWindowSeconds').holds(window <= 3600, window, 'must be less than or equal to 3600');
  if (selectPolicy !== undefined) check.at('selectPolicy').oneOf(selectPolicy, ['Disabled', 'Max', 'Min']);
  if (tolerance?.startsWith('-')) check.at('tolerance').invalid(tolerance, 'must be greater than or equal to 0');
  check.at('policies').present(policies, 'must specify at least one Policy');
  check.at('policies').each(policies, ({ type, value, periodSeconds }, at) => {
    at.at('type').oneOf(type, ['Percent', 'Pods']);
    at.at('value').holds(value > 0, value, 'must be greater than zero');
    at.at('periodSeconds').holds(periodSeconds > 0, periodSeconds, 'must be greater than zero');
    at.at('periodSeconds').holds(periodSeconds <= 1800, periodSeconds, 'must be less than or equal to 1800');
  });
}
