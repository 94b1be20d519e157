// The step of a write in which the server fills in what it chooses, and takes back what a client may not set.

import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { conflict, unclassified } from '../../machinery/errors/status-error.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { asJson, asObject, type KubeObject } from '../../machinery/object.ts';
import { generateName } from '../../machinery/random.ts';
import { equalByValue } from '../../machinery/schema/equal-by-value.ts';
import { zeroValue } from '../../machinery/schema/zero-value.ts';
import { Check } from '../../machinery/validation/check.ts';
import { giveIdentity } from '../repository.ts';
import type { Resource } from '../resource.ts';
import { revisionProblem } from '../revisions.ts';
import type { Target } from '../target.ts';
import { clearSystemFields, placeInNamespace } from './incoming.ts';
import type { Attempt, Replaced } from './request.ts';

const MODIFIED = 'the object has been modified; please apply your changes to the latest version and try again';

/** `shown` is in the version of the URL. Resolves to the object in the version that is stored. */
export async function prepare(
  attempt: Attempt,
  shown: KubeObject,
  replaced: Replaced | undefined,
): Promise<KubeObject> {
  const { target } = attempt.request;
  const old = replaced?.object;
  const object = target.toStored(shown, old);
  const problem = attempt.mode !== 'create' && revisionProblem(shown.metadata.resourceVersion ?? '');
  if (problem) throw unclassified(problem);
  if (replaced) carryVersion(attempt, object.metadata, replaced);
  placeInNamespace(object, attempt.namespace);
  if (!replaced) identify(attempt, object);

  await attempt.stepper.pause();
  separateStatus(target, object, old);
  await target.rules.prepare?.(object, old, attempt);
  await attempt.stepper.pause();
  if (target.subresource !== 'status') countGeneration(target.resource, object, old);
  if (old) carrySystemFields(object.metadata, old.metadata);
  return object;
}

function identify(attempt: Attempt, object: KubeObject): void {
  const { metadata } = object;
  if (attempt.mode !== 'create' && attempt.env.features.has('CreateByUpdateClearsSystemFields'))
    clearSystemFields(object);
  giveIdentity(object);
  if (!metadata.name && metadata.generateName) metadata.name = generateName(metadata.generateName);
  attempt.name = metadata.name ?? '';
}

/** Throws the 409 for an update that was made from an older version. */
function carryVersion({ request, name }: Attempt, metadata: ObjectMeta, { entry, object: old }: Replaced): void {
  const { info, definition } = request.target.resource;
  const given = Number(metadata.resourceVersion ?? 0);
  if (given === 0 && definition.requiresVersion) {
    const check = Check.root();
    check.at('metadata.resourceVersion').invalid(0, 'must be specified for an update');
    check.throwIfFailed(info.group, info.name, name);
  }
  if (given !== 0 && given !== entry.revision) throw conflict(info, name, MODIFIED);
  metadata.resourceVersion = old.metadata.resourceVersion;
  metadata.generation = old.metadata.generation;
}

/** The status is written only through its subresource, and nothing else is written there. */
function separateStatus({ resource, subresource }: Target, object: KubeObject, old: KubeObject | undefined): void {
  const [next, previous] = [asJson(object), old && asJson(old)];
  if (subresource === 'status' && previous) {
    for (const key of new Set([...Object.keys(next), ...Object.keys(previous)])) {
      if (key !== 'status' && key !== 'metadata') next[key] = previous[key];
    }
  } else if (
    resource.hasStatus &&
    !resource.definition.writesStatus &&
    (subresource === '' || subresource === 'scale')
  ) {
    if (previous) next.status = previous.status;
    else if (!resource.definition.createsWithStatus) next.status = emptyStatus(resource);
  }
}

function emptyStatus({ repository }: Resource): ReturnType<typeof zeroValue> | undefined {
  const field = repository.schema.fieldsByName.get('status');
  return field?.presence === 'always' ? zeroValue(field.schema) : undefined;
}

/** A client may leave out what the server set, and cannot change most of it. */
function carrySystemFields(metadata: ObjectMeta, old: ObjectMeta): void {
  metadata.uid ||= old.uid;
  metadata.creationTimestamp = old.creationTimestamp;
  if (old.deletionTimestamp) metadata.deletionTimestamp = old.deletionTimestamp;
  if (old.deletionGracePeriodSeconds !== undefined)
    metadata.deletionGracePeriodSeconds ??= old.deletionGracePeriodSeconds;
}

function countGeneration(resource: Resource, object: KubeObject, old: KubeObject | undefined): void {
  if (!resource.definition.generation) return;
  if (!old) object.metadata.generation = 1;
  else if (isNewGeneration(resource, object, old))
    object.metadata.generation = Number(old.metadata.generation ?? 0) + 1;
}

function isNewGeneration({ definition, repository }: Resource, object: KubeObject, old: KubeObject): boolean {
  const differs = (next: KubeObject): boolean =>
    !deepEqual(definition.generation?.(next), definition.generation?.(old));
  if (!differs(object)) return false;
  // A quantity that is only written in another way is no change.
  const schema = repository.schema.fieldsByName.get('spec')?.schema;
  const { spec } = asJson(old);
  return !schema || !equalByValue(schema, asJson(object).spec, spec) || differs(asObject({ ...asJson(object), spec }));
}
