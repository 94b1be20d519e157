// What RBAC's rules mean.
import type { PolicyRule } from '#catalog/types/rbac.v1.ts';
import type { Access } from '../contracts/authorizer.ts';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';
export const RBAC_VERSION = `${RBAC_GROUP}/v1`;

const has = (list: readonly string[] | null | undefined, item: string): boolean =>
  list != null && (list.includes('*') || list.includes(item));

const hasPath = (urls: readonly string[] | undefined, path: string): boolean =>
  urls?.some(
    (url) => url === path || (url.endsWith('*') && path.startsWith(url.slice(0, url.search(/(?<!\*)\*+$/)))),
  ) ?? false;

export function ruleAllows(
  rule: PolicyRule,
  access: Pick<Access, 'verb' | 'isResource' | 'path' | 'group' | 'resource' | 'subresource' | 'name'>,
): boolean {
  const { resource, subresource } = access;
  if (!has(rule.verbs, access.verb)) return false;
  if (!access.isResource) return hasPath(rule.nonResourceURLs, access.path);
  if (!has(rule.apiGroups, access.group) || (rule.resourceNames && !rule.resourceNames.includes(access.name)))
    return false;
  if (!subresource) return has(rule.resources, resource);
  return has(rule.resources, `${resource}/${subresource}`) || (rule.resources?.includes(`*/${subresource}`) ?? false);
}

/** How many single permissions a rule is made of. */
export const permissionCount = ({
  verbs,
  apiGroups = [],
  resources = [],
  resourceNames,
  nonResourceURLs = [],
}: PolicyRule): number =>
  (verbs?.length ?? 0) * (apiGroups.length * resources.length * (resourceNames?.length ?? 1) + nonResourceURLs.length);

/** `wanted` is compared as it is spelt, so `pods/` is not `pods`. */
function coversResource({ resources = [] }: PolicyRule, wanted: string): boolean {
  const slash = wanted.indexOf('/');
  return has(resources, wanted) || (slash >= 0 && resources.includes(`*${wanted.slice(slash)}`));
}

/** The single permissions in `wanted` that no rule of `held` gives. A `*` in `wanted` is given only by a `*`. */
export function missingPermissions(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): PolicyRule[] {
  const missing: PolicyRule[] = [];
  for (const { verbs, apiGroups = [], resources = [], resourceNames = [undefined], nonResourceURLs = [] } of wanted) {
    for (const group of apiGroups) {
      for (const combined of resources) {
        for (const verb of verbs ?? []) {
          for (const name of resourceNames) {
            const isHeld = held.some(
              (rule) =>
                has(rule.verbs, verb) &&
                has(rule.apiGroups, group) &&
                coversResource(rule, combined) &&
                (!rule.resourceNames || (name !== undefined && rule.resourceNames.includes(name))),
            );
            if (!isHeld)
              missing.push({
                verbs: [verb],
                apiGroups: [group],
                resources: [combined],
                resourceNames: name === undefined ? undefined : [name],
              });
          }
        }
      }
    }
    for (const url of nonResourceURLs) {
      const lacking = (verbs ?? []).filter(
        (verb) => !held.some((rule) => has(rule.verbs, verb) && hasPath(rule.nonResourceURLs, url)),
      );
      missing.push(...lacking.map((verb) => ({ verbs: [verb], nonResourceURLs: [url] })));
    }
  }
  return missing;
}
