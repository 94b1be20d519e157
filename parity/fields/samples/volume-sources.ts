// Every volume source, as a Pod spells it and as a PersistentVolume spells it.
import { claimSpec, labels } from './parts.ts';

const disk = { fsType: 'ext4', readOnly: true };

const sourcesWith = (secretRef) => ({
  awsElasticBlockStore: { volumeID: 'vol-1', partition: 1, ...disk },
  azureDisk: {
    diskName: 'disk',
    diskURI: '/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/disk',
    kind: 'Managed',
    cachingMode: 'ReadOnly',
    ...disk,
  },
  azureFile: { secretName: 'storage', shareName: 'share', readOnly: true },
  cephfs: {
    monitors: ['127.0.0.1:1'],
    path: '/data',
    user: 'admin',
    secretFile: '/keys/ceph',
    secretRef,
    readOnly: true,
  },
  cinder: { volumeID: 'vol-2', secretRef, ...disk },
  fc: { targetWWNs: ['500a0982991b8dc5'], lun: 2, ...disk },
  flexVolume: { driver: 'vendor/driver', options: { size: 'small' }, secretRef, ...disk },
  flocker: { datasetName: 'dataset' },
  gcePersistentDisk: { pdName: 'disk', partition: 2, ...disk },
  glusterfs: { endpoints: 'gluster', path: 'volume', readOnly: true },
  hostPath: { path: '/data/host', type: 'DirectoryOrCreate' },
  iscsi: {
    targetPortal: '127.0.0.1:1',
    portals: ['127.0.0.2:1'],
    iqn: 'iqn.2024-03.test.fields:disk',
    initiatorName: 'iqn.2024-03.test.fields:client',
    lun: 1,
    chapAuthDiscovery: true,
    chapAuthSession: true,
    secretRef,
    ...disk,
  },
  nfs: { server: '127.0.0.1', path: '/exports', readOnly: true },
  photonPersistentDisk: { pdID: 'disk-1', fsType: 'ext4' },
  portworxVolume: { volumeID: 'vol-3', ...disk },
  quobyte: { registry: '127.0.0.1:1', volume: 'volume', user: 'app', group: 'app', tenant: 'team', readOnly: true },
  rbd: { monitors: ['127.0.0.1:1'], image: 'disk', secretRef, ...disk },
  scaleIO: {
    gateway: 'https://127.0.0.1:1/api',
    system: 'main',
    volumeName: 'volume',
    protectionDomain: 'domain',
    storagePool: 'pool',
    sslEnabled: true,
    secretRef,
    readOnly: true,
  },
  storageos: { volumeName: 'volume', volumeNamespace: 'fields', secretRef, ...disk },
  vsphereVolume: {
    volumePath: '[store] disks/one.vmdk',
    fsType: 'ext4',
    storagePolicyName: 'gold',
    storagePolicyID: 'policy-1',
  },
});

const items = [{ key: 'settings', path: 'conf/settings', mode: 0o400 }];
const downwardItems = [
  { path: 'labels', fieldRef: { fieldPath: 'metadata.labels' }, mode: 0o444 },
  { path: 'cpu', resourceFieldRef: { containerName: 'main', resource: 'limits.cpu', divisor: '1m' } },
];

export const podStorageSources = sourcesWith({ name: 'storage' });

export const podLocalSources = {
  configMap: { name: 'settings', items, defaultMode: 0o440, optional: true },
  csi: {
    driver: 'csi.fields.test',
    volumeAttributes: { size: 'small' },
    nodePublishSecretRef: { name: 'storage' },
    ...disk,
  },
  downwardAPI: { items: downwardItems },
  emptyDir: { medium: 'Memory', sizeLimit: '64Mi' },
  ephemeral: { volumeClaimTemplate: { metadata: { labels }, spec: { ...claimSpec, storageClassName: 'fast' } } },
  gitRepo: { repository: 'https://127.0.0.1:1/repo.git', revision: 'main', directory: 'src' },
  image: { reference: 'data:1.0', pullPolicy: 'IfNotPresent' },
  persistentVolumeClaim: { claimName: 'data', readOnly: true },
  projected: {
    defaultMode: 0o440,
    sources: [
      { secret: { name: 'keys', items: [{ key: 'key', path: 'key' }], optional: false } },
      { configMap: { name: 'settings', items } },
      { downwardAPI: { items: downwardItems } },
      { serviceAccountToken: { audience: 'vault', expirationSeconds: 7200, path: 'token' } },
    ],
  },
  secret: { secretName: 'keys', items, optional: true },
};

const secretRef = { name: 'storage', namespace: 'fields' };
export const persistentSources = {
  ...sourcesWith(secretRef),
  azureFile: { ...podStorageSources.azureFile, secretNamespace: 'fields' },
  glusterfs: { ...podStorageSources.glusterfs, endpointsNamespace: 'fields' },
  csi: {
    driver: 'csi.fields.test',
    volumeHandle: 'handle-1',
    volumeAttributes: { size: 'small' },
    controllerPublishSecretRef: secretRef,
    controllerExpandSecretRef: secretRef,
    nodeStageSecretRef: secretRef,
    nodePublishSecretRef: secretRef,
    nodeExpandSecretRef: secretRef,
    ...disk,
  },
};
