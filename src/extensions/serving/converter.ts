import { randomUUID } from 'node:crypto';
import type { WebhookConversion } from '#catalog/types/apiextensions.v1.ts';
import { messageOf, quote, unclassified } from '../../machinery/errors/status-error.ts';
import { isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { Check } from '../../machinery/validation/check.ts';
import { checkAnnotations, checkLabels } from '../../machinery/validation/labels.ts';
import type { WebhookCaller } from '../../webhooks/caller.ts';

const TIMEOUT_MS = 30_000;

/** Converts objects to another version by a definition's webhook. Rejects with a 500 that says why not. */
export async function convertByWebhook(
  caller: WebhookCaller,
  webhook: WebhookConversion,
  objects: readonly JsonObject[],
  desiredAPIVersion: string,
): Promise<JsonObject[]> {
  const [first] = objects;
  const fail = (why: string): Error =>
    unclassified(`conversion webhook for ${first?.apiVersion}, Kind=${first?.kind} ${why}`);
  const apiVersion = `apiextensions.k8s.io/${webhook.conversionReviewVersions?.find((version) => version === 'v1' || version === 'v1beta1')}`;
  const uid = randomUUID();

  let converted: Json[];
  try {
    const review = { kind: 'ConversionReview', apiVersion, request: { uid, desiredAPIVersion, objects: [...objects] } };
    converted = objectsOf(await caller.post(webhook.clientConfig ?? {}, review, TIMEOUT_MS), apiVersion, uid);
  } catch (error) {
    throw fail(`failed: ${messageOf(error)}`);
  }
  if (converted.length !== objects.length)
    throw fail(`returned ${converted.length} objects, expected ${objects.length}`);
  return objects.map((original, index) => {
    const object = accept(original, converted[index], desiredAPIVersion);
    if (typeof object === 'string')
      throw fail(
        objects.length === 1
          ? `returned invalid object: ${object}`
          : `returned invalid converted object at index ${index}: ${object}`,
      );
    return object;
  });
}

function objectsOf(review: JsonObject, apiVersion: string, uid: string): Json[] {
  const { response } = review;
  const isStrict = apiVersion.endsWith('/v1');
  if (isStrict && (review.apiVersion !== apiVersion || review.kind !== 'ConversionReview')) {
    throw new Error(
      `expected webhook response of ${apiVersion}, Kind=ConversionReview, got ${review.apiVersion ?? '/'}, Kind=${review.kind ?? ''}`,
    );
  }
  if (!isObject(response)) throw new Error('no response provided');
  if (isStrict && response.uid !== uid)
    throw new Error(`expected response.uid=${quote(uid)}, got ${quote(String(response.uid ?? ''))}`);
  const { status = '', message } = isObject(response.result) ? response.result : {};
  if (status !== 'Success')
    throw new Error(message ? String(message) : `response.result.status was '${status}', not 'Success'`);
  return Array.isArray(response.convertedObjects) ? response.convertedObjects : [];
}

/** Of the metadata, a webhook may change only labels and annotations. Returns the object, or what is wrong with it. */
function accept(original: JsonObject, converted: Json | undefined, apiVersion: string): JsonObject | string {
  if (!isObject(converted)) return 'it is not an object';
  if (converted.apiVersion !== apiVersion)
    return `invalid groupVersion (expected ${apiVersion}, received ${converted.apiVersion ?? ''})`;
  if (converted.kind !== original.kind)
    return `invalid kind (expected ${original.kind}, received ${converted.kind ?? ''})`;
  const [before, after] = [original.metadata as JsonObject, converted.metadata];
  if (!isObject(after)) return 'missing metadata in converted object';
  for (const field of ['name', 'namespace', 'uid']) {
    if ((after[field] ?? '') !== (before[field] ?? ''))
      return `must have the same ${field === 'uid' ? 'UID' : field}: ${before[field] ?? ''} != ${after[field] ?? ''}`;
  }
  const check = Check.root();
  const metadata = { ...before };
  for (const [field, checkMap] of [
    ['labels', checkLabels],
    ['annotations', checkAnnotations],
  ] as const) {
    const map = after[field] ?? {};
    if (!isObject(map) || Object.values(map).some((value) => typeof value !== 'string'))
      return `metadata.${field} must be a map of strings in converted object`;
    checkMap(map as Record<string, string>, check.at('metadata').at(field));
    metadata[field] = Object.keys(map).length > 0 ? map : undefined;
  }
  return check.failed ? check.summary() : { ...converted, metadata };
}
