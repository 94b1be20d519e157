// The way of every create, update, patch and apply. docs/architecture.md follows one write through it.

import { accessTo } from '../../contracts/authorizer.ts';
import { NotYet } from '../../machinery/errors/not-yet.ts';
import { notFound } from '../../machinery/errors/status-error.ts';
import type { KubeObject } from '../../machinery/object.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { isLarge } from '../../storage/entry.ts';
import { requireAccess } from '../access.ts';
import { keyOf } from '../repository.ts';
import { untilCommitted } from '../transaction.ts';
import { commit } from './commit.ts';
import { checkAgainstUrl, mutate } from './incoming.ts';
import { prepare } from './prepare.ts';
import {
  Attempt,
  type Registry,
  type Replaced,
  type WriteMode,
  type WriteRequest,
  type WriteResult,
} from './request.ts';
import type { Stepper } from './stepper.ts';
import { validate } from './validate.ts';

const NAMES_TO_TRY = 8;

/** What differs between the verbs. */
export interface Transform {
  readonly mode: WriteMode;
  /** Makes the new object, decoded, defaulted and with its fields tracked. It must share nothing with `live`. */
  next(live: KubeObject | undefined, stepper: Stepper): Steps<KubeObject>;
}

/**
 * Each step is awaited, also where it has nothing to wait for. Writes that begin together then all take one step before
 * any takes the next, while that step's code is in the processor's cache.
 */
export function write(registry: Registry, request: WriteRequest, transform: Transform): Promise<WriteResult> {
  let namesLeft = NAMES_TO_TRY;
  return untilCommitted(request.context, async () => {
    const attempt = new Attempt(registry, request, transform.mode);
    const replaced = await read(attempt);
    const old = replaced?.object;
    const live = old && request.target.show(old, 'write');

    const incoming = await attempt.stepper.run(transform.next(live, attempt.stepper));
    attempt.name ||= incoming.metadata.name ?? '';
    const sentName = attempt.name;
    const mutated = await mutate(attempt, incoming, live);
    // kube-apiserver would store it under the URL's name, where nothing finds it by its own.
    if (!live && transform.mode !== 'create') checkAgainstUrl(mutated, request);
    const object = await prepare(attempt, mutated, replaced);
    await validate(attempt, object, old);
    await admit(attempt, object, old, sentName || attempt.name);
    return commit(attempt, object, replaced, () => !sentName && --namesLeft > 0);
  });
}

/** Resolves to the stored object, or to `undefined` if the write is to create one. */
async function read({ registry, request, mode, stepper, context }: Attempt): Promise<Replaced | undefined> {
  if (mode === 'create') return undefined;
  const { info, repository } = request.target.resource;
  const { collection } = repository;
  const key = keyOf(request.name, request.namespace);
  // Whatever is worked out from an entry that is about to be replaced would be thrown away.
  const pending = registry.store.pending(collection, key);
  if (pending !== undefined) throw new NotYet(() => pending);

  const entry = collection.get(key);
  if (!entry && mode === 'update') throw notFound(info, request.name);
  if (!entry) return undefined;
  await repository.prefetch([entry], context);
  stepper.isLarge ||= isLarge(entry);
  if (!stepper.isLarge) return { entry, object: repository.decode(entry) };
  const object = await stepper.run(repository.decodeInSteps(entry));
  await stepper.pause();
  if (collection.get(key) !== entry) throw new NotYet(async () => {});
  return { entry, object };
}

/** Validating admission. An update that creates needs the right to create too. */
async function admit(attempt: Attempt, object: KubeObject, old: KubeObject | undefined, name: string): Promise<void> {
  const { registry, request, user, namespace, context } = attempt;
  const { target } = request;
  if (!old && attempt.mode !== 'create') {
    const { group, version, name: resource } = target.resource.info;
    const { subresource } = target;
    const access = accessTo({ verb: 'create', group, version, resource, subresource, namespace, name });
    await requireAccess(registry.env.authorizer, user, access, context);
  }
  await registry.admission.validate(
    old
      ? attempt.forAdmission('UPDATE', target.show(object, 'admission'), target.show(old, 'admission'))
      : attempt.forAdmission('CREATE', target.show(object), undefined, name),
  );
}
