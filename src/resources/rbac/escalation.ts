// Nobody may grant what they do not hold, unless they may `escalate` or `bind` the role.
import type { PolicyRule } from '#catalog/types/rbac.v1.ts';
import { accessTo } from '../../contracts/authorizer.ts';
import { MASTERS } from '../../contracts/user.ts';
import { missingPermissions, permissionCount, RBAC_GROUP } from '../../kind-helpers/policy-rules.ts';
import { forbidden, quote } from '../../machinery/errors/status-error.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import type { Call } from '../../registry/definition.ts';

/** A rule stands for every combination of its lists, and each is looked for. */
const MAX_PERMISSIONS = 50_000;

export const EVERYTHING: readonly PolicyRule[] = [
  { verbs: ['*'], apiGroups: ['*'], resources: ['*'] },
  { verbs: ['*'], nonResourceURLs: ['*'] },
];

/** The garbage collector changes owners and finalizers of roles that it does not hold. */
export function changesOnlyOwnership(object: KubeObject, old: KubeObject | undefined): boolean {
  if (!old) return false;
  const { ownerReferences, finalizers, managedFields } = old.metadata;
  return deepEqual({ ...object, metadata: { ...object.metadata, ownerReferences, finalizers, managedFields } }, old);
}

export async function mayBypass(
  { env, user, namespace }: Call,
  verb: 'escalate' | 'bind',
  resource: string,
  name: string,
): Promise<boolean> {
  if (user.groups.includes(MASTERS)) return true;
  const decision = await env.authorizer.authorize(
    user,
    accessTo({ verb, group: RBAC_GROUP, version: 'v1', resource, namespace, name }),
  );
  return decision.verdict === 'allow';
}

const goList = (items: readonly string[]): string => `[${items.map(quote).join(' ')}]`;

/** One line for each resource, with its verbs together. */
function describe(permissions: readonly PolicyRule[]): string[] {
  const merged = new Map<string, { rule: PolicyRule; verbs: string[] }>();
  for (const rule of permissions) {
    const key = JSON.stringify(rule.nonResourceURLs ? rule : { ...rule, verbs: undefined });
    const line = merged.get(key) ?? { rule, verbs: [] };
    line.verbs.push(...(rule.verbs ?? []));
    merged.set(key, line);
  }
  const lines = [...merged.values()].map(({ rule, verbs }) => {
    const parts = {
      APIGroups: rule.apiGroups,
      Resources: rule.resources,
      NonResourceURLs: rule.nonResourceURLs,
      ResourceNames: rule.resourceNames,
      Verbs: verbs,
    };
    return `{${Object.entries(parts)
      .flatMap(([label, items]) => (items ? [`${label}:${goList(items)}`] : []))
      .join(', ')}}`;
  });
  return [...new Set(lines)].sort();
}

/** Why the caller may not grant `wanted` in the request's namespace. */
export function escalationProblem({ env, user, namespace }: Call, wanted: readonly PolicyRule[]): string | undefined {
  const { rules, problems } = env.rules.rulesOf(user, namespace);
  if (wanted.reduce((count, rule) => count + permissionCount(rule), 0) > MAX_PERMISSIONS) {
    return `the rules make more than ${MAX_PERMISSIONS} permissions, which only the verbs escalate and bind allow`;
  }
  const missing = missingPermissions(rules, wanted);
  if (missing.length === 0) return undefined;
  const who = `user ${quote(user.name)} (groups=${goList(user.groups)})`;
  const unresolved = problems.length > 0 ? `; resolution errors: [${problems.join(' ')}]` : '';
  return `${who} is attempting to grant RBAC permissions not currently held:\n${describe(missing).join('\n')}${unresolved}`;
}

export function refuseIf(problem: string | undefined, resource: string, { name }: Call): void {
  if (problem) throw forbidden({ group: RBAC_GROUP, name: resource }, name, problem);
}
