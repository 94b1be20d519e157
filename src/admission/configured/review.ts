// One exchange of an AdmissionReview.

import { randomUUID } from 'node:crypto';
import type { AdmissionResponse, AdmissionReview } from '#catalog/types/admission.v1.ts';
import type { MutatingWebhook } from '#catalog/types/admissionregistration.v1.ts';
import type { Status } from '#catalog/types/meta.v1.ts';
import { decodeValue, jsonTypeOf } from '../../machinery/codec/decode.ts';
import { encodeJsonInSteps } from '../../machinery/codec/encode-json.ts';
import { messageOf, quote, StatusError } from '../../machinery/errors/status-error.ts';
import { parseJsonInSteps } from '../../machinery/json/parse.ts';
import { alreadyWritten } from '../../machinery/json/stringify.ts';
import { isObject, type Json } from '../../machinery/json/value.ts';
import { groupOf, versionOf } from '../../machinery/object.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { UnusableWebhook, WebhookError } from '../../webhooks/caller.ts';
import type { DispatchParts } from './parts.ts';
import type { Subject } from './subject.ts';
import { annotateForWebhook } from './webhook-annotations.ts';

const V1 = 'admission.k8s.io/v1';
const KIND = 'AdmissionReview';

/** Resolves to the operations of the patch. Rejects with the webhook's refusal, or with a WebhookError. */
export async function review(
  { caller, env }: DispatchParts,
  hook: MutatingWebhook,
  { request, attributes, object, oldObject }: Subject,
  mayPatch: boolean,
): Promise<Json[]> {
  const version = hook.admissionReviewVersions?.find((each) => each === 'v1' || each === 'v1beta1');
  if (!version) {
    throw new WebhookError(
      'could not create admission objects: webhook does not accept known AdmissionReview versions (v1, v1beta1)',
      400,
    );
  }
  const uid = randomUUID();
  const apiVersion = `admission.k8s.io/${version}`;
  const sent = { kind: KIND, apiVersion, request: { uid, ...attributes, object, oldObject } };
  const body = alreadyWritten(await inTurns(request.context, encodeJsonInSteps(undefined, sent)));
  let answer: AdmissionReview;
  try {
    const received = await caller.post(
      hook.clientConfig,
      body,
      (hook.timeoutSeconds ?? 10) * 1000,
      request.context.signal,
      request.context.deadline,
      request.timeline?.headers,
    );
    const { request: _echoed, ...rest } = received;
    answer = decodeValue(env.catalog.struct(`admission.v1.${KIND}`), rest) as AdmissionReview;
  } catch (error) {
    const what = error instanceof UnusableWebhook ? 'could not get REST client' : 'failed to call webhook';
    throw new WebhookError(`${what}: ${messageOf(error)}`, error instanceof WebhookError ? error.code : undefined);
  }

  const { response } = answer;
  if (!response) throw new WebhookError('received invalid webhook response: webhook response was absent');
  const problem = apiVersion === V1 ? problemOf(answer, response, uid, mayPatch) : undefined;
  if (problem) throw new WebhookError(`received invalid webhook response: ${problem}`);
  annotateForWebhook(request, hook.name, response.auditAnnotations);
  for (const warning of response.warnings ?? []) request.warn(warning);
  if (!response.allowed) throw denial(hook.name, response.status);

  const operations = mayPatch && response.patch ? await inTurns(request.context, readPatch(response.patch)) : [];
  if (operations.length > 0 && apiVersion === V1 && response.patchType !== 'JSONPatch')
    throw new WebhookError(
      `unsupported patch type ${quote(response.patchType ?? '')}`,
      denial(hook.name, response.status).code,
    );
  return operations;
}

function problemOf(
  { apiVersion = '', kind = '' }: AdmissionReview,
  { uid, patch, patchType }: AdmissionResponse,
  expectedUid: string,
  mayPatch: boolean,
): string | undefined {
  if (uid !== expectedUid) return `expected response.uid=${quote(expectedUid)}, got ${quote(uid)}`;
  if (apiVersion !== V1 || kind !== KIND)
    return `expected webhook response of ${V1}, Kind=${KIND}, got ${groupOf(apiVersion)}/${versionOf(apiVersion)}, Kind=${kind}`;
  const hasType = patchType !== undefined;
  if (!mayPatch && (patch || hasType)) return `validating webhook may not return response.patch${patch ? '' : 'Type'}`;
  if (patch && !hasType) return 'webhook returned response.patch but not response.patchType';
  if (!patch && hasType) return 'webhook returned response.patchType but not response.patch';
  return patchType === '' ? 'webhook returned invalid response.patchType of ""' : undefined;
}

function* readPatch(base64: string): Steps<Json[]> {
  try {
    const value = (yield* parseJsonInSteps(Buffer.from(base64, 'base64').toString())).value ?? [];
    const mistyped = (found: Json, type: string): Error =>
      new Error(`json: cannot unmarshal ${jsonTypeOf(found)} into Go value of type jsonpatch.${type}`);
    if (!Array.isArray(value)) throw mistyped(value, 'Patch');
    for (const operation of value)
      if (operation !== null && !isObject(operation)) throw mistyped(operation, 'Operation');
    return value;
  } catch (error) {
    throw new WebhookError(`received undecodable patch in webhook response: ${messageOf(error)}`);
  }
}

function denial(name: string, status: Status | undefined): StatusError {
  const { code = 0, reason = '', message, details } = status ?? {};
  const why = message || reason;
  const text = `admission webhook ${quote(name)} denied the request${why ? `: ${why}` : ' without explanation'}`;
  // HTTP has no code past 599.
  return new StatusError(code > 599 ? 500 : Math.max(code, 400), reason, text, details);
}
