import type { ResourceDefinition } from '../registry/definition.ts';
import { leases } from './coordination/leases.ts';
import { configMaps } from './core/config-maps.ts';
import { namespaces } from './core/namespaces.ts';
import { secrets } from './core/secrets.ts';
import { serviceAccounts } from './core/service-accounts.ts';
import { clusterRoleBindings, roleBindings } from './rbac/bindings.ts';
import { clusterRoles, roles } from './rbac/roles.ts';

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
];
