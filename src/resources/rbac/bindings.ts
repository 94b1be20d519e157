import type { ClusterRole, RoleBinding, RoleRef, Subject } from '#catalog/types/rbac.v1.ts';
import { RBAC_GROUP, RBAC_VERSION } from '../../kind-helpers/policy-rules.ts';
import { notFound, quote, unclassified } from '../../machinery/errors/status-error.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { type Check, Verbatim } from '../../machinery/validation/check.ts';
import { dnsSubdomain, pathSegment } from '../../machinery/validation/formats.ts';
import { ageColumn, nameColumn, textColumn, wide } from '../../registry/columns.ts';
import { type Call, type Column, defineResource, type ResourceDefinition } from '../../registry/definition.ts';
import { changesOnlyOwnership, escalationProblem, mayBypass, refuseIf } from './escalation.ts';

function checkSubject({ kind, name, apiGroup = '', namespace }: Subject, check: Check, namespaced: boolean): void {
  check.at('name').present(name);
  if (!check.at('kind').oneOf(kind, ['ServiceAccount', 'User', 'Group'])) return;
  if (kind === 'ServiceAccount' && name) check.at('name').matches(name, dnsSubdomain);
  check.at('apiGroup').oneOf(apiGroup, [kind === 'ServiceAccount' ? '' : RBAC_GROUP]);
  if (kind === 'ServiceAccount' && !namespaced) check.at('namespace').present(namespace);
}

async function preventEscalation({ kind, name }: RoleRef, resource: string, call: Call): Promise<void> {
  const roles = kind === 'Role' ? 'roles' : 'clusterroles';
  if (await mayBypass(call, 'bind', roles, name)) return;
  if (kind !== 'Role' && kind !== 'ClusterRole') throw unclassified(`unsupported role reference kind: ${quote(kind)}`);
  const role = call.env.views.of<ClusterRole>(RBAC_VERSION, roles).get(name, kind === 'Role' ? call.namespace : '');
  const missing = call.env.features.has('MissingRoleNamedAsBinding') ? resource : roles;
  if (!role) throw notFound({ group: RBAC_GROUP, name: missing }, name);
  refuseIf(escalationProblem(call, role.rules ?? []), resource, call);
}

const subjectsColumn = (title: string, kind: string): Column<RoleBinding> =>
  wide(
    textColumn(title, ({ subjects = [] }) =>
      subjects
        .filter((subject) => subject.kind === kind)
        .map(({ name, namespace = '' }) => (kind === 'ServiceAccount' ? `${namespace}/${name}` : name))
        .join(', '),
    ),
  );

const defineBindings = (resource: string, roleKinds: string[]): ResourceDefinition =>
  defineResource<RoleBinding>(RBAC_VERSION, resource, {
    name: pathSegment,
    createOnUpdate: true,
    recheckMetadata: 'both',
    repeatsCreateChecks: true,
    defaults({ roleRef, subjects = [] }) {
      roleRef.apiGroup ||= RBAC_GROUP;
      for (const subject of subjects)
        if (subject.kind === 'User' || subject.kind === 'Group') subject.apiGroup ??= RBAC_GROUP;
    },
    prepare: (binding, old, write) =>
      changesOnlyOwnership(binding, old) ? undefined : preventEscalation(binding.roleRef, resource, write),
    validate({ roleRef, subjects }, check, old) {
      check.at('roleRef.apiGroup').oneOf(roleRef.apiGroup, [RBAC_GROUP]);
      check.at('roleRef.kind').oneOf(roleRef.kind, roleKinds);
      if (check.at('roleRef.name').present(roleRef.name)) check.at('roleRef.name').matches(roleRef.name, pathSegment);
      check.at('subjects').each(subjects, (subject, at) => checkSubject(subject, at, resource === 'rolebindings'));
      if (old && !deepEqual(roleRef, old.roleRef)) {
        const shown = JSON.stringify({ APIGroup: roleRef.apiGroup, Kind: roleRef.kind, Name: roleRef.name });
        check.at('roleRef').invalid(new Verbatim(shown), 'cannot change roleRef');
      }
    },
    columns: [
      nameColumn,
      textColumn('Role', ({ roleRef }) => `${roleRef.kind}/${roleRef.name}`),
      ageColumn,
      subjectsColumn('Users', 'User'),
      subjectsColumn('Groups', 'Group'),
      subjectsColumn('ServiceAccounts', 'ServiceAccount'),
    ],
  });

export const roleBindings: ResourceDefinition = defineBindings('rolebindings', ['Role', 'ClusterRole']);
export const clusterRoleBindings: ResourceDefinition = defineBindings('clusterrolebindings', ['ClusterRole']);
