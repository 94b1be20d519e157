import type { ClusterRole, RoleBinding } from '#catalog/types/rbac.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { missingPermissions, RBAC_VERSION } from '../kind-helpers/policy-rules.ts';
import { deepEqual } from '../machinery/json/value.ts';
import { asObject, type KubeObject } from '../machinery/object.ts';

const AUTO_UPDATE = 'rbac.authorization.kubernetes.io/autoupdate';

/** What `have` lacks of `wanted`, after what it has. `have` itself if that is nothing. */
function withMissing<T>(have: T[] | undefined, wanted: T[] | undefined): T[] | undefined {
  const missing = (wanted ?? []).filter((item) => !have?.some((each) => deepEqual(each, item)));
  return missing.length > 0 ? [...(have ?? []), ...missing] : have;
}

function repairedRole(role: ClusterRole, wanted: ClusterRole): ClusterRole {
  const missing = missingPermissions(role.rules ?? [], wanted.rules ?? []);
  const clusterRoleSelectors = withMissing(
    role.aggregationRule?.clusterRoleSelectors,
    wanted.aggregationRule?.clusterRoleSelectors,
  );
  return {
    ...role,
    rules: missing.length > 0 ? [...(role.rules ?? []), ...missing] : role.rules,
    aggregationRule: wanted.aggregationRule && { clusterRoleSelectors },
  };
}

const repairedBinding = (binding: RoleBinding, { roleRef, subjects }: RoleBinding): RoleBinding =>
  deepEqual(binding.roleRef, roleRef)
    ? { ...binding, subjects: withMissing(binding.subjects, subjects) }
    : { ...binding, roleRef, subjects };

async function reconcile<T extends KubeObject>(
  { views, client }: Environment,
  resource: string,
  wanted: T,
  repair: (existing: T, wanted: T) => T,
): Promise<unknown> {
  const { name = '', namespace = '', labels, annotations } = wanted.metadata;
  const existing = views.of<T>(RBAC_VERSION, resource).get(name, namespace);
  if (!existing) return client.create<T>(RBAC_VERSION, resource, wanted);
  const { metadata } = existing;
  if (metadata.annotations?.[AUTO_UPDATE] === 'false') return undefined;

  const repaired = {
    ...repair(existing, wanted),
    metadata: {
      ...metadata,
      labels: { ...labels, ...metadata.labels },
      annotations: { ...annotations, ...metadata.annotations },
    },
  };
  if (deepEqual(repaired, existing)) return undefined;
  if (!('roleRef' in existing && 'roleRef' in wanted) || deepEqual(existing.roleRef, wanted.roleRef))
    return client.update(RBAC_VERSION, resource, repaired);
  // The role of a binding cannot be changed.
  await client.delete(RBAC_VERSION, resource, name, namespace);
  return client.create<T>(RBAC_VERSION, resource, wanted);
}

/** Makes the default roles and bindings, and gives back what they have lost. What users have added stays. */
export async function bootstrapRbac(env: Environment): Promise<void> {
  const all = <T extends KubeObject>(resource: string, repair: (existing: T, wanted: T) => T): Promise<unknown>[] =>
    env.catalog.bootstrap(resource).map((wanted) => reconcile(env, resource, asObject<T>(wanted), repair));
  await Promise.all([
    ...all('clusterroles', repairedRole),
    ...all('roles', repairedRole),
    ...all('clusterrolebindings', repairedBinding),
    ...all('rolebindings', repairedBinding),
  ]);
}
