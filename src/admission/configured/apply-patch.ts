// Makes a request's new object of a mutating webhook's patch.

import { decodeValue } from '../../machinery/codec/decode.ts';
import { internalError, messageOf, quote, StatusError } from '../../machinery/errors/status-error.ts';
import { DecodeError } from '../../machinery/json/exact-parser.ts';
import { deepEqual, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { asJson, asObject, type KubeObject } from '../../machinery/object.ts';
import { rejected } from '../../machinery/patch/errors.ts';
import { applyJsonPatchInSteps } from '../../machinery/patch/json-patch.ts';
import { deepEqualInSteps } from '../../machinery/steps/equal.ts';
import { Splitter } from '../../machinery/steps/splitter.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { findTarget } from '../../registry/target.ts';
import { inTurns } from '../../turns/in-turns.ts';
import type { DispatchParts } from './parts.ts';
import { convert, type Subject } from './subject.ts';

/** Resolves to the object, decoded and defaulted, or to `undefined` if the patch changes nothing. */
export async function applyPatch(
  { env, resources }: DispatchParts,
  webhookName: string,
  { request, apiVersion, target, conversion, object }: Subject,
  operations: Json[],
): Promise<KubeObject | undefined> {
  if (!object)
    throw internalError(
      `admission webhook ${quote(webhookName)} attempted to modify the object, which is not supported for this operation`,
    );
  const { context } = request;
  const patched = await inTurns(context, patch(object, operations));
  if (await inTurns(context, deepEqualInSteps(patched, object))) return undefined;
  try {
    if (request.operation === 'CONNECT') {
      // Options have no metadata and no defaults.
      const options = decodeValue(target.schema, patched) as JsonObject;
      return deepEqual(options, decodeValue(target.schema, object)) ? undefined : asObject(options);
    }
    if (!conversion) return await inTurns(context, target.decodeInSteps(patched, env.features, new Splitter()));
    const defaulted = findTarget(resources.find(apiVersion, request.resource.name))?.decode(patched, env.features);
    const changed = defaulted ? asJson(defaulted) : patched;
    return target.decode(await convert(context, () => conversion.convertBack(changed)), env.features);
  } catch (error) {
    throw error instanceof DecodeError ? internalError(error.message) : error;
  }
}

function* patch(object: JsonObject, operations: Json[]): Steps<JsonObject> {
  let patched: Json;
  try {
    patched = yield* applyJsonPatchInSteps(object, operations, new Splitter());
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    throw internalError(error.message === rejected().message ? yield* explain(object, operations) : messageOf(error));
  }
  if (!isObject(patched) || patched.kind !== object.kind || patched.apiVersion !== object.apiVersion)
    throw internalError(`the patched object is no longer a ${object.kind} of ${object.apiVersion}`);
  return patched;
}

function* applies(object: JsonObject, operations: Json[]): Steps<boolean> {
  try {
    yield* applyJsonPatchInSteps(object, operations, new Splitter());
    return true;
  } catch {
    return false;
  }
}

/** A client's own patch is refused without a reason, but a webhook's author is told which operation failed. */
function* explain(object: JsonObject, operations: Json[]): Steps<string> {
  let [good, bad] = [0, operations.length];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (yield* applies(object, operations.slice(0, middle))) good = middle;
    else bad = middle;
  }
  const failed = operations[good];
  const { op = 'unknown', path: pointer = '', from } = isObject(failed) ? failed : {};
  const path = String(pointer);
  if (op === 'test') return `testing value ${path} failed: test failed`;
  if (op === 'move' || op === 'copy') return `${op} operation does not apply: from ${from} to ${path}: missing value`;
  if (op !== 'add' && op !== 'remove' && op !== 'replace') return `Unexpected kind: ${op}`;

  const slash = path.lastIndexOf('/');
  const key = path.slice(slash + 1);
  const appendToParent = { op: 'add', path: `${path.slice(0, slash)}/-`, value: null };
  const hasParent = slash >= 0 && (yield* applies(object, [...operations.slice(0, good), appendToParent]));
  if (op === 'replace')
    return `replace operation does not apply: doc is missing ${hasParent ? 'key' : 'path'}: ${path}: missing value`;
  if (!hasParent) return `${op} operation does not apply: doc is missing path: "${path}": missing value`;
  const why =
    op === 'add' || /^-?\d+$/.test(key)
      ? `Unable to access invalid index: ${key}: invalid index referenced`
      : `Unable to remove nonexistent key: ${key}: missing value`;
  return `error in ${op} for path: '${path}': ${why}`;
}
