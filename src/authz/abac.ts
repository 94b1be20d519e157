import type { PolicyRule } from '#catalog/types/rbac.v1.ts';
import type { Access, Authorizer } from '../contracts/authorizer.ts';
import type { User } from '../contracts/user.ts';

/** One line of a policy file. Parts that it does not give are `''`. */
export interface Policy {
  readonly user: string;
  readonly group: string;
  readonly readonly: boolean;
  readonly apiGroup: string;
  readonly resource: string;
  readonly namespace: string;
  readonly nonResourcePath: string;
}

const READS = ['get', 'list', 'watch'];

const fits = (pattern: string, value: string): boolean => pattern === '*' || pattern === value;

const isAbout = ({ user, group }: Policy, { name, groups }: User): boolean =>
  Boolean(user || group) && (!user || user === name) && (!group || groups.includes(group));

function covers(policy: Policy, { verb, isResource, path, namespace, group, resource }: Access): boolean {
  if (policy.readonly && !READS.includes(verb)) return false;
  if (isResource)
    return fits(policy.namespace, namespace) && fits(policy.apiGroup, group) && fits(policy.resource, resource);
  const pattern = policy.nonResourcePath;
  return pattern.endsWith('*') ? path.startsWith(pattern.replace(/\*+$/, '')) : pattern === path;
}

function rulesIn({ readonly, apiGroup, resource, nonResourcePath }: Policy): PolicyRule[] {
  const verbs = readonly ? READS : ['*'];
  return [
    ...(resource ? [{ verbs, apiGroups: [apiGroup], resources: [resource] }] : []),
    ...(nonResourcePath ? [{ verbs, nonResourceURLs: [nonResourcePath] }] : []),
  ];
}

export const abacAuthorizer = (policies: readonly Policy[]): Authorizer => ({
  authorize: (user, access) =>
    policies.some((policy) => isAbout(policy, user) && covers(policy, access))
      ? { verdict: 'allow', reason: '' }
      : { verdict: 'none', reason: 'No policy matched.' },
  rulesOf: (user, namespace) => ({
    rules: policies.filter((policy) => isAbout(policy, user) && fits(policy.namespace, namespace)).flatMap(rulesIn),
    problems: [],
  }),
});
