import type { ParamKind, ParamRef } from '#catalog/types/admissionregistration.v1.ts';
import type { Context } from '../../contracts/context.ts';
import { unclassified } from '../../machinery/errors/status-error.ts';
import type { Json } from '../../machinery/json/value.ts';
import { asJson, groupOf, versionOf } from '../../machinery/object.ts';
import { selects } from '../../machinery/selectors/labels.ts';
import { rangeOf } from '../../registry/repository.ts';
import type { Resource } from '../../registry/resource.ts';
import type { ResourceTable } from '../../registry/resource-table.ts';
import { mainTarget } from '../../registry/target.ts';
import type { Entry } from '../../storage/entry.ts';
import { settle } from './settle.ts';

/** Throws if the kind is not served. */
export function resourceOfKind(resources: ResourceTable, { apiVersion = '', kind }: ParamKind): Resource {
  const served = resources.groupVersions().find((each) => each.apiVersion === apiVersion);
  const info = served?.resources.find((each) => each.kind === kind);
  if (info) return resources.resource(apiVersion, info.name);
  const named = `${groupOf(apiVersion)}/${versionOf(apiVersion)}, Kind=${kind}`;
  throw unclassified(`failed to find resource referenced by paramKind: '${named}'`);
}

/** The objects that a binding refers to. The policy is evaluated once with each. */
export async function parametersOf(
  resource: Resource,
  { name, namespace, selector, parameterNotFoundAction }: ParamRef,
  requestNamespace: string,
  context: Context,
): Promise<Json[]> {
  const [{ info, repository }, main] = [resource, mainTarget(resource)];
  const within = info.namespaced ? namespace || requestNamespace : '';
  if (info.namespaced && !within)
    throw unclassified('cannot use namespaced paramRef in policy binding that matches cluster-scoped resources');
  if (!info.namespaced && namespace)
    throw unclassified('paramRef.namespace must not be provided for a cluster-scoped `paramKind`');

  const found = await settle(context, () => {
    if (name) return [repository.get(name, within)].filter((each) => each !== undefined);
    const entries: Entry[] = [];
    repository.collection.scan(rangeOf(within), Infinity, (entry) => {
      if (selects(selector, repository.labelsOf(entry))) entries.push(entry);
      return true;
    });
    return entries.map((entry) => repository.decode(entry));
  });
  if (found.length === 0 && parameterNotFoundAction === 'Deny')
    throw unclassified('no params found for policy binding with `Deny` parameterNotFoundAction');
  return found.map((each) => asJson(main.show(each)));
}
