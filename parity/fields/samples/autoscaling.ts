// Both versions of HorizontalPodAutoscaler. They share storage, so their sample names differ.
import { condition, simpleSelector, TIME } from './parts.ts';

const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const spec = { scaleTargetRef, maxReplicas: 10 };
const status = { observedGeneration: 1, lastScaleTime: TIME, currentReplicas: 3, desiredReplicas: 4 };
const metric = { name: 'requests', selector: simpleSelector };
const describedObject = { apiVersion: 'v1', kind: 'Service', name: 'web' };

const metrics = [
  { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 70 } } },
  {
    type: 'ContainerResource',
    containerResource: { name: 'memory', container: 'main', target: { type: 'AverageValue', averageValue: '100Mi' } },
  },
  { type: 'Pods', pods: { metric, target: { type: 'AverageValue', averageValue: '1k' } } },
  { type: 'Object', object: { metric, describedObject, target: { type: 'Value', value: '10k' } } },
  { type: 'External', external: { metric, target: { type: 'Value', value: '30' } } },
];
const currentMetrics = [
  { type: 'Resource', resource: { name: 'cpu', current: { averageUtilization: 80, averageValue: '200m' } } },
  {
    type: 'ContainerResource',
    containerResource: { name: 'memory', container: 'main', current: { averageValue: '90Mi' } },
  },
  { type: 'Pods', pods: { metric, current: { averageValue: '900' } } },
  { type: 'Object', object: { metric, describedObject, current: { value: '9k' } } },
  { type: 'External', external: { metric, current: { value: '20' } } },
];
const behavior = {
  scaleUp: {
    stabilizationWindowSeconds: 30,
    selectPolicy: 'Max',
    tolerance: '50m',
    policies: [{ type: 'Percent', value: 50, periodSeconds: 60 }],
  },
  scaleDown: { selectPolicy: 'Min', policies: [{ type: 'Pods', value: 1, periodSeconds: 120 }] },
};

export default [
  {
    apiVersion: 'autoscaling/v1',
    kind: 'HorizontalPodAutoscaler',
    samples: {
      'v1-minimal': { spec },
      'v1-rich': {
        spec: { ...spec, minReplicas: 2, targetCPUUtilizationPercentage: 70 },
        status: { ...status, currentCPUUtilizationPercentage: 80 },
      },
    },
  },
  {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    samples: {
      'v2-minimal': { spec },
      'v2-rich': {
        spec: { ...spec, minReplicas: 2, metrics, behavior },
        status: { ...status, currentMetrics, conditions: [condition('AbleToScale')] },
      },
    },
  },
];
