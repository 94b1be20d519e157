import type { DeleteOptions } from '#catalog/types/meta.v1.ts';
import { conflict, forbidden, hasReason, notFound } from '../../machinery/errors/status-error.ts';
import type { Eventually, KubeObject } from '../../machinery/object.ts';
import { isLarge } from '../../storage/entry.ts';
import type { Deletion } from '../definition.ts';
import { keyOf, splitKey } from '../repository.ts';
import type { Resource } from '../resource.ts';
import { untilCommitted } from '../transaction.ts';
import { planDeletion } from './deletion-plan.ts';
import { type ListQuery, list, type Page } from './list.ts';
import { Attempt, type Registry, type Replaced, type WriteRequest, type WriteResult } from './request.ts';
import { save } from './save.ts';

/** Deletes of a collection whose commits overlap, and so share a sync. */
const DELETES_AT_ONCE = 128;

export interface DeleteResult extends WriteResult {
  /** False while finalizers or a grace period keep the object. */
  readonly removed: boolean;
}

/** Whether an update has taken away the last thing that kept a deleted object. */
export const isReleased = (
  rules: Deletion<KubeObject> | undefined,
  object: KubeObject,
  { metadata: old }: KubeObject,
): boolean =>
  old.deletionTimestamp !== undefined &&
  !old.deletionGracePeriodSeconds &&
  !object.metadata.finalizers?.length &&
  !rules?.isHeld?.(object);

/** Resolves to `undefined` if something has changed since it was read. */
export async function remove(attempt: Attempt, { entry, object }: Replaced): Promise<DeleteResult | undefined> {
  const { repository, definition } = attempt.request.target.resource;
  if (attempt.dryRun) return { object, removed: true };
  definition.deletion?.onRemove?.(object, attempt);
  attempt.transaction.add(repository.collection, entry.key, entry, 'delete');
  const change = (await attempt.transaction.commit())?.at(-1);
  return (
    change && {
      object: { ...object, metadata: { ...object.metadata, resourceVersion: String(change.revision) } },
      removed: true,
    }
  );
}

function checkPreconditions(
  { info, definition }: Resource,
  { metadata }: KubeObject,
  { preconditions }: DeleteOptions,
): void {
  const { uid, resourceVersion } = preconditions ?? {};
  const require = (what: string, wanted: string | undefined, found: string | undefined, guess: string): void => {
    if (wanted === undefined || wanted === found) return;
    const name = metadata.name ?? '';
    if (definition.deletion?.begin)
      throw conflict(
        info,
        name,
        `Precondition failed: ${what} in precondition: ${wanted}, ${what} in object meta: ${found}`,
      );
    const why = `the ${what} in the precondition (${wanted}) does not match the ${what} in record (${found}). The object might have been ${guess}`;
    throw conflict({ group: info.group, name: info.kind }, name, why);
  };
  require('UID', uid, metadata.uid, 'deleted and then recreated');
  require('ResourceVersion', resourceVersion, metadata.resourceVersion, 'modified');
}

/** `request.options` are its DeleteOptions. For one of a collection, `onAdmitted` is called when only the commit is left. */
export function deleteOne(registry: Registry, request: WriteRequest, onAdmitted?: () => void): Promise<DeleteResult> {
  const { resource } = request.target;
  const { info, repository, definition } = resource;
  let options = request.options as DeleteOptions;
  let marked: WriteResult | undefined;
  const warning = definition.deletion?.warning?.(options);
  if (warning) request.warn(warning);
  return untilCommitted(request.context, async () => {
    const entry = repository.collection.get(keyOf(request.name, request.namespace));
    if (!entry && marked) return { object: marked.object, removed: true };
    if (!entry) throw notFound(info, request.name);
    await repository.prefetch([entry], request.context);
    const attempt = new Attempt(registry, request);
    const { stepper } = attempt;
    stepper.isLarge ||= isLarge(entry);
    const read = (): Eventually<KubeObject> => stepper.run(repository.decodeInSteps(entry));
    const old = { entry, object: await read() };
    const refusal = definition.deletion?.refusal?.(old.object);
    if (refusal) throw forbidden(info, request.name, refusal);
    checkPreconditions(resource, old.object, options);

    const object = await read();
    const plan = planDeletion(definition.deletion ?? {}, object, options);
    if (plan === 'leave') return { ...old, removed: false };
    if (!marked) {
      const preconditions = { ...options.preconditions, uid: old.object.metadata.uid };
      const admitted = {
        ...attempt.forAdmission('DELETE', undefined, request.target.show(old.object)),
        // Policies tell the delete of a collection by its having no name.
        ...(onAdmitted && { name: '' }),
        ...(definition.deletion?.begin && { options: { ...options, preconditions } }),
      };
      await registry.admission.mutate(admitted);
      await registry.admission.validate(admitted);
    }
    onAdmitted?.();
    if (plan === 'remove') return remove(attempt, old);

    const saved = await save(attempt, object, old);
    if (!saved || plan === 'mark' || request.dryRun) return saved && { ...saved, removed: plan !== 'mark' };
    marked = saved;
    options = { ...options, preconditions: { uid: object.metadata.uid } };
    return undefined;
  });
}

/** Goes in order, and stops at the first refusal. Resolves to the objects as they were before. */
export async function deleteCollection(registry: Registry, request: WriteRequest, query: ListQuery): Promise<Page> {
  const { context } = request;
  const page = await list(registry, request.target.resource, query, context);
  await request.target.resource.repository.prefetch(page.entries, context);
  for (let first = 0; first < page.entries.length; first += DELETES_AT_ONCE) {
    const deletes: Promise<void>[] = [];
    const failures: unknown[] = [];
    const fail = (error: unknown): void => {
      if (!hasReason(error, 'NotFound')) failures.push(error);
    };
    for (const { key } of page.entries.slice(first, first + DELETES_AT_ONCE)) {
      await context.pace.pause();
      await new Promise<void>((goOn) => {
        deletes.push(
          deleteOne(registry, { ...request, ...splitKey(key) }, goOn)
            .catch(fail)
            .then(() => goOn()),
        );
      });
      if (failures.length > 0) break;
    }
    await Promise.all(deletes);
    if (failures.length > 0) throw failures[0];
  }
  return page;
}
