import type { OwnerReference } from '#catalog/types/meta.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import { type Access, type Authorizer, accessTo } from '../../contracts/authorizer.ts';
import type { Resources } from '../../contracts/resources.ts';
import { quote } from '../../machinery/errors/status-error.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { type Plugin, refusal } from '../plugin.ts';

const ownersOf = (object: KubeObject | undefined): OwnerReference[] => object?.metadata.ownerReferences ?? [];

function newlyBlocking({ object, old }: AdmissionRequest): OwnerReference[] {
  const blocked = new Set(ownersOf(old).flatMap(({ uid, blockOwnerDeletion }) => (blockOwnerDeletion ? uid : [])));
  return ownersOf(object).filter(({ uid, blockOwnerDeletion }) => blockOwnerDeletion && !blocked.has(uid));
}

async function review(request: AdmissionRequest, authorizer: Authorizer, resources: Resources): Promise<void> {
  const { user, operation, resource, subresource, namespace, name } = request;
  async function require(access: Partial<Access>, otherwise: string): Promise<void> {
    const { verdict, reason, error = '<nil>' } = await authorizer.authorize(user, accessTo(access));
    if (verdict !== 'allow') throw refusal(request, `${otherwise}: ${reason}, ${error}`);
  }

  if (operation !== 'CREATE')
    await require({
      verb: 'delete',
      group: resource.group,
      version: resource.version,
      resource: resource.name,
      subresource,
      namespace,
      name,
    }, "cannot set an ownerRef on a resource you can't delete");

  const blocking = newlyBlocking(request);
  if (blocking.length === 0) return;
  const finalize = { verb: 'update', subresource: 'finalizers' };
  // Whoever may finalize anything may also name a kind that is not served yet.
  const anything = accessTo({ ...finalize, group: '*', version: '*', resource: '*', name: '*' });
  if ((await authorizer.authorize(user, anything)).verdict === 'allow') return;
  for (const { apiVersion, kind, name: ownerName } of blocking) {
    const served = resources.groupVersions().find((each) => each.apiVersion === apiVersion);
    const owner =
      served?.resources.find((each) => each.kind === kind) ??
      served?.remote?.resources
        .filter(({ responseKind }) => responseKind?.kind === kind)
        .map((each) => ({ name: each.resource, namespaced: each.scope === 'Namespaced' }))[0];
    if (!served || !owner)
      throw refusal(
        request,
        `cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion ${apiVersion} Kind ${kind}: no matches for kind ${quote(kind)} in version ${quote(apiVersion)}`,
      );
    await require({
      ...finalize,
      group: served.group,
      version: served.version,
      resource: owner.name,
      namespace: owner.namespaced ? namespace : '',
      name: ownerName,
    }, "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on");
  }
}

/** Through the garbage collector, an owner reference can delete its object and hold up the deletion of its owner. */
export const ownerReferencesPermission = (resources: Resources): Plugin => ({
  name: 'OwnerReferencesPermissionEnforcement',
  steps: ({ authorizer }) => ({
    validate: [
      {
        operations: ['CREATE', 'UPDATE'],
        run: (request) =>
          deepEqual(ownersOf(request.object), ownersOf(request.old))
            ? undefined
            : review(request, authorizer, resources),
      },
    ],
  }),
});
