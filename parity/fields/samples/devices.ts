// resource.k8s.io: dynamic resource allocation.
import { condition, labels, UID } from './parts.ts';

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

export default [
  {
    apiVersion,
    kind: 'DeviceClass',
    samples: { minimal: { spec: {} }, rich: { spec: { selectors, config: [{ opaque }] } } },
  },
  { apiVersion, kind: 'ResourceClaim', samples: { minimal: { spec: {} }, rich: { spec: claim, status: claimStatus } } },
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
      selected: { spec: { driver, pool, nodeSelector, devices: [{ name: 'nic-0' }] } },
    },
  },
];
