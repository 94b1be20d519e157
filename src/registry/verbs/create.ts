import type { KubeObject } from '../../machinery/object.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { clearSystemFields, dropRepeatedOwners, mutate, placeInNamespace, trackFields } from './incoming.ts';
import { Attempt, type Decode, type Registry, type WriteRequest, type WriteResult } from './request.ts';
import type { Stepper } from './stepper.ts';
import { write } from './write.ts';

/** POST. `decode` is called for each attempt. */
export const create = (registry: Registry, request: WriteRequest, decode: Decode): Promise<WriteResult> =>
  write(registry, request, { mode: 'create', next: (_, stepper) => receive(request, decode, stepper) });

function* receive(request: WriteRequest, decode: Decode, stepper: Stepper): Steps<KubeObject> {
  const body = yield* decode(stepper);
  yield;
  if (!request.target.action?.keepsIdentity) clearSystemFields(body);
  placeInNamespace(body, request.namespace);
  dropRepeatedOwners(body, request);
  yield* trackFields(body, undefined, request, stepper);
  return body;
}

/** A POST that stores no object of its own. Resolves to its answer. */
export async function act(registry: Registry, request: WriteRequest, decode: Decode): Promise<object> {
  const attempt = new Attempt(registry, request);
  const decoded = await attempt.stepper.run(receive(request, decode, attempt.stepper));
  attempt.name ||= decoded.metadata.name ?? '';
  const body = await mutate(attempt, decoded, undefined);
  request.target.action?.prepare?.(body, attempt);
  await registry.admission.validate(attempt.forAdmission('CREATE', body, undefined));
  return (await request.target.action?.run(body, attempt)) ?? body;
}
