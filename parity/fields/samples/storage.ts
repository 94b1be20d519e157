// Volumes, claims and storage.k8s.io.
import { claimSpec, condition, nodeSelector, selector, TIME, UID } from './parts.ts';
import { persistentSources } from './volume-sources.ts';

const driver = 'csi.fields.test';
const volumeSpec = { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'] };
const volumePerSource = Object.entries(persistentSources).map(([type, source]) => [
  type.toLowerCase(),
  { bare: true, spec: { ...volumeSpec, [type]: source } },
]);
const attachment = { attacher: driver, nodeName: 'node-1' };

const volumes = {
  minimal: { spec: { ...volumeSpec, hostPath: { path: '/data' } } },
  ...Object.fromEntries(volumePerSource),
  local: {
    spec: {
      capacity: { storage: '10Gi' },
      accessModes: ['ReadWriteOnce', 'ReadOnlyMany'],
      local: { path: '/disks/one', fsType: 'ext4' },
      nodeAffinity: { required: nodeSelector },
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace: 'fields', name: 'data', uid: UID },
      persistentVolumeReclaimPolicy: 'Delete',
      storageClassName: 'fast',
      mountOptions: ['noatime'],
      volumeMode: 'Filesystem',
    },
    status: { phase: 'Bound', reason: 'Claimed', message: 'in use', lastPhaseTransitionTime: TIME },
  },
  block: {
    spec: {
      ...volumeSpec,
      accessModes: ['ReadWriteOncePod'],
      volumeMode: 'Block',
      volumeAttributesClassName: 'gold',
      csi: { driver, volumeHandle: 'handle-2' },
    },
    status: { phase: 'Available' },
  },
};

const snapshot = { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'nightly' };
const claims = {
  minimal: { spec: claimSpec },
  bound: {
    spec: {
      accessModes: ['ReadWriteOnce', 'ReadOnlyMany'],
      resources: { requests: { storage: '5Gi' }, limits: { storage: '10Gi' } },
      selector,
      volumeName: 'disk',
      storageClassName: 'fast',
      volumeMode: 'Block',
      volumeAttributesClassName: 'gold',
      dataSource: snapshot,
      dataSourceRef: snapshot,
    },
    status: {
      phase: 'Bound',
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '4Gi' },
      allocatedResources: { storage: '5Gi' },
      allocatedResourceStatuses: { storage: 'NodeResizePending' },
      currentVolumeAttributesClassName: 'silver',
      modifyVolumeStatus: { targetVolumeAttributesClassName: 'gold', status: 'InProgress' },
      conditions: [condition('Resizing', { lastProbeTime: TIME })],
    },
  },
  clone: { spec: { ...claimSpec, dataSource: { kind: 'PersistentVolumeClaim', name: 'original' } } },
};

export default [
  { apiVersion: 'v1', kind: 'PersistentVolume', samples: volumes },
  { apiVersion: 'v1', kind: 'PersistentVolumeClaim', samples: claims },
  {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'StorageClass',
    samples: {
      minimal: { provisioner: driver },
      rich: {
        provisioner: driver,
        parameters: { type: 'ssd' },
        reclaimPolicy: 'Retain',
        mountOptions: ['noatime'],
        allowVolumeExpansion: true,
        volumeBindingMode: 'WaitForFirstConsumer',
        allowedTopologies: [
          { matchLabelExpressions: [{ key: 'topology.kubernetes.io/zone', values: ['east', 'west'] }] },
        ],
      },
      default: {
        dryRunOnly: true,
        metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
        provisioner: driver,
      },
    },
  },
  {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'VolumeAttributesClass',
    samples: {
      minimal: { driverName: driver, parameters: { iops: '100' } },
      rich: { driverName: driver, parameters: { iops: '500', throughput: '50MiB/s' } },
    },
  },
  {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'VolumeAttachment',
    samples: {
      minimal: { spec: { ...attachment, source: { persistentVolumeName: 'disk' } } },
      inline: {
        spec: {
          ...attachment,
          source: { inlineVolumeSpec: { accessModes: ['ReadWriteOnce'], csi: { driver, volumeHandle: 'handle-3' } } },
        },
        status: {
          attached: true,
          attachmentMetadata: { device: '/dev/sdb' },
          attachError: { time: TIME, message: 'slow', errorCode: 4 },
          detachError: { time: TIME, message: 'busy' },
        },
      },
    },
  },
  {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'CSIDriver',
    samples: {
      minimal: { spec: {} },
      rich: {
        spec: {
          attachRequired: false,
          podInfoOnMount: true,
          storageCapacity: true,
          requiresRepublish: true,
          seLinuxMount: true,
          fsGroupPolicy: 'File',
          volumeLifecycleModes: ['Persistent', 'Ephemeral'],
          tokenRequests: [{ audience: 'vault', expirationSeconds: 3600 }],
          nodeAllocatableUpdatePeriodSeconds: 60,
        },
      },
    },
  },
  {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'CSINode',
    samples: {
      minimal: { spec: { drivers: [] } },
      rich: {
        spec: {
          drivers: [{ name: driver, nodeID: 'node-1', topologyKeys: ['fields.test/zone'], allocatable: { count: 16 } }],
        },
      },
    },
  },
  {
    apiVersion: 'storage.k8s.io/v1',
    kind: 'CSIStorageCapacity',
    samples: {
      minimal: { storageClassName: 'fast' },
      rich: { storageClassName: 'fast', nodeTopology: selector, capacity: '100Gi', maximumVolumeSize: '10Gi' },
    },
  },
];
