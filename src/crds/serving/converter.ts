import { randomUUID } from 'node:crypto';
import type { WebhookConversion } from '#catalog/types/apiextensions.v1.ts';
import { messageOf, quote, unclassified } from '../../machinery/errors/status-error.ts';
import { deepEqual, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { metadataOf } from '../../machinery/ownership/entries.ts';
import { goType } from '../../machinery/patch/go-format.ts';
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
  signal: AbortSignal,
): Promise<JsonObject[]> {
  const [first] = objects;
  const fail = (why: string): Error =>
    unclassified(`conversion webhook for ${first?.apiVersion}, Kind=${first?.kind} ${why}`);
  const apiVersion = `apiextensions.k8s.io/${webhook.conversionReviewVersions?.find((version) => version === 'v1' || version === 'v1beta1')}`;
  const uid = randomUUID();

  let converted: Json[];
  try {
    const review = { kind: 'ConversionReview', apiVersion, request: { uid, desiredAPIVersion, objects: [...objects] } };
    converted = objectsOf(await caller.post(webhook.clientConfig ?? {}, review, TIMEOUT_MS, signal), apiVersion, uid);
  } catch (error) {
    throw fail(`failed: ${messageOf(error)}`);
  }
  if (converted.length !== objects.length)
    throw fail(`returned ${converted.length} objects, expected ${objects.length}`);
  return objects.map((original, index) => {
    const object = converted[index];
    const at = objects.length === 1 ? 'object' : 'converted object';
    if (!isObject(object)) throw fail(`returned invalid ${at} at index ${index}: it is not an object`);
    const wrongType = typeProblem(original, object, desiredAPIVersion);
    if (wrongType) throw fail(`returned invalid ${at} at index ${index}: ${wrongType}`);
    const renamed = identityProblem(metadataOf(original), metadataOf(object));
    if (renamed) throw fail(`returned invalid ${objects.length === 1 ? at : `${at} at index ${index}`}: ${renamed}`);
    const metadata = acceptMetadata(metadataOf(original), object.metadata);
    if (typeof metadata === 'string')
      throw fail(`returned invalid metadata${objects.length === 1 ? '' : ` in object at index ${index}`}: ${metadata}`);
    return { ...object, metadata };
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

function typeProblem(original: JsonObject, converted: JsonObject, apiVersion: string): string | undefined {
  if (converted.apiVersion !== apiVersion)
    return `invalid groupVersion (expected ${apiVersion}, received ${converted.apiVersion ?? ''})`;
  if (converted.kind !== original.kind)
    return `invalid kind (expected ${original.kind}, received ${converted.kind ?? ''})`;
  return undefined;
}

function identityProblem(before: JsonObject, after: JsonObject): string | undefined {
  const field = ['name', 'namespace', 'uid'].find((each) => (after[each] ?? '') !== (before[each] ?? ''));
  return (
    field && `must have the same ${field === 'uid' ? 'UID' : field}: ${before[field] ?? ''} != ${after[field] ?? ''}`
  );
}

/** A webhook may change only labels and annotations. Returns the metadata, or what is wrong with it. */
function acceptMetadata(before: JsonObject, after: Json | undefined): JsonObject | string {
  if (after === undefined) return 'missing metadata in converted object';
  if (!isObject(after)) return `invalid metadata of type ${goType(after)} in converted object`;
  const metadata = { ...before };
  for (const [field, path, checkMap] of [
    ['labels', 'metadata.labels', checkLabels],
    ['annotations', 'metadata.annotation', checkAnnotations],
  ] as const) {
    const map = after[field] ?? undefined;
    metadata[field] = map;
    if (map === undefined) continue;
    if (!isObject(map)) return `invalid metadata.${field} of type ${goType(map)} in converted object`;
    for (const [key, value = null] of Object.entries(map))
      if (typeof value !== 'string')
        return `metadata.${field}[${key}] must be a string, but is ${goType(value)} in converted object`;
    // What the webhook left as it was is for validation to refuse.
    if (deepEqual(map, before[field])) continue;
    const check = Check.root();
    checkMap(map as Record<string, string>, check.at(path));
    if (check.failed) return check.summary();
  }
  return metadata;
}
