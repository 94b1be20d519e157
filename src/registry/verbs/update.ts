import { accessTo } from '../../contracts/authorizer.ts';
import { conflict, notFound, unclassified } from '../../machinery/errors/status-error.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { oneStep, type Steps } from '../../machinery/steps/steps.ts';
import { Check } from '../../machinery/validation/check.ts';
import { isLarge } from '../../storage/entry.ts';
import { requireAccess } from '../access.ts';
import { keyOf } from '../repository.ts';
import { revisionProblem } from '../revisions.ts';
import { untilCommitted } from '../transaction.ts';
import { carrySystemFields, countGeneration, separateStatus, validate } from './apply-rules.ts';
import { insert } from './create.ts';
import { isReleased, remove } from './delete.ts';
import { checkAgainstUrl, dropRepeatedOwners, mutate, placeInNamespace, trackFields } from './incoming.ts';
import { Attempt, type Decode, OTHERS, type Registry, type WriteRequest, type WriteResult } from './request.ts';
import { type Replaced, save } from './save.ts';
import { Stepper } from './stepper.ts';

const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';

export interface Transform {
  /** Whether a missing object is created. */
  readonly creates: boolean;
  /** Makes the new object, decoded, defaulted and with its fields tracked. It must share nothing with `live`. */
  next(live: KubeObject | undefined, stepper: Stepper): Steps<KubeObject>;
}

/** PUT. `decode` is called for each attempt. */
export async function replace(registry: Registry, request: WriteRequest, decode: Decode): Promise<WriteResult> {
  const { target } = request;
  // A bad body is refused before a missing object is.
  const first = new Stepper(request.context, request.isLarge);
  const receiving = first.run(receive(request, decode, first));
  let unused: KubeObject | undefined = receiving instanceof Promise ? await receiving : receiving;
  return await update(registry, first.isLarge ? { ...request, isLarge: true } : request, {
    creates: target.resource.definition.createOnUpdate === true && target.subresource === '',
    next(live, stepper) {
      const body = unused;
      unused = undefined;
      return replacement(request, body ? oneStep(() => body) : receive(request, decode, stepper), live, stepper);
    },
  });
}

function* receive(request: WriteRequest, decode: Decode, stepper: Stepper): Steps<KubeObject> {
  const body = yield* decode(stepper);
  yield;
  checkAgainstUrl(body, request);
  dropRepeatedOwners(body, request);
  return body;
}

function* replacement(
  request: WriteRequest,
  receiving: Steps<KubeObject>,
  live: KubeObject | undefined,
  stepper: Stepper,
): Steps<KubeObject> {
  const { name, namespace } = request;
  const { info, repository } = request.target.resource;
  const body = yield* receiving;
  const { uid } = body.metadata;
  if (uid && uid !== live?.metadata.uid) {
    const key = `${request.dryRun ? '' : '/registry'}/${repository.collection.name}/${keyOf(name, namespace)}`;
    const why = `Precondition failed: UID in precondition: ${uid}, UID in object meta: ${live?.metadata.uid ?? ''}`;
    throw conflict(
      info,
      name,
      `StorageError: invalid object, Code: 4, Key: ${key}, ResourceVersion: 0, AdditionalErrorMsg: ${why}`,
    );
  }
  yield* trackFields(body, live, request, stepper);
  return body;
}

export function update(registry: Registry, request: WriteRequest, transform: Transform): Promise<WriteResult> {
  const { target, name, namespace } = request;
  const { info, repository } = target.resource;
  const key = keyOf(name, namespace);
  return untilCommitted(request.context, async (isFirst) => {
    // Whatever is worked out from an entry that is about to be replaced would be thrown away.
    const pending = registry.store.pending(repository.collection, key);
    if (pending) return pending.then(() => undefined);

    const entry = repository.collection.get(key);
    if (!entry && !transform.creates) throw notFound(info, name);
    if (entry && repository.readsMayWait) await repository.prefetch([entry], request.context);
    const attempt = new Attempt(registry, request, isFirst);
    const { stepper } = attempt;
    stepper.isLarge ||= entry !== undefined && isLarge(entry);
    const old = entry && {
      entry,
      object: stepper.isLarge ? await stepper.run(repository.decodeInSteps(entry)) : repository.decode(entry),
    };
    const live = old && target.show(old.object, 'write');
    if (attempt.keepsInStep) await OTHERS;
    if (stepper.isLarge) {
      await stepper.pause();
      if (repository.collection.get(key) !== entry) return undefined;
    }
    const transforming = stepper.run(transform.next(live, stepper));
    const next = transforming instanceof Promise || attempt.keepsInStep ? await transforming : transforming;
    if (stepper.isLarge) await stepper.pause();
    const mutated = mutate(attempt, next, live);
    const shown = mutated instanceof Promise ? await mutated : mutated;
    const problem = revisionProblem(shown.metadata.resourceVersion ?? '');
    if (problem) throw unclassified(problem);
    if (old) return change(attempt, target.toStored(shown, old.object), old);

    const { group, version } = info;
    const access = accessTo({
      verb: 'create',
      group,
      version,
      resource: info.name,
      subresource: target.subresource,
      namespace,
      name,
    });
    return insert(attempt, shown, () => requireAccess(registry.env.authorizer, request.user, access, request.context));
  });
}

async function change(attempt: Attempt, object: KubeObject, replaced: Replaced): Promise<WriteResult | undefined> {
  const { target, name } = attempt.request;
  const { resource } = target;
  const { info, definition } = resource;
  const old = replaced.object;

  const given = Number(object.metadata.resourceVersion ?? 0);
  if (given === 0 && definition.requiresVersion) {
    const check = Check.root();
    check.at('metadata.resourceVersion').invalid(0, 'must be specified for an update');
    check.throwIfFailed(info.group, info.name, name);
  }
  if (given !== 0 && given !== replaced.entry.revision) throw conflict(info, name, MODIFIED);
  object.metadata.resourceVersion = old.metadata.resourceVersion;
  object.metadata.generation = old.metadata.generation;
  placeInNamespace(object, attempt.namespace);

  if (attempt.stepper.isLarge) await attempt.stepper.pause();
  separateStatus(target, object, old);
  const preparing = target.rules.prepare?.(object, old, attempt);
  if (preparing || attempt.keepsInStep) await preparing;
  if (attempt.stepper.isLarge) await attempt.stepper.pause();
  if (target.subresource !== 'status') countGeneration(resource, object, old);
  carrySystemFields(object.metadata, old.metadata);
  const validating = validate(attempt, object, old);
  if (validating || attempt.keepsInStep) await validating;
  if (attempt.stepper.isLarge) await attempt.stepper.pause();
  const admitting = attempt.registry.admission.validate(
    attempt.forAdmission('UPDATE', target.show(object, 'admission'), target.show(old, 'admission')),
  );
  if (admitting || attempt.keepsInStep) await admitting;

  if (!isReleased(definition.deletion, object, old)) return save(attempt, object, replaced);
  // What the update would have allocated must not outlive the object.
  const removed = await remove(new Attempt(attempt.registry, attempt.request), replaced);
  return removed && { object };
}
