// resource.k8s.io: dynamic resource allocation.
import { condition, labels, TIME, UID } from './parts.ts';

const apiVersion = 'resource.k8s.io/v1';
const driver = 'gpu.fields.test';
const selectors = [{ cel: { expression: `device.driver == "${driver}"` } }];
const opaque = { driver, parameters: { sharing: 'time-sliced' } };
const nodeSelector = { nodeSelectorTerms: [{ matchExpressions: [{ key: 'rack', operator: 'In', values: ['one'] }] }] };
const pool = { name: 'rack/one', generation: 1, resourceSliceCount: 2 };
const device = { driver, pool: pool.name, device: 'gpu-0' };

const claim = {
  devices: {
    requests: [
      { name: 'gpu', exactly: { deviceClassName: 'gpu', allocationMode: 'ExactCount', count: 2, selectors } },
      {
        name: 'nic',
        firstAvailable: [
          { name: 'fast', deviceClassName: 'nic', allocationMode: 'All', selectors },
          { name: 'slow', deviceClassName: 'nic' },
        ],
      },
    ],
    constraints: [{ requests: ['gpu', 'nic'], matchAttribute: 'fields.test/numa' }],
    config: [{ requests: ['nic/fast'], opaque }],
  },
};

const claimStatus = {
  allocation: {
    devices: { results: [{ request: 'gpu', ...device }], config: [{ source: 'FromClass', requests: ['gpu'], opaque }] },
    nodeSelector,
  },
  reservedFor: [{ resource: 'pods', name: 'web-0', uid: UID }],
  devices: [
    {
      ...device,
      conditions: [condition('Ready')],
      data: { temperature: 40 },
      networkData: { interfaceName: 'eth1', hardwareAddress: '02:00:00:00:00:01', ips: ['198.51.100.7/24'] },
    },
  ],
};

const attributes = {
  model: { string: 'large' },
  cores: { int: 64 },
  shared: { bool: true },
  'fields.test/firmware': { version: '1.2.3' },
};

// From here on, fields whose gates some releases have closed.
const tolerations = [
  { key: 'fields.test/worn', operator: 'Equal', value: 'yes', effect: 'NoExecute', tolerationSeconds: 60 },
];
const conditions = { bindingConditions: ['Attached'], bindingFailureConditions: ['fields.test/Failed'] };
const sharedClaim = {
  devices: {
    requests: [
      {
        name: 'gpu',
        exactly: { deviceClassName: 'gpu', adminAccess: false, tolerations, capacity: { requests: { memory: '1Gi' } } },
      },
    ],
    constraints: [{ distinctAttribute: 'fields.test/numa' }],
  },
};
const share = { ...device, shareID: UID };
const sharedStatus = {
  allocation: {
    allocationTimestamp: TIME,
    devices: {
      results: [
        {
          request: 'gpu',
          ...share,
          adminAccess: false,
          tolerations,
          consumedCapacity: { memory: '1Gi' },
          ...conditions,
        },
      ],
    },
  },
  devices: [share],
};
const counters = { memory: { value: '8Gi' } };
const parts = [
  { name: 'half-0', nodeName: 'node-1', consumesCounters: [{ counterSet: 'gpu', counters }] },
  { name: 'half-1', nodeSelector },
  { name: 'half-2', allNodes: true },
];
const sharedDevice = {
  name: 'nic-0',
  taints: [{ key: 'fields.test/worn', value: 'yes', effect: 'NoSchedule', timeAdded: TIME }],
  bindsToNode: true,
  ...conditions,
  allowMultipleAllocations: true,
  capacity: {
    lanes: { value: '8', requestPolicy: { default: '2', validValues: ['1', '2', '4'] } },
    bandwidth: { value: '10G', requestPolicy: { default: '2G', validRange: { min: '1G', max: '5G', step: '1G' } } },
  },
};

export default [
  {
    apiVersion,
    kind: 'DeviceClass',
    samples: {
      minimal: { spec: {} },
      rich: { spec: { selectors, config: [{ opaque }], extendedResourceName: 'fields.test/gpu' } },
    },
  },
  {
    apiVersion,
    kind: 'ResourceClaim',
    samples: {
      minimal: { spec: {} },
      rich: { spec: claim, status: claimStatus },
      shared: { spec: sharedClaim, status: sharedStatus },
    },
  },
  {
    apiVersion,
    kind: 'ResourceClaimTemplate',
    samples: {
      minimal: { spec: { spec: {} } },
      rich: { spec: { metadata: { labels, annotations: { note: 'copied' } }, spec: claim } },
    },
  },
  {
    apiVersion,
    kind: 'ResourceSlice',
    samples: {
      minimal: { spec: { driver, pool, allNodes: true } },
      node: {
        spec: {
          driver,
          pool,
          nodeName: 'node-1',
          devices: [{ name: 'gpu-0', attributes, capacity: { memory: { value: '16Gi' } } }, { name: 'gpu-1' }],
        },
      },
      shared: { spec: { driver, pool, allNodes: true, devices: [sharedDevice] } },
      parts: {
        needs: 'DRAPartitionableDevices',
        spec: {
          driver,
          pool,
          perDeviceNodeSelection: true,
          sharedCounters: [{ name: 'gpu', counters }],
          devices: parts,
        },
      },
      selected: { spec: { driver, pool, nodeSelector, devices: [{ name: 'nic-0' }] } },
    },
  },
];
