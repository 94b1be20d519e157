// Asks a kind's rules about an object, with the rules that all kinds share around them.

import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { asJson, asObject, type Eventually, groupOf, type KubeObject } from '../../machinery/object.ts';
import { equalByValue } from '../../machinery/schema/equal-by-value.ts';
import { zeroValue } from '../../machinery/schema/zero-value.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { Check } from '../../machinery/validation/check.ts';
import { dnsSubdomain } from '../../machinery/validation/formats.ts';
import {
  anyName,
  checkFinalizerDomain,
  checkMetadata,
  checkMetadataChange,
  nameLike,
} from '../../machinery/validation/metadata.ts';
import type { Resource } from '../resource.ts';
import type { Target } from '../target.ts';
import type { Attempt } from './request.ts';

const subdomainName = nameLike(dnsSubdomain);

/** The status is written only through its subresource, and nothing else is written there. */
export function separateStatus(
  { resource, subresource }: Target,
  object: KubeObject,
  old: KubeObject | undefined,
): void {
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
export function carrySystemFields(metadata: ObjectMeta, old: ObjectMeta): void {
  metadata.uid ||= old.uid;
  metadata.creationTimestamp = old.creationTimestamp;
  if (old.deletionTimestamp) metadata.deletionTimestamp = old.deletionTimestamp;
  if (old.deletionGracePeriodSeconds !== undefined)
    metadata.deletionGracePeriodSeconds ??= old.deletionGracePeriodSeconds;
}

export function countGeneration(resource: Resource, object: KubeObject, old: KubeObject | undefined): void {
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

/** Throws the 422 for an invalid object, and gives the warnings about a valid one. */
export function validate(attempt: Attempt, object: KubeObject, old: KubeObject | undefined): Eventually<void> {
  const { stepper } = attempt;
  const { resource, rules } = attempt.request.target;
  const check = Check.root();
  const checkOwn = (previous: KubeObject | undefined): Eventually<void> =>
    andThen(rules.validate?.(object, check, previous, attempt), () => stepper.pause());

  const common = stepper.run(
    checkCommonParts(attempt.request.target, object.metadata, old?.metadata, check.at('metadata')),
  );
  const all = andThen(
    andThen(common, () => checkOwn(old)),
    () => {
      if (!old || !rules.repeatsCreateChecks || !check.failed) return undefined;
      checkAsNew(resource, object.metadata, check.at('metadata'));
      return checkOwn(undefined);
    },
  );
  return andThen(all, () => conclude(attempt, object, old, check));
}

function* checkCommonParts(
  { resource, rules }: Target,
  metadata: ObjectMeta,
  old: ObjectMeta | undefined,
  check: Check,
): Steps {
  yield;
  const recheck = old ? (rules.recheckMetadata ?? 'changes') : 'whole';
  if (old) {
    checkMetadata(metadata, check, resource.info.namespaced, anyName);
    yield;
    checkMetadataChange(metadata, old, check);
    yield;
  }
  const commonPartsFail = check.failed;
  if (recheck === 'whole' || recheck === 'both') {
    checkAsNew(resource, metadata, check);
    yield;
  }
  if (old && (recheck === 'changes' || recheck === 'both')) {
    if (commonPartsFail) checkMetadataChange(metadata, old, check);
    checkFinalizerDomains(resource, metadata, check);
  }
}

function checkAsNew(resource: Resource, metadata: ObjectMeta, check: Check): void {
  checkMetadata(metadata, check, resource.info.namespaced, resource.definition.name ?? subdomainName);
  checkFinalizerDomains(resource, metadata, check);
}

const andThen = (step: Eventually<void>, next: () => Eventually<void>): Eventually<void> =>
  step instanceof Promise ? step.then(next) : next();

function conclude(attempt: Attempt, object: KubeObject, old: KubeObject | undefined, check: Check): void {
  const { resource, rules } = attempt.request.target;
  const { info, options } = resource;
  const { metadata } = object;
  // A kind's own rule for names may allow what no URL could name.
  if (!old && !check.failed) check.at('metadata.name').matches(metadata.name, anyName);

  // A custom object is named by the type that it claims.
  const { apiVersion = '', kind = '' } = info.custom ? object : info;
  check.throwIfFailed(groupOf(options.otherForm?.of.apiVersion ?? apiVersion), kind, metadata.name ?? '');
  for (const warning of rules.warnings?.(object, old, attempt) ?? []) attempt.warn(warning);
}

function checkFinalizerDomains({ definition }: Resource, { finalizers }: ObjectMeta, check: Check): void {
  if (definition.anyFinalizer) return;
  check.at('finalizers').each(finalizers, (finalizer, at) => checkFinalizerDomain(finalizer, at));
}
