// Makes a request's new object of what a mutating webhook or policy has changed.

import type { AdmissionRequest } from '../../contracts/admission.ts';
import { decodeValue } from '../../machinery/codec/decode.ts';
import { internalError, quote, StatusError } from '../../machinery/errors/status-error.ts';
import { DecodeError } from '../../machinery/json/exact-parser.ts';
import { deepEqual, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { asJson, asObject, type Eventually, type KubeObject } from '../../machinery/object.ts';
import { applyJsonPatchInSteps } from '../../machinery/patch/json-patch.ts';
import { deepEqualInSteps } from '../../machinery/steps/equal.ts';
import { Splitter } from '../../machinery/steps/splitter.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { findTarget } from '../../registry/target.ts';
import { inTurns } from '../../turns/in-turns.ts';
import type { DispatchParts } from './parts.ts';
import { explain } from './patch-problem.ts';
import { convert, type Subject } from './subject.ts';

export const isCurrent = (known: KubeObject | undefined, { object, context }: AdmissionRequest): Eventually<boolean> =>
  inTurns(context, deepEqualInSteps(known && asJson(known), object && asJson(object)));

/** Resolves to the object, decoded and defaulted, or to `undefined` if the patch changes nothing. */
export async function applyPatch(
  parts: DispatchParts,
  webhookName: string,
  subject: Subject,
  operations: Json[],
): Promise<KubeObject | undefined> {
  if (!subject.object)
    throw internalError(
      `admission webhook ${quote(webhookName)} attempted to modify the object, which is not supported for this operation`,
    );
  return adopt(
    parts,
    subject,
    await inTurns(subject.request.context, patch(subject.object, operations, subject.request.resource.custom)),
  ).catch(asInternalError);
}

export function asInternalError(error: unknown): never {
  throw error instanceof DecodeError ? internalError(error.message) : error;
}

/** Resolves to the request's object as `patched` has it, or to `undefined` if that is as it was. Throws a DecodeError. */
export async function adopt(
  { env, resources }: DispatchParts,
  { request, apiVersion, target, conversion, object }: Subject,
  patched: JsonObject,
  unknownFields?: string[],
): Promise<KubeObject | undefined> {
  const { context } = request;
  if (await inTurns(context, deepEqualInSteps(patched, object))) return undefined;
  if (request.operation === 'CONNECT') {
    // Options have no metadata and no defaults.
    const options = decodeValue(target.schema, patched, unknownFields) as JsonObject;
    return deepEqual(options, decodeValue(target.schema, object)) ? undefined : asObject(options);
  }
  if (!conversion)
    return await inTurns(context, target.decodeInSteps(patched, env.features, new Splitter(), unknownFields));
  const defaulted = findTarget(resources.find(apiVersion, request.resource.name))?.decode(
    patched,
    env.features,
    unknownFields,
  );
  const changed = defaulted ? asJson(defaulted) : patched;
  return target.decode(await convert(context, () => conversion.convertBack(changed)), env.features);
}

export function ofSameKind(patched: Json, object: JsonObject): JsonObject {
  if (!isObject(patched) || patched.kind !== object.kind || patched.apiVersion !== object.apiVersion)
    throw internalError(`the patched object is no longer a ${object.kind} of ${object.apiVersion}`);
  return patched;
}

function* patch(object: JsonObject, operations: Json[], isCustom: boolean): Steps<JsonObject> {
  let patched: Json;
  try {
    patched = yield* applyJsonPatchInSteps(object, operations, new Splitter());
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    throw internalError(yield* explain(error, object, operations));
  }
  // A built-in object is read as the kind that it was, if it names none.
  if (isObject(patched) && !isCustom)
    patched = { ...patched, kind: patched.kind || object.kind, apiVersion: patched.apiVersion || object.apiVersion };
  return ofSameKind(patched, object);
}
