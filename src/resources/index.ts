import type { ResourceDefinition } from '../registry/definition.ts';
import { ADMISSION_REGISTRATION_RESOURCES } from './admissionregistration/index.ts';
import { WORKLOAD_RESOURCES } from './apps/index.ts';
import { AUTHENTICATION_RESOURCES } from './authentication/index.ts';
import { AUTHORIZATION_RESOURCES } from './authorization/index.ts';
import { CLUSTER_RESOURCES } from './cluster/index.ts';
import { leases } from './coordination/leases.ts';
import { configMaps } from './core/config-maps.ts';
import { namespaces } from './core/namespaces.ts';
import { POD_RESOURCES } from './core/pods/index.ts';
import { secrets } from './core/secrets.ts';
import { serviceAccounts } from './core/service-accounts.ts';
import { NETWORKING_RESOURCES } from './networking/index.ts';
import { clusterRoleBindings, roleBindings } from './rbac/bindings.ts';
import { clusterRoles, roles } from './rbac/roles.ts';
import { DEVICE_RESOURCES } from './resource/index.ts';
import { STORAGE_RESOURCES } from './storage/index.ts';

/** The rules of the built-in resources. The catalog says which of them a release serves. */
export const BUILT_IN_RESOURCES: readonly ResourceDefinition[] = [
  clusterRoleBindings,
  clusterRoles,
  configMaps,
  leases,
  namespaces,
  roleBindings,
  roles,
  secrets,
  serviceAccounts,
  ...POD_RESOURCES,
  ...NETWORKING_RESOURCES,
  ...STORAGE_RESOURCES,
  ...WORKLOAD_RESOURCES,
  ...CLUSTER_RESOURCES,
  ...DEVICE_RESOURCES,
  ...ADMISSION_REGISTRATION_RESOURCES,
  ...AUTHORIZATION_RESOURCES,
  ...AUTHENTICATION_RESOURCES,
];
