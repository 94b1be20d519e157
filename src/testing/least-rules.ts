import type { ClusterRole } from '#catalog/types/rbac.v1.ts';
import { missingPermissions } from '../kind-helpers/policy-rules.ts';
import { asObject } from '../machinery/object.ts';
import { compareText } from '../machinery/text-order.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { NeededRules, PolicyRule, RecordedRequest } from './api.ts';

const ROLES_OF_EVERYONE = ['system:basic-user', 'system:discovery', 'system:public-info-viewer'];

/** Without a `resource`, it is for the `path`. Without a `namespace`, it is for the whole cluster. */
type Permission = Pick<RecordedRequest, 'verb' | 'group' | 'resource' | 'namespace' | 'path'>;

export type Asked = Permission & Pick<RecordedRequest, 'status'>;

function permissionsFor({ verb, group, resource, namespace, path, status }: Asked): Permission[] {
  // A server-side apply, or an update, that makes its object is authorized as a create too.
  const verbs = status === 201 && (verb === 'patch' || verb === 'update') ? [verb, 'create'] : [verb];
  // A request for a Namespace counts as being in it, but people grant that in a ClusterRole.
  const isOfNamespace = group === '' && /^namespaces(?:\/|$)/.test(resource);
  const where = { namespace: isOfNamespace ? '' : namespace, path: resource ? '' : path };
  return verbs.map((each) => ({ verb: each, group, resource, ...where }));
}

const keyOf = ({ namespace, path, group, resource, verb }: Permission): string =>
  [namespace, path, group, resource, verb].join('\0');

const ruleOf = ({ group, resource, path }: Permission, verbs: string[]): PolicyRule =>
  resource ? { apiGroups: [group], resources: [resource], verbs } : { nonResourceURLs: [path], verbs };

/** One rule for each resource, in a fixed order, so that results can be compared. */
export function leastRules(requests: readonly Asked[], catalog: Catalog): NeededRules {
  const given = catalog
    .bootstrap('clusterroles')
    .map((role) => asObject<ClusterRole>(role))
    .flatMap(({ metadata, rules }) => (ROLES_OF_EVERYONE.includes(metadata.name ?? '') ? (rules ?? []) : []));
  const needed = new Map(requests.flatMap(permissionsFor).map((each) => [keyOf(each), each]));

  const rules = new Map<string, PolicyRule>();
  const scopes = new Map<string, PolicyRule[]>();
  for (const [, permission] of [...needed].sort(([a], [b]) => compareText(a, b))) {
    const { namespace, verb } = permission;
    if (namespace && needed.has(keyOf({ ...permission, namespace: '' }))) continue;
    const rule = ruleOf(permission, [verb]);
    if (missingPermissions(given, [rule]).length === 0) continue;
    const target = keyOf({ ...permission, verb: '' });
    if (rules.get(target)?.verbs.push(verb)) continue;
    rules.set(target, rule);
    if (!scopes.get(namespace)?.push(rule)) scopes.set(namespace, [rule]);
  }
  const cluster = scopes.get('') ?? [];
  scopes.delete('');
  return { cluster, namespaces: Object.fromEntries(scopes) };
}
