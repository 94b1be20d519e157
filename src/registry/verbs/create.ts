import { alreadyExists, hasReason, StatusError, unclassified } from '../../machinery/errors/status-error.ts';
import type { Eventually, KubeObject } from '../../machinery/object.ts';
import { generateName } from '../../machinery/random.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import type { Entry } from '../../storage/entry.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { giveIdentity, keyOf } from '../repository.ts';
import type { Resource } from '../resource.ts';
import { untilCommitted } from '../transaction.ts';
import { countGeneration, separateStatus, validate } from './apply-rules.ts';
import { clearSystemFields, dropRepeatedOwners, mutate, placeInNamespace, trackFields } from './incoming.ts';
import { Attempt, type Decode, OTHERS, type Registry, type WriteRequest, type WriteResult } from './request.ts';
import { save } from './save.ts';

const NAMES_TO_TRY = 8;

/** `decode` is called for each attempt. */
export function create(registry: Registry, request: WriteRequest, decode: Decode): Promise<WriteResult> {
  let namesLeft = NAMES_TO_TRY;
  return untilCommitted(request.context, async (isFirst) => {
    const attempt = new Attempt(registry, request, isFirst);
    if (attempt.keepsInStep) await OTHERS;
    const { stepper } = attempt;
    const decoding = stepper.run(decode(stepper));
    const body = decoding instanceof Promise || attempt.keepsInStep ? await decoding : decoding;
    const receiving = stepper.run(receive(attempt, body));
    if (receiving || attempt.keepsInStep) await receiving;
    const isUnnamed = !body.metadata.name;
    try {
      const mutated = mutate(attempt, body, undefined);
      return await insert(attempt, mutated instanceof Promise ? await mutated : mutated);
    } catch (error) {
      if (isUnnamed && hasReason(error, 'AlreadyExists') && --namesLeft > 0) return undefined;
      throw error;
    }
  });
}

function* receive(attempt: Attempt, body: KubeObject): Steps {
  const { request, stepper } = attempt;
  yield;
  attempt.name ||= body.metadata.name ?? '';
  if (!request.target.action?.keepsIdentity) clearSystemFields(body);
  placeInNamespace(body, request.namespace);
  dropRepeatedOwners(body, request);
  yield* trackFields(body, undefined, request, stepper);
  yield;
}

/** A POST that stores no object of its own. Resolves to its answer. */
export async function act(registry: Registry, request: WriteRequest, decode: Decode): Promise<object> {
  const attempt = new Attempt(registry, request);
  const { stepper } = attempt;
  const decoded = await stepper.run(decode(stepper));
  await stepper.run(receive(attempt, decoded));
  const body = await mutate(attempt, decoded, undefined);
  request.target.action?.prepare?.(body, attempt);
  await registry.admission.validate(attempt.forAdmission('CREATE', body, undefined));
  return (await request.target.action?.run(body, attempt)) ?? body;
}

/** The rest of a create, after mutating admission. `authorize` is for a request that was authorized as an update. */
export async function insert(
  attempt: Attempt,
  shown: KubeObject,
  authorize?: () => Eventually<void>,
): Promise<WriteResult | undefined> {
  const { target } = attempt.request;
  const { resource } = target;
  const object = target.toStored(shown, undefined);
  const { metadata } = object;
  placeInNamespace(object, attempt.namespace);
  giveIdentity(object);
  if (!metadata.name && metadata.generateName) metadata.name = generateName(metadata.generateName);
  attempt.name = metadata.name ?? '';

  if (attempt.stepper.isLarge) await attempt.stepper.pause();
  separateStatus(target, object, undefined);
  const preparing = target.rules.prepare?.(object, undefined, attempt);
  if (preparing || attempt.keepsInStep) await preparing;
  countGeneration(resource, object, undefined);
  const validating = validate(attempt, object, undefined);
  if (validating || attempt.keepsInStep) await validating;
  if (authorize) await authorize();
  if (attempt.stepper.isLarge) await attempt.stepper.pause();
  const admitting = attempt.registry.admission.validate(attempt.forAdmission('CREATE', target.show(object), undefined));
  if (admitting || attempt.keepsInStep) await admitting;

  if (!attempt.dryRun && !authorize && /^0*[1-9]\d*$/.test(metadata.resourceVersion ?? '')) {
    throw unclassified('resourceVersion should not be set on objects to be created');
  }
  const existing = resource.repository.collection.get(keyOf(attempt.name, attempt.namespace));
  // An update that lost the race to create goes on as an update.
  if (existing && authorize) return undefined;
  if (existing) throw await inTurns(attempt.context, nameTaken(resource, object, existing));
  return save(attempt, object, undefined);
}

function* nameTaken({ info, repository }: Resource, { metadata }: KubeObject, existing: Entry): Steps<StatusError> {
  const isTerminating = (yield* repository.decodeInSteps(existing)).metadata.deletionTimestamp;
  const { code, reason, message, details } = alreadyExists(info, metadata.name ?? '');
  const before = isTerminating ? 'object is being deleted: ' : '';
  if (!metadata.generateName) return new StatusError(code, reason, before + message, details);
  const after = ', the server was not able to generate a unique name for the object';
  return new StatusError(code, reason, before + message + after, { ...details, retryAfterSeconds: 1 });
}
