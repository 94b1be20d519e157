// A policy can put a parameter's values in its messages, so its author must be allowed to read them.
import type { ParamKind } from '#catalog/types/admissionregistration.v1.ts';
import type { CustomResourceDefinition } from '#catalog/types/apiextensions.v1.ts';
import { type Access, accessTo } from '../../contracts/authorizer.ts';
import type { Environment } from '../../contracts/environment.ts';
import { MASTERS, type User } from '../../contracts/user.ts';
import { groupOf, versionOf } from '../../machinery/object.ts';
import type { Write } from '../../registry/definition.ts';

function resourceOf({ catalog, views }: Environment, group: string, version: string, kind = ''): string | undefined {
  const builtIn = catalog.allGroupVersions.find((each) => each.group === group && each.version === version);
  if (builtIn) return builtIn.resources.find((each) => each.kind === kind)?.name;
  return views
    .of<CustomResourceDefinition>('apiextensions.k8s.io/v1', 'customresourcedefinitions')
    .list()
    .find(({ spec, status }) => spec.group === group && status.acceptedNames.kind === kind)?.spec.names.plural;
}

/** What is not known of the kind is asked for as `*`. */
export async function mayRead(
  { env, user }: Write,
  paramKind: ParamKind | undefined,
  access: Partial<Access>,
): Promise<boolean> {
  if (user.groups.includes(MASTERS)) return true;
  const apiVersion = paramKind?.apiVersion ?? '*/*';
  const [group, version] = [groupOf(apiVersion), versionOf(apiVersion)];
  const resource = (paramKind && resourceOf(env, group, version, paramKind.kind)) ?? '*';
  const { verdict } = await env.authorizer.authorize(user, accessTo({ ...access, group, version, resource }));
  return verdict === 'allow';
}

/** As kube-apiserver shows a user in these refusals. */
export function showUser({ name, uid = '', groups, extra = {} }: User): string {
  const extras = Object.entries(extra).map(([key, values]) => `${key}:[${values.join(' ')}]`);
  return `&{${name} ${uid} [${groups.join(' ')}] map[${extras.sort().join(' ')}]}`;
}
