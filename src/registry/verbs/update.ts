import { conflict } from '../../machinery/errors/status-error.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { oneStep, type Steps } from '../../machinery/steps/steps.ts';
import { keyOf } from '../repository.ts';
import { checkAgainstUrl, checkUrlName, dropRepeatedOwners, trackFields } from './incoming.ts';
import type { Decode, Registry, WriteRequest, WriteResult } from './request.ts';
import { Stepper } from './stepper.ts';
import { write } from './write.ts';

/** PUT. `decode` is called for each attempt. */
export async function replace(registry: Registry, request: WriteRequest, decode: Decode): Promise<WriteResult> {
  const { target } = request;
  // A bad body is refused before a missing object is.
  const first = new Stepper(request.context, request.isLarge);
  let unused: KubeObject | undefined = await first.run(receive(request, decode, first));
  return await write(registry, first.isLarge ? { ...request, isLarge: true } : request, {
    mode: target.resource.definition.createOnUpdate && target.subresource === '' ? 'createOrUpdate' : 'update',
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
  checkUrlName(request.name);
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
