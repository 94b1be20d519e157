import type { Access } from '../contracts/authorizer.ts';
import type { User } from '../contracts/user.ts';

export const LEVELS = ['None', 'Metadata', 'Request', 'RequestResponse'] as const;
export const STAGES = ['RequestReceived', 'ResponseStarted', 'ResponseComplete', 'Panic'] as const;
export type Stage = (typeof STAGES)[number];

export interface GroupResources {
  readonly group: string;
  readonly resources: readonly string[];
  readonly resourceNames: readonly string[];
}

/** An empty list matches everything. What the policy as a whole omits is already in each rule. */
export interface Rule {
  readonly level: (typeof LEVELS)[number];
  readonly omitStages: readonly string[];
  readonly omitManagedFields: boolean;
  readonly users: readonly string[];
  readonly userGroups: readonly string[];
  readonly verbs: readonly string[];
  readonly namespaces: readonly string[];
  readonly resources: readonly GroupResources[];
  readonly nonResourceURLs: readonly string[];
}

const anyOrSome = <T>(items: readonly T[], matches: (item: T) => boolean): boolean =>
  items.length === 0 || items.some(matches);

function namesResource({ group, resources, resourceNames }: GroupResources, access: Access): boolean {
  const { resource, subresource, name } = access;
  const names = [
    '*',
    `${resource}/*`,
    ...(subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource]),
  ];
  return (
    (group === access.group || group === '*') &&
    anyOrSome(resources, (each) => names.includes(each)) &&
    anyOrSome(resourceNames, (each) => each === name)
  );
}

function coversTarget({ namespaces, resources, nonResourceURLs }: Rule, access: Access): boolean {
  if (!access.isResource) {
    const coversPath = (url: string): boolean =>
      url.endsWith('*') ? access.path.startsWith(url.slice(0, -1)) : access.path === url;
    return namespaces.length + resources.length === 0 && anyOrSome(nonResourceURLs, coversPath);
  }
  return (
    nonResourceURLs.length === 0 &&
    anyOrSome(namespaces, (each) => each === access.namespace) &&
    anyOrSome(resources, (each) => namesResource(each, access))
  );
}

/** The first rule that matches. `user` is absent if authentication failed. */
export const ruleFor = (rules: readonly Rule[], user: User | undefined, access: Access): Rule | undefined =>
  rules.find(
    (rule) =>
      anyOrSome(rule.users, (name) => name === user?.name) &&
      anyOrSome(rule.userGroups, (group) => user?.groups.includes(group) ?? false) &&
      anyOrSome(rule.verbs, (verb) => verb === access.verb) &&
      coversTarget(rule, access),
  );
