// A flow schema's rules as functions. These run for every request, so they loop by hand and allocate nothing.
import type {
  FlowSchemaSpec,
  NonResourcePolicyRule,
  ResourcePolicyRule,
  Subject,
} from '#catalog/types/flowcontrol.v1.ts';
import type { Access } from '../contracts/authorizer.ts';
import { serviceAccountUserName, type User } from '../contracts/user.ts';

export type Matcher = (user: User, access: Access) => boolean;

type Test<T> = (value: T) => boolean;

const always = (): boolean => true;

function oneOf(listed: readonly string[] | null): Test<string> {
  const values = new Set(listed);
  return values.has('*') ? always : (value) => values.has(value);
}

function anyOf<T>(tests: readonly Test<T>[]): Test<T> {
  return (value) => {
    for (const test of tests) if (test(value)) return true;
    return false;
  };
}

function subjectTest({ user, group, serviceAccount }: Subject): Test<User> {
  if ((user ?? group)?.name === '*') return always;
  if (group) return ({ groups }) => groups.includes(group.name);
  if (!serviceAccount) return ({ name }) => name === user?.name;
  const isAny = serviceAccount.name === '*';
  const wanted = serviceAccountUserName(serviceAccount.namespace, isAny ? '' : serviceAccount.name);
  return ({ name }) => (isAny ? name.startsWith(wanted) : name === wanted);
}

function resourceTest(rule: ResourcePolicyRule): Test<Access> {
  const [verbs, groups] = [oneOf(rule.verbs), oneOf(rule.apiGroups)];
  const [resources, namespaces] = [oneOf(rule.resources), oneOf(rule.namespaces)];
  return ({ isResource, verb, group, resource, subresource, namespace }) =>
    isResource &&
    verbs(verb) &&
    groups(group) &&
    (namespace ? namespaces(namespace) : rule.clusterScope === true) &&
    (resources === always || resources(subresource ? `${resource}/${subresource}` : resource));
}

/** A URL also stands for all that is below it, with or without a final `/*`. */
function urlTest(url: string): Test<string> {
  const folder = url.replace(/\/?\*?$/, '/');
  return url === '*' ? always : (path) => path === url || path.startsWith(folder);
}

function nonResourceTest(rule: NonResourcePolicyRule): Test<Access> {
  const [verbs, urls] = [oneOf(rule.verbs), anyOf((rule.nonResourceURLs ?? []).map(urlTest))];
  return ({ isResource, verb, path }) => !isResource && verbs(verb) && urls(path);
}

export function compileMatcher(spec: FlowSchemaSpec): Matcher {
  const rules = (spec.rules ?? []).map(({ subjects, resourceRules = [], nonResourceRules = [] }) => ({
    who: anyOf((subjects ?? []).map(subjectTest)),
    what: anyOf([...resourceRules.map(resourceTest), ...nonResourceRules.map(nonResourceTest)]),
  }));
  return (user, access) => {
    for (const { who, what } of rules) if (who(user) && what(access)) return true;
    return false;
  };
}

/** What tells one flow of a schema from another. */
export function distinguisherOf({ distinguisherMethod }: FlowSchemaSpec, user: User, access: Access): string {
  if (!distinguisherMethod) return '';
  return distinguisherMethod.type === 'ByUser' ? user.name : access.namespace;
}
