// Controllers that keep pods running, and what scales or protects them.
import { claimSpec, condition, labels, podTemplate, selector, simpleSelector, TIME } from './parts.ts';

const minimal = { spec: { selector: simpleSelector, template: podTemplate() } };
const common = { selector, template: podTemplate(), minReadySeconds: 5 };
const replicaCounts = { replicas: 3, readyReplicas: 2, availableReplicas: 1, observedGeneration: 1 };
const replicaSetStatus = { ...replicaCounts, fullyLabeledReplicas: 3, conditions: [condition('ReplicaFailure')] };

export default [
  {
    apiVersion: 'v1',
    kind: 'ReplicationController',
    samples: {
      minimal: { spec: { template: podTemplate() } },
      rich: { spec: { ...common, replicas: 3, selector: labels }, status: replicaSetStatus },
    },
  },
  {
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    samples: { minimal, rich: { spec: { ...common, replicas: 3 }, status: replicaSetStatus } },
  },
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    samples: {
      minimal,
      rolling: {
        spec: {
          ...common,
          replicas: 3,
          revisionHistoryLimit: 4,
          progressDeadlineSeconds: 300,
          paused: true,
          strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '50%', maxUnavailable: 1 } },
        },
        status: {
          ...replicaCounts,
          updatedReplicas: 2,
          unavailableReplicas: 2,
          collisionCount: 1,
          conditions: [condition('Available', { lastUpdateTime: TIME })],
        },
      },
      recreate: { spec: { ...minimal.spec, strategy: { type: 'Recreate' } } },
    },
  },
  {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    samples: {
      minimal,
      rolling: {
        spec: {
          ...common,
          replicas: 3,
          serviceName: 'web',
          revisionHistoryLimit: 4,
          podManagementPolicy: 'Parallel',
          ordinals: { start: 1 },
          updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 1, maxUnavailable: 2 } },
          persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete', whenScaled: 'Retain' },
          volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { ...claimSpec, storageClassName: 'fast' } }],
        },
        status: {
          ...replicaCounts,
          currentReplicas: 2,
          updatedReplicas: 1,
          currentRevision: 'web-1',
          updateRevision: 'web-2',
          collisionCount: 1,
          conditions: [condition('Ready')],
        },
      },
      'on-delete': { spec: { ...minimal.spec, updateStrategy: { type: 'OnDelete' } } },
    },
  },
  {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    samples: {
      minimal,
      rolling: {
        spec: {
          ...common,
          revisionHistoryLimit: 4,
          updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '10%', maxUnavailable: 0 } },
        },
        status: {
          currentNumberScheduled: 3,
          desiredNumberScheduled: 4,
          numberMisscheduled: 1,
          numberReady: 2,
          numberAvailable: 2,
          numberUnavailable: 2,
          updatedNumberScheduled: 3,
          observedGeneration: 1,
          collisionCount: 1,
          conditions: [condition('Ready')],
        },
      },
      'on-delete': { spec: { ...minimal.spec, updateStrategy: { type: 'OnDelete' } } },
    },
  },
  {
    apiVersion: 'apps/v1',
    kind: 'ControllerRevision',
    samples: {
      minimal: { revision: 0, data: {} },
      rich: { revision: 3, data: { spec: { replicas: 2, note: 'any JSON' } } },
    },
  },
  {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    samples: {
      minimal: {},
      available: {
        spec: { minAvailable: '50%', selector, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
        status: {
          observedGeneration: 1,
          disruptionsAllowed: 1,
          currentHealthy: 3,
          desiredHealthy: 2,
          expectedPods: 4,
          disruptedPods: { 'web-0': TIME },
          conditions: [condition('DisruptionAllowed', { observedGeneration: 1 })],
        },
      },
      unavailable: { spec: { maxUnavailable: 1, selector: simpleSelector } },
    },
  },
];
