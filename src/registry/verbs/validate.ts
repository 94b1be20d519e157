// The step of a write that checks the metadata, and then asks the kind's own rules.

import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import { groupOf, type KubeObject } from '../../machinery/object.ts';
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

/** Throws the 422 for an invalid object, and gives the warnings about a valid one. */
export async function validate(attempt: Attempt, object: KubeObject, old: KubeObject | undefined): Promise<void> {
  const { target } = attempt.request;
  const { resource, rules } = target;
  const check = Check.root();
  const commonParts = checkCommonParts(target, object, old?.metadata, check.at('metadata'));
  const isMetadataLast = !old && resource.definition.checksMetadataLastIn === attempt.apiVersion;
  if (!isMetadataLast) await attempt.stepper.run(commonParts);
  await rules.validate?.(object, check, old, attempt);
  if (isMetadataLast && !check.failed) await attempt.stepper.run(commonParts);
  await attempt.stepper.pause();
  if (old && rules.repeatsCreateChecks && check.failed) {
    checkAsNew(resource, object, check.at('metadata'));
    await rules.validate?.(object, check, undefined, attempt);
    await attempt.stepper.pause();
  }
  conclude(attempt, object, old, check);
}

function* checkCommonParts(
  { resource, rules }: Target,
  object: KubeObject,
  old: ObjectMeta | undefined,
  check: Check,
): Steps {
  const { metadata } = object;
  const { features } = resource.options.catalog;
  yield;
  const recheck = old ? (rules.recheckMetadata ?? 'changes') : 'whole';
  if (old) {
    checkMetadata(metadata, check, resource.info.namespaced, anyName, features);
    yield;
    checkMetadataChange(metadata, old, check, features);
    yield;
  }
  const commonPartsFail = check.failed;
  if (recheck === 'whole' || recheck === 'both') {
    checkAsNew(resource, object, check);
    yield;
  }
  if (old && (recheck === 'changes' || recheck === 'both')) {
    if (commonPartsFail) checkMetadataChange(metadata, old, check, features);
    checkFinalizerDomains(resource, metadata, check);
  }
}

function checkAsNew(resource: Resource, object: KubeObject, check: Check): void {
  const { info, definition } = resource;
  checkMetadata(
    object.metadata,
    check,
    info.namespaced,
    definition.nameOf?.(object) ?? definition.name ?? subdomainName,
    resource.options.catalog.features,
  );
  checkFinalizerDomains(resource, object.metadata, check);
}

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
