// The steps between a decoded object and its kind's own rules, the same for every write.

import { badRequest, quote } from '../../machinery/errors/status-error.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { asJson, type KubeObject } from '../../machinery/object.ts';
import { managedFieldsProblem } from '../../machinery/ownership/field-manager.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { now } from '../../machinery/time.ts';
import { pathSegment } from '../../machinery/validation/formats.ts';
import type { Attempt, WriteRequest } from './request.ts';
import type { Stepper } from './stepper.ts';

/** The URL's namespace fills in for the object's, and an object that has no namespaces loses the one it names. */
export function placeInNamespace({ metadata }: KubeObject, namespace: string): void {
  if (namespace && metadata.namespace && metadata.namespace !== namespace) {
    throw badRequest('the namespace of the provided object does not match the namespace sent on the request');
  }
  metadata.namespace = namespace || undefined;
}

export function checkUrlName(name: string): void {
  const problems = pathSegment(name);
  if (problems.length > 0) throw badRequest(`Name parameter invalid: ${quote(name)}: ${problems.join(';')}`);
}

export const unnamed = (urlName: string): Error =>
  badRequest(`the name of the object (${urlName} based on URL) was undeterminable: name must be provided`);

export function checkAgainstUrl(object: KubeObject, { name, namespace }: WriteRequest): void {
  placeInNamespace(object, namespace);
  const given = object.metadata.name;
  if (!given) throw unnamed(name);
  if (given !== name)
    throw badRequest(`the name of the object (${given}) does not match the name on the URL (${name})`);
}

export function clearSystemFields({ metadata }: KubeObject): void {
  for (const field of [
    'uid',
    'creationTimestamp',
    'deletionTimestamp',
    'deletionGracePeriodSeconds',
    'selfLink',
  ] as const) {
    if (metadata[field] !== undefined) metadata[field] = undefined;
  }
}

export function dropRepeatedOwners({ metadata }: KubeObject, request: WriteRequest, when = ''): void {
  if (!metadata.ownerReferences || metadata.ownerReferences.length < 2) return;
  const seen = new Set<string>();
  const repeated: string[] = [];
  metadata.ownerReferences = metadata.ownerReferences.filter((owner) => {
    const isNew = seen.size < seen.add(stringify(asJson(owner))).size;
    if (!isNew) repeated.push(owner.uid);
    return isNew;
  });
  if (repeated.length === 0) return;
  request.warn(
    `.metadata.ownerReferences contains duplicate entries${when}; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: ${repeated.join(', ')}`,
  );
}

export function* trackFields(
  object: KubeObject,
  live: KubeObject | undefined,
  { target, fieldManager }: WriteRequest,
  stepper: Stepper,
): Steps {
  yield;
  const [before, after] = [live && asJson(live), asJson(object)];
  object.metadata.managedFields = yield* target.fieldManager.updateInSteps(
    before,
    after,
    fieldManager,
    now(),
    stepper.splitter(),
  );
}

/** Mutating admission. Resolves to the object as that has left it. */
export async function mutate(attempt: Attempt, object: KubeObject, live: KubeObject | undefined): Promise<KubeObject> {
  const { request, registry, stepper } = attempt;
  await stepper.pause();
  const tracked = object.metadata.managedFields;
  const admitted = attempt.forAdmission(live ? 'UPDATE' : 'CREATE', object, live);
  await registry.admission.mutate(admitted);
  const result = admitted.object ?? object;
  if (result !== object) stepper.measure(asJson(result));
  const problem =
    result.metadata.managedFields === tracked ? undefined : managedFieldsProblem(result.metadata.managedFields);
  if (problem) {
    result.metadata.managedFields = tracked;
    request.warn(
      `.metadata.managedFields was in an invalid state after admission; this could be caused by an outdated mutating admission controller; please fix your requests: ${problem}`,
    );
  }
  dropRepeatedOwners(result, request, ' after mutating admission happens');
  return result;
}
