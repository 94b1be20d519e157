// What differs between releases in the groups resource, certificates, scheduling and storagemigration.
import type { FeatureRow } from './row.ts';

export const NEWER_GROUP_ROWS = {
  // Kubernetes' feature gates.
  ClusterTrustBundle: { on: '1.37', switchable: true },
  DRAAdminAccess: { on: '1.34', switchable: true },
  DRAConsumableCapacity: { on: '1.36', switchable: true },
  DRADeviceBindingConditions: { on: '1.36', switchable: true },
  DRADeviceTaintRules: { on: '1.37' },
  DRADeviceTaints: { on: '1.36', switchable: true },
  DRAExtendedResource: { on: '1.36', switchable: true },
  DRAFractionalCapacityRange: {},
  DRAPartitionableDevices: { on: '1.36', switchable: true },
  DRAPrioritizedList: { on: '1.34', switchable: true },
  DRAResourceClaimDeviceStatus: { on: '1.33', switchable: true },
  DRAResourceClaimGranularStatusAuthorization: { on: '1.36' },
  DRAWorkloadResourceClaims: {},
  DynamicResourceAllocation: { on: '1.34', switchable: true },
  GenericWorkload: {},
  PodCertificateRequest: { on: '1.37' },
  StorageVersionMigrator: { on: '1.37' },
} as const satisfies Record<string, FeatureRow>;
