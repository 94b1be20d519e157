// The last step of a write.

import { alreadyExists, StatusError, unclassified } from '../../machinery/errors/status-error.ts';
import type { KubeObject } from '../../machinery/object.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import type { Entry } from '../../storage/entry.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { keyOf } from '../repository.ts';
import type { Resource } from '../resource.ts';
import { isReleased, remove } from './delete.ts';
import { Attempt, type Replaced, type WriteResult } from './request.ts';
import { save } from './save.ts';

/** Resolves to `undefined` if the write must start again. `triesAnotherName` is asked if the name is taken. */
export async function commit(
  attempt: Attempt,
  object: KubeObject,
  replaced: Replaced | undefined,
  triesAnotherName: () => boolean,
): Promise<WriteResult | undefined> {
  const { resource } = attempt.request.target;
  if (replaced) {
    if (!isReleased(resource.definition.deletion, object, replaced.object)) return save(attempt, object, replaced);
    // What the update would have allocated must not outlive the object.
    const removed = await remove(new Attempt(attempt.registry, attempt.request), replaced);
    return removed && { object };
  }
  const isPost = attempt.mode === 'create';
  if (isPost && !attempt.dryRun && /^0*[1-9]\d*$/.test(object.metadata.resourceVersion ?? ''))
    throw unclassified('resourceVersion should not be set on objects to be created');
  const existing = resource.repository.collection.get(keyOf(attempt.name, attempt.namespace));
  if (!existing) return save(attempt, object, undefined);
  // An update that lost the race to create goes on as an update.
  if (!isPost || (attempt.env.features.has('RetryGenerateName') && triesAnotherName())) return undefined;
  throw await inTurns(attempt.context, nameTaken(resource, object, existing));
}

function* nameTaken({ info, repository }: Resource, { metadata }: KubeObject, existing: Entry): Steps<StatusError> {
  const isTerminating = (yield* repository.decodeInSteps(existing)).metadata.deletionTimestamp;
  const { code, reason, message, details } = alreadyExists(info, metadata.name ?? '');
  const before = isTerminating ? 'object is being deleted: ' : '';
  if (!metadata.generateName) return new StatusError(code, reason, before + message, details);
  const after = ', the server was not able to generate a unique name for the object';
  return new StatusError(code, reason, before + message + after, { ...details, retryAfterSeconds: 1 });
}
