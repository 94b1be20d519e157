// A request as a webhook or a policy sees it, in the version that it asked for.

import type { CreateOptions } from '#catalog/types/meta.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { Context } from '../../contracts/context.ts';
import { encodeJsonInSteps } from '../../machinery/codec/encode-json.ts';
import { internalError, noSuchResource, StatusError } from '../../machinery/errors/status-error.ts';
import { parseOwnJsonInSteps } from '../../machinery/json/parse.ts';
import { isEmptyObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { asJson, groupOf, type KubeObject, versionOf } from '../../machinery/object.ts';
import type { OtherVersion } from '../../machinery/ownership/field-manager.ts';
import type { Target } from '../../registry/target.ts';
import { findTarget } from '../../registry/target.ts';
import { inTurns } from '../../turns/in-turns.ts';
import { namespaceOf } from './matching.ts';
import type { DispatchParts } from './parts.ts';
import { settle } from './settle.ts';

export interface Subject {
  readonly request: AdmissionRequest;
  /** Of the resource. */
  readonly apiVersion: string;
  /** What the client addressed. */
  readonly target: Target;
  /** Absent if the objects are seen as the client sent them. */
  readonly conversion: OtherVersion | undefined;
  readonly object: JsonObject | null;
  readonly oldObject: JsonObject | null;
  /** The fields of an AdmissionReview's request, but for its uid and the two objects. */
  readonly attributes: JsonObject;
}

export async function subjectOf(parts: DispatchParts, request: AdmissionRequest, apiVersion: string): Promise<Subject> {
  const { resource, kind } = request;
  const target = findTarget(parts.resources.find(resource.apiVersion, resource.name), request.subresource);
  if (!target) throw noSuchResource();
  // A Scale is the same in every version of its resource.
  const converts = apiVersion !== resource.apiVersion && kind === resource.kind;
  const conversion = converts ? target.resource.options.otherVersion(apiVersion) : undefined;
  if (converts && !conversion) throw internalError(`unable to convert to ${apiVersion}: unknown kind`);

  const present = async (object: KubeObject | undefined): Promise<JsonObject | null> => {
    if (!object) return null;
    const sent = asJson({ ...object, apiVersion: request.apiVersion, kind });
    const shown = conversion ? await convert(request.context, () => conversion.convert(sent)) : sent;
    // Plugins may have left empty values that Go would drop, and a patch must find just what the webhook saw.
    const json = await inTurns(request.context, encodeJsonInSteps(conversion?.schema ?? target.schema, shown));
    return (await inTurns(request.context, parseOwnJsonInSteps(json))) as JsonObject;
  };
  return {
    request,
    apiVersion,
    target,
    conversion,
    object: await present(request.object),
    oldObject: await present(request.old),
    attributes: attributesOf(request, apiVersion, converts ? apiVersion : request.apiVersion),
  };
}

/** For a stage in which the object no longer changes: each version is made once. */
export function subjectsOf(parts: DispatchParts, request: AdmissionRequest): (apiVersion: string) => Promise<Subject> {
  const made = new Map<string, Promise<Subject>>();
  return (apiVersion) => {
    const subject = made.get(apiVersion) ?? subjectOf(parts, request, apiVersion);
    made.set(apiVersion, subject);
    return subject;
  };
}

export const convert = (context: Context, conversion: () => JsonObject): Promise<JsonObject> =>
  settle(context, conversion).catch((error) => {
    throw error instanceof StatusError ? internalError(error.message) : error;
  });

const parts = (apiVersion: string): JsonObject => ({ group: groupOf(apiVersion), version: versionOf(apiVersion) });

function attributesOf(request: AdmissionRequest, resourceVersion: string, kindVersion: string): JsonObject {
  const { kind, resource, subresource, user } = request;
  return asJson({
    kind: { ...parts(kindVersion), kind },
    resource: { ...parts(resourceVersion), resource: resource.name },
    subResource: subresource || undefined,
    requestKind: { ...parts(request.apiVersion), kind },
    requestResource: { ...parts(resource.apiVersion), resource: resource.name },
    requestSubResource: subresource || undefined,
    name: request.name || undefined,
    namespace: namespaceOf(request) || undefined,
    operation: request.operation,
    userInfo: {
      username: user.name || undefined,
      uid: user.uid || undefined,
      groups: user.groups.length > 0 ? user.groups : undefined,
      extra: user.extra && !isEmptyObject(user.extra) ? user.extra : undefined,
    },
    dryRun: request.dryRun,
    options: optionsOf(request),
  });
}

/** A patch is shown as the create or the update that it comes to. */
function optionsOf({ operation, options }: AdmissionRequest): Json {
  const apiVersion = 'meta.k8s.io/v1';
  if (operation === 'CONNECT') return null;
  if (operation === 'DELETE') return asJson({ ...options, kind: 'DeleteOptions', apiVersion });
  const { dryRun, fieldManager, fieldValidation } = options as CreateOptions;
  const kind = operation === 'CREATE' ? 'CreateOptions' : 'UpdateOptions';
  return { kind, apiVersion, dryRun, fieldManager, fieldValidation };
}
