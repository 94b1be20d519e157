// A filter that can match nothing would let a test pass for the wrong reason.

import type { ResourceInfo, Resources } from '../contracts/resources.ts';
import { dnsLabel } from '../machinery/validation/formats.ts';
import type { RequestFilter } from './api.ts';
import { userNameOf } from './identity.ts';
import { FILTER_KEYS } from './request-filter.ts';
import { TEST_GROUP } from './test-api/group.ts';

export const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];
export const VERBS = ['get', 'list', 'watch', ...WRITES];
/** Of paths that are no resource's. */
const METHODS = ['post', 'put', 'head', 'options'];

const OF_TEST_API = 'names the test API, whose requests are not recorded and meet no fault';

export type Served = Resources;

/** Whether one letter added, dropped or changed makes one of the other. */
function isNear(a: string, b: string): boolean {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  return [
    [1, 1],
    [1, 0],
    [0, 1],
  ].some(([inA = 0, inB = 0]) => a.slice(same + inA) === b.slice(same + inB));
}

/** One that is not served may be that of a definition which is still to come, unless it looks like a slip. */
function unknownResourceProblem(
  name: string,
  group: string | undefined,
  all: readonly ResourceInfo[],
): string | undefined {
  const isPlural = /^[a-z][a-z\d-]*$/.test(name);
  const mayCome =
    group === undefined
      ? name.endsWith('s')
      : group.includes('.') && !all.some((each) => each.group === group && !each.custom);
  const [word = ''] = name.toLowerCase().split('.');
  const meant =
    all.find((each) => [each.name, each.kind.toLowerCase(), ...(each.shortNames ?? [])].includes(word)) ??
    all.find((each) => isNear(each.name, word));
  const isOtherGroup = group !== undefined && meant?.group !== group;
  if (isPlural && mayCome && (!meant || isOtherGroup)) return undefined;
  const advice = meant
    ? `Did you mean ${JSON.stringify(meant.name)} in the group ${JSON.stringify(meant.group)}?`
    : 'Write its plural in lower case, as RBAC does.';
  return `names the resource ${JSON.stringify(name)}, which is not served. ${advice} For one that is defined later, give its group too.`;
}

function resourceProblem(
  { group, resource = '', namespace }: RequestFilter,
  verbs: readonly string[],
  served: Served,
): string | undefined {
  const versions = served.groupVersions().filter((each) => each.group !== TEST_GROUP);
  const all = versions.flatMap(({ resources }) => resources);
  const [name = '', subresource, ...rest] = resource.split('/');
  const found = all.filter((each) => each.name === name && (group ?? each.group) === each.group);
  const ofTestApi = served.groupVersions().find((each) => each.group === TEST_GROUP)?.resources ?? [];
  if (found.length === 0 && group === undefined && ofTestApi.some((each) => each.name === name)) return OF_TEST_API;
  if (found.length === 0) return unknownResourceProblem(name, group, all);
  const targets =
    subresource === undefined
      ? found
      : found.flatMap(({ subresources }) => subresources.filter((each) => each.name === subresource));
  if (targets.length === 0 || rest.length > 0)
    return `names ${JSON.stringify(resource)}, and ${name} have no such subresource`;
  if (namespace && name !== 'namespaces' && !found.some(({ namespaced }) => namespaced))
    return `names a namespace, and ${name} are in none`;
  const verb = verbs.find((each) => !targets.some((target) => target.verbs.includes(each)));
  return verb && `names the verb ${verb}, which ${resource} does not have`;
}

function problemOf(filter: RequestFilter, served: Served): string | undefined {
  const { verb, group, resource, namespace, name, user, serviceAccount, path } = filter;
  const notText = FILTER_KEYS.find(
    (key) => key !== 'verb' && filter[key] !== undefined && typeof filter[key] !== 'string',
  );
  if (notText) return `needs a string for its ${notText}`;
  const verbs = [verb ?? []].flat();
  const known = resource ? VERBS : [...VERBS, ...METHODS];
  if (verb !== undefined && (verbs.length === 0 || verbs.some((each) => !known.includes(each))))
    return `needs verbs among ${known.join(', ')}`;
  if (group && !/^[a-z\d.-]+$/.test(group)) return 'needs a group in lower case, without a version';
  if (group && !group.includes('.') && !served.groupVersions().some((each) => each.group === group))
    return `names the group ${JSON.stringify(group)}, which is not served. The core group is ""`;
  if (path !== undefined && !/^\/[^?]*$/.test(path)) return 'needs a path that begins with / and has no query';
  if (resource && path !== undefined && !path.startsWith('/api'))
    return "names a resource, and a path that is no resource's";
  if (namespace && dnsLabel(namespace).length > 0)
    return `names ${JSON.stringify(namespace)}, which no namespace can be called`;
  // Only the names of RBAC can hold one.
  if (name?.includes('*') && !resource?.includes('role')) return 'needs a whole name: * stands for nothing here';
  if (group === TEST_GROUP) return OF_TEST_API;
  if (serviceAccount !== undefined && userNameOf({ serviceAccount }) !== (user ?? userNameOf({ serviceAccount })))
    return 'cannot have both a user and a serviceAccount';
  return resource ? resourceProblem(filter, verbs, served) : undefined;
}

/** Throws a TypeError that begins with `what`. */
export function checkFilter(what: string, filter: RequestFilter, served: Served): void {
  const problem = problemOf(filter, served);
  if (problem) throw new TypeError(`${what} ${problem}`);
}
