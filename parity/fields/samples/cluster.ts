// Namespaces, nodes, limits and scheduling classes. Limits live in a namespace that holds nothing else.
import { condition, TIME } from './parts.ts';

const nodeResources = {
  cpu: '8',
  memory: '32Gi',
  pods: '110',
  'ephemeral-storage': '100Gi',
  'hugepages-2Mi': '0',
  'fields.test/widget': '2',
};
const configSource = {
  configMap: {
    namespace: 'fields',
    name: 'kubelet',
    uid: 'config-1',
    resourceVersion: '7',
    kubeletConfigKey: 'config',
  },
};

const nodeStatus = {
  capacity: nodeResources,
  allocatable: { ...nodeResources, cpu: '7500m' },
  phase: 'Running',
  conditions: [condition('Ready', { lastHeartbeatTime: TIME })],
  addresses: [
    { type: 'InternalIP', address: '127.0.0.1' },
    { type: 'Hostname', address: 'localhost' },
  ],
  daemonEndpoints: { kubeletEndpoint: { Port: 1 } },
  nodeInfo: {
    machineID: 'machine',
    systemUUID: 'system',
    bootID: 'boot',
    kernelVersion: '6.1.0',
    osImage: 'Linux',
    containerRuntimeVersion: 'runtime://1.0',
    kubeletVersion: 'v1.34.0',
    kubeProxyVersion: 'v1.34.0',
    operatingSystem: 'linux',
    architecture: 'amd64',
    swap: { capacity: 1024 },
  },
  images: [{ names: ['app:1.0'], sizeBytes: 1000000 }],
  volumesInUse: ['kubernetes.io/csi/disk'],
  volumesAttached: [{ name: 'kubernetes.io/csi/disk', devicePath: '/dev/sdb' }],
  config: { assigned: configSource, error: 'not loaded' },
  runtimeHandlers: [{ name: 'runc', features: { recursiveReadOnlyMounts: true, userNamespaces: true } }],
  features: { supplementalGroupsPolicy: true },
};

const hard = {
  pods: '10',
  'requests.cpu': '4',
  'limits.memory': '8Gi',
  'count/deployments.apps': '5',
  'requests.fields.test/widget': '2',
};

export default [
  {
    apiVersion: 'v1',
    kind: 'Namespace',
    samples: {
      minimal: {},
      rich: {
        metadata: {
          labels: {
            'pod-security.kubernetes.io/enforce': 'baseline',
            'pod-security.kubernetes.io/enforce-version': 'v1.28',
          },
        },
        spec: { finalizers: ['fields.test/hold'] },
        status: { phase: 'Active', conditions: [condition('NamespaceContentRemaining')] },
      },
    },
  },
  {
    apiVersion: 'v1',
    kind: 'Node',
    samples: {
      minimal: {},
      rich: {
        spec: {
          podCIDR: '198.51.100.0/24',
          podCIDRs: ['198.51.100.0/24', '2001:db8:1::/64'],
          providerID: 'sample://node-1',
          unschedulable: true,
          taints: [
            { key: 'dedicated', value: 'web', effect: 'NoSchedule' },
            { key: 'fields.test/drain', effect: 'NoExecute', timeAdded: TIME },
          ],
        },
        status: nodeStatus,
      },
    },
  },
  {
    apiVersion: 'v1',
    kind: 'LimitRange',
    namespace: 'fields-limits',
    samples: {
      minimal: { spec: { limits: [] } },
      rich: {
        spec: {
          limits: [
            {
              type: 'Container',
              min: { cpu: '100m', memory: '16Mi' },
              defaultRequest: { cpu: '250m' },
              default: { cpu: '500m' },
              max: { cpu: '2', memory: '1Gi' },
              maxLimitRequestRatio: { cpu: '4' },
            },
            { type: 'Pod', min: { cpu: '100m' }, max: { cpu: '4' } },
            { type: 'PersistentVolumeClaim', min: { storage: '1Gi' }, max: { storage: '10Gi' } },
          ],
        },
      },
    },
  },
  {
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    namespace: 'fields-limits',
    samples: {
      minimal: {},
      rich: { spec: { hard }, status: { hard, used: { pods: '2', 'requests.cpu': '500m' } } },
      scoped: {
        spec: {
          hard: { pods: '5', cpu: '2' },
          scopes: ['NotTerminating', 'NotBestEffort'],
          scopeSelector: {
            matchExpressions: [
              { scopeName: 'PriorityClass', operator: 'In', values: ['high'] },
              { scopeName: 'CrossNamespacePodAffinity', operator: 'Exists' },
            ],
          },
        },
      },
    },
  },
  {
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    samples: {
      minimal: { value: 0 },
      rich: { value: 1000, description: 'for samples', preemptionPolicy: 'Never', globalDefault: false },
      default: { dryRunOnly: true, value: 0, globalDefault: true },
    },
  },
  {
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    samples: {
      minimal: { handler: 'runc' },
      rich: {
        handler: 'sandbox',
        overhead: { podFixed: { cpu: '100m', memory: '64Mi' } },
        scheduling: {
          nodeSelector: { sandbox: 'yes' },
          tolerations: [
            { key: 'sandbox', operator: 'Equal', value: 'yes', effect: 'NoExecute', tolerationSeconds: 30 },
          ],
        },
      },
    },
  },
];
