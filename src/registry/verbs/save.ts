import { hasReason } from '../../machinery/errors/status-error.ts';
import { asJson, asObject, type KubeObject } from '../../machinery/object.ts';
import { withoutIdleTimestamps } from '../../machinery/ownership/timestamps.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import type { Encoded } from '../encoded.ts';
import { keyOf } from '../repository.ts';
import type { Attempt, Replaced, WriteResult } from './request.ts';

/** Commits `object` in place of `old`. Resolves to `undefined` if something has changed since it was read. */
export async function save(
  attempt: Attempt,
  object: KubeObject,
  old: Replaced | undefined,
): Promise<WriteResult | undefined> {
  const { repository, info } = attempt.request.target.resource;
  const { collection } = repository;
  const { metadata } = object;
  const { stepper } = attempt;
  const isConverted = info.custom && info.storedAs !== info.apiVersion;
  const isUnpruned = await stepper.run(complete(attempt, object, old?.object, isConverted));
  if (attempt.dryRun) return { object: await repository.readBack(object, attempt.context), created: !old };

  const encoded = await stepper.run(encode(attempt, await repository.toStored(object, attempt.context)));
  const key = keyOf(metadata.name ?? '', metadata.namespace);
  if (old && (isConverted || !isUnpruned) && encoded.isSameAs(old.entry)) {
    // Writing an object as it is moves it to the current storage version and encryption key.
    if (await collection.store.isStoredAs(collection, old.entry, encoded, attempt.context.deadline)) return old;
  }
  attempt.transaction.add(collection, key, old?.entry, encoded);
  const changes = await attempt.transaction.commit();
  const entry = changes?.find((change) => change.key === key && change.collection === collection.name)?.current;
  if (!entry) return undefined;
  if (isConverted || isUnpruned) {
    await repository.prefetch([entry], attempt.context);
    return { object: await stepper.run(repository.decodeInSteps(entry)), entry, created: !old };
  }
  metadata.resourceVersion = String(entry.revision);
  metadata.selfLink = undefined;
  return { object, entry, created: !old };
}

/** Makes `object` what a read of it would give. Returns whether it still has fields that only a read will prune. */
function* complete(
  { request, env }: Attempt,
  object: KubeObject,
  old: KubeObject | undefined,
  isConverted: boolean,
): Steps<boolean> {
  const { repository, definition } = request.target.resource;
  yield;
  // Admission and the kind's own rules may have left gaps, which upstream fills when it reads the object back.
  // A converted object then gets the defaults of the version that it is stored in, not those of this one.
  if (!isConverted) definition.defaults?.(object, env.features);
  // In kube-apiserver such an object never equals the one that was read, so clients see each such apply as a change.
  const isUnpruned = repository.isUnpruned(object);
  yield;
  if (old && !isUnpruned)
    object.metadata.managedFields = asObject(withoutIdleTimestamps(asJson(old), asJson(object))).metadata.managedFields;
  yield;
  return isUnpruned;
}

/** An object that would fit without its `managedFields` is stored without them, unless someone applies to it. */
function* encode({ request, stepper }: Attempt, object: KubeObject): Steps<Encoded> {
  const { repository } = request.target.resource;
  try {
    return yield* repository.encodeInSteps(object, stepper.splitter());
  } catch (error) {
    const isApplied = object.metadata.managedFields?.some(
      ({ operation, manager }) => operation === 'Apply' && manager === request.fieldManager,
    );
    if (!hasReason(error, 'RequestEntityTooLarge') || isApplied) throw error;
    object.metadata.managedFields = undefined;
    return yield* repository.encodeInSteps(object, stepper.splitter());
  }
}
