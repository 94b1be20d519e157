import { accessTo } from '../../contracts/authorizer.ts';
import { conflict, notFound, unclassified } from '../../machinery/errors/status-error.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { Check } from '../../machinery/validation/check.ts';
import { requireAccess } from '../access.ts';
import { keyOf } from '../repository.ts';
import { revisionProblem } from '../revisions.ts';
import { untilCommitted } from '../transaction.ts';
import { carrySystemFields, countGeneration, separateStatus, validate } from './apply-rules.ts';
import { insert } from './create.ts';
import { isReleased, remove } from './delete.ts';
import { checkAgainstUrl, dropRepeatedOwners, mutate, placeInNamespace, trackFields } from './incoming.ts';
import { Attempt, OTHERS, type Registry, type WriteRequest, type WriteResult } from './request.ts';
import { type Replaced, save } from './save.ts';

const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';

export interface Transform {
  /** Whether a missing object is created. */
  readonly creates: boolean;
  /** Makes the new object, decoded, defaulted and with its fields tracked. It must share nothing with `live`. */
  next(live: KubeObject | undefined): KubeObject;
}

/** PUT. `decode` gives a new, defaulted copy of the body for each attempt. */
export function replace(registry: Registry, request: WriteRequest, decode: () => KubeObject): Promise<WriteResult> {
  const { target, name, namespace } = request;
  const { definition, info, repository } = target.resource;
  const receive = (): KubeObject => {
    const body = decode();
    checkAgainstUrl(body, request);
    dropRepeatedOwners(body, request);
    return body;
  };
  // A bad body is refused before a missing object is.
  let unused: KubeObject | undefined = receive();
  return update(registry, request, {
    creates: definition.createOnUpdate === true && target.subresource === '',
    next(live) {
      const body = unused ?? receive();
      unused = undefined;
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
      trackFields(body, live, request);
      return body;
    },
  });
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
    const old = entry && { entry, object: repository.decode(entry) };
    const live = old && target.show(old.object, 'write');
    const attempt = new Attempt(registry, request, isFirst);
    if (attempt.keepsInStep) await OTHERS;
    const next = transform.next(live);
    if (attempt.keepsInStep) await OTHERS;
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

  separateStatus(target, object, old);
  const preparing = target.rules.prepare?.(object, old, attempt);
  if (preparing || attempt.keepsInStep) await preparing;
  if (target.subresource !== 'status') countGeneration(resource, object, old);
  carrySystemFields(object.metadata, old.metadata);
  const validating = validate(attempt, object, old);
  if (validating || attempt.keepsInStep) await validating;
  const admitting = attempt.registry.admission.validate(
    attempt.forAdmission('UPDATE', target.show(object, 'admission'), target.show(old, 'admission')),
  );
  if (admitting || attempt.keepsInStep) await admitting;

  if (!isReleased(definition.deletion, object, old)) return save(attempt, object, replaced);
  // What the update would have allocated must not outlive the object.
  const removed = await remove(new Attempt(attempt.registry, attempt.request), replaced);
  return removed && { object };
}
