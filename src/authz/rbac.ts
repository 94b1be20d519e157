import type { ClusterRole, PolicyRule, Role, RoleBinding, RoleRef, Subject } from '#catalog/types/rbac.v1.ts';
import type { Access, Authorizer, Decision, RuleResolver } from '../contracts/authorizer.ts';
import { serviceAccountUserName, type User } from '../contracts/user.ts';
import type { View, Views } from '../contracts/views.ts';
import { RBAC_GROUP, RBAC_VERSION, ruleAllows } from '../kind-helpers/policy-rules.ts';
import { quote } from '../machinery/errors/status-error.ts';
import { joinMessages } from '../machinery/validation/check.ts';

/** One subject of one binding. */
interface Grant {
  /** Its namespace and name. */
  readonly binding: string;
  readonly roleRef: RoleRef;
  /** Empty for a ClusterRoleBinding. */
  readonly namespace: string;
  readonly allowed: Decision;
}

/** The grants of one user or group: by namespace, then by the binding's name. */
type Grants = Map<string, Map<string, Grant>>;

type Test = (grant: Grant) => boolean | undefined;

function firstOf(grants: Map<string, Grant> | undefined, isWanted: Test): Grant | undefined {
  if (grants) for (const grant of grants.values()) if (isWanted(grant)) return grant;
  return undefined;
}

const NO_OPINION: Decision = { verdict: 'none', reason: '' };

function describe({ metadata: { name = '', namespace }, roleRef }: RoleBinding, subject: Subject): string {
  const binding = namespace ? `RoleBinding ${quote(`${name}/${namespace}`)}` : `ClusterRoleBinding ${quote(name)}`;
  const to = subject.kind === 'ServiceAccount' ? `${subject.name}/${subject.namespace ?? namespace}` : subject.name;
  return `RBAC: allowed by ${binding} of ${roleRef.kind} ${quote(roleRef.name)} to ${subject.kind} ${quote(to)}`;
}

/** Bindings are indexed by subject, so that a check costs by the caller's own bindings and not by the cluster's. */
export class Rbac implements Authorizer, RuleResolver {
  private readonly byUser = new Map<string, Grants>();
  private readonly byGroup = new Map<string, Grants>();
  private readonly roles: View<Role>;
  private readonly clusterRoles: View<ClusterRole>;

  constructor(views: Views) {
    this.roles = views.of(RBAC_VERSION, 'roles');
    this.clusterRoles = views.of(RBAC_VERSION, 'clusterroles');
    for (const resource of ['clusterrolebindings', 'rolebindings']) {
      views.of<RoleBinding>(RBAC_VERSION, resource).follow((current, previous) => {
        if (previous) this.index(previous, false);
        if (current) this.index(current, true);
      });
    }
  }

  authorize(user: User, access: Access): Decision {
    const problems: string[] = [];
    const allowing = this.findGrant(user, access.namespace, (grant) =>
      this.rulesGranted(grant, problems).some((rule) => ruleAllows(rule, access)),
    );
    if (allowing) return allowing.allowed;
    return problems.length > 0 ? { verdict: 'none', reason: `RBAC: ${joinMessages(problems)}` } : NO_OPINION;
  }

  rulesOf(user: User, namespace: string): { rules: PolicyRule[]; problems: string[] } {
    const problems: string[] = [];
    const byBinding = new Map<string, Grant>();
    this.findGrant(user, namespace, (grant) => void byBinding.set(grant.binding, grant));
    return { rules: [...byBinding.values()].flatMap((grant) => this.rulesGranted(grant, problems)), problems };
  }

  /** Cluster-wide ones first. A binding comes once for each of its subjects that the user is. */
  private findGrant(user: User, namespace: string, isWanted: Test): Grant | undefined {
    return this.findIn('', user, isWanted) ?? (namespace ? this.findIn(namespace, user, isWanted) : undefined);
  }

  private findIn(scope: string, { name, groups }: User, isWanted: Test): Grant | undefined {
    let found = firstOf(this.byUser.get(name)?.get(scope), isWanted);
    for (const group of groups) found ??= firstOf(this.byGroup.get(group)?.get(scope), isWanted);
    return found;
  }

  private rulesGranted({ roleRef: { kind, name }, namespace }: Grant, problems: string[]): PolicyRule[] {
    const role = kind === 'Role' ? this.roles.get(name, namespace) : this.clusterRoles.get(name);
    if (!role) problems.push(`${kind.toLowerCase()}.${RBAC_GROUP} ${quote(name)} not found`);
    return role?.rules ?? [];
  }

  private index(binding: RoleBinding, isPresent: boolean): void {
    const { name = '', namespace = '' } = binding.metadata;
    for (const subject of binding.subjects ?? []) {
      const index = subject.kind === 'Group' ? this.byGroup : this.byUser;
      const key =
        subject.kind === 'ServiceAccount'
          ? serviceAccountUserName(subject.namespace ?? namespace, subject.name)
          : subject.name;
      const grants: Grants = index.get(key) ?? new Map();
      const inScope = grants.get(namespace) ?? new Map<string, Grant>();
      if (isPresent)
        inScope.set(name, {
          binding: `${namespace}/${name}`,
          roleRef: binding.roleRef,
          namespace,
          allowed: { verdict: 'allow', reason: describe(binding, subject) },
        });
      else inScope.delete(name);

      if (inScope.size > 0) grants.set(namespace, inScope);
      else grants.delete(namespace);
      if (grants.size > 0) index.set(key, grants);
      else index.delete(key);
    }
  }
}
