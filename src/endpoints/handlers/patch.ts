import { jsonTypeOf } from '../../machinery/codec/decode.ts';
import { badRequest, conflict, messageOf, StatusError, unclassified } from '../../machinery/errors/status-error.ts';
import { DecodeError } from '../../machinery/json/exact-parser.ts';
import { type Parsed, parseJson } from '../../machinery/json/parse.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { textOf } from '../../machinery/json/text.ts';
import { deepCopy, deepEqual, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { asJson, asObject, type KubeObject } from '../../machinery/object.ts';
import { showKind, showObject, withManagedFields } from '../../machinery/ownership/field-manager.ts';
import { goValue } from '../../machinery/patch/go-format.ts';
import { applyJsonPatch, unknownOperationFields } from '../../machinery/patch/json-patch.ts';
import { applyMergePatch } from '../../machinery/patch/merge-patch.ts';
import { applyStrategicMerge } from '../../machinery/patch/strategic-merge.ts';
import { now } from '../../machinery/time.ts';
import { Check } from '../../machinery/validation/check.ts';
import { decodeJsonSubset } from '../../machinery/yaml/json-subset.ts';
import type { Target } from '../../registry/target.ts';
import { checkAgainstUrl, trackFields } from '../../registry/verbs/incoming.ts';
import type { WriteRequest } from '../../registry/verbs/request.ts';
import { type Transform, update } from '../../registry/verbs/update.ts';
import { type Decoding, loadYaml, typeOf, typeProblem, yamlDuplicates } from '../body.ts';
import { contentTypeOf, unsupportedMedia } from '../negotiate.ts';
import { writeOptions } from '../options.ts';
import { Presenter } from '../presenter.ts';
import { bodyRead, decodingOf, type Routed, writeRequestOf } from './handler.ts';

const JSON_PATCH = 'application/json-patch+json';
const MERGE = 'application/merge-patch+json';
const STRATEGIC = 'application/strategic-merge-patch+json';
const APPLY = 'application/apply-patch+yaml';

function patchTypeOf({ request, target }: Routed): string {
  const type = contentTypeOf(request);
  const { custom } = target.resource.info;
  if (type === JSON_PATCH || type === MERGE || type === APPLY || (type === STRATEGIC && !custom)) return type;
  if (custom) throw unsupportedMedia([JSON_PATCH, MERGE, APPLY].join(', '));
  throw new StatusError(415, 'UnsupportedMediaType', '415: Unsupported Media Type', {});
}

export async function handlePatch(routed: Routed): Promise<void> {
  const { api, request, target } = routed;
  const type = patchTypeOf(routed);
  const presenter = new Presenter(api, target, request, 'object');
  const bytes = await request.exchange.readBody();
  const waiting = bodyRead(request, bytes);
  if (waiting) await waiting;
  const options = writeOptions(request, 'PatchOptions', type === APPLY);
  const [write, decoding] = [writeRequestOf(routed, options), decodingOf(routed, options)];
  const applied = type === APPLY ? await parseApplied(bytes, decoding) : undefined;
  request.audit?.received(() => stringify(applied ?? parsePatch(type, bytes).value));
  const transform = applied
    ? applying(applied, write, decoding, options.force ?? false)
    : patching(type, bytes, write, decoding);
  const result = await update(api.registry, write, transform);
  return presenter.sendWritten(result.created ? 201 : 200, result);
}

const notAMap = (value: Json): string =>
  `json: cannot unmarshal ${jsonTypeOf(value)} into Go value of type map[string]interface {}`;

function patching(type: string, bytes: Buffer, write: WriteRequest, decoding: Decoding): Transform {
  const { target } = write;
  let parsed: Parsed | undefined;
  return {
    creates: false,
    next(live) {
      parsed ??= parsePatch(type, bytes);
      const patch = parsed.value;
      const patched = applyPatch(type, target, asJson(live ?? {}), patch);
      const problems =
        type === JSON_PATCH
          ? [...parsed.duplicates.map((each) => `json patch ${each}`), ...unknownOperationFields(patch)]
          : [...parsed.duplicates];
      let object: KubeObject;
      try {
        // A strategic patch is read straight into the Go type, whatever type it names.
        if (type !== STRATEGIC) checkType(patched, target, decoding);
        object = decodePatched(patched, target, decoding, problems, type === STRATEGIC);
      } catch (error) {
        if (!(error instanceof DecodeError)) throw error;
        const check = Check.root();
        check.at('patch').invalid(type === STRATEGIC ? goValue(patch) : stringify(patched), error.message);
        throw check.toError('', '', '');
      }
      trackFields(object, live, write);
      checkAgainstUrl(object, write);
      return object;
    },
  };
}

function parsePatch(type: string, bytes: Buffer): Parsed {
  try {
    // A strategic patch is merged as values, and the others as text.
    return parseJson(textOf(bytes), { wholeFloats: type !== STRATEGIC });
  } catch (error) {
    throw badRequest(`${type === STRATEGIC ? '' : 'error decoding patch: '}${messageOf(error)}`);
  }
}

function applyPatch(type: string, target: Target, live: JsonObject, patch: Json): Json {
  if (type === JSON_PATCH) return applyJsonPatch(live, patch);
  if (type === MERGE) return applyMergePatch(live, patch);
  if (patch !== null && !isObject(patch)) throw badRequest(notAMap(patch));
  return applyStrategicMerge(target.schema, live, patch ?? {});
}

/** Throws a DecodeError. */
function checkType(patched: Json, target: Target, { catalog }: Decoding): void {
  const { apiVersion, kind } = typeOf(patched);
  if (target.schema.declared && !(kind && apiVersion))
    throw new DecodeError(`Object '${kind ? 'apiVersion' : 'Kind'}' is missing in '${stringify(patched)}'`);
  const wrongType = typeProblem(catalog, target, apiVersion || target.apiVersion, kind || target.kind);
  if (wrongType) throw new DecodeError(wrongType);
}

/** `problems` are those that strict validation has found so far. Throws a DecodeError. */
function decodePatched(
  patched: Json,
  target: Target,
  { features, fieldValidation, warn }: Decoding,
  problems: string[],
  sortsUnknown: boolean,
): KubeObject {
  const known = problems.length;
  const object = target.decode(patched, features, problems);
  if (sortsUnknown) problems.push(...problems.splice(known).sort());
  if (fieldValidation === 'Strict' && problems.length > 0)
    throw new DecodeError(`strict decoding error: ${problems.join(', ')}`);
  if (fieldValidation !== 'Ignore') for (const problem of problems) warn(problem);
  return object;
}

async function parseApplied(bytes: Buffer, { fieldValidation, warn }: Decoding): Promise<JsonObject> {
  let parsed: Parsed;
  try {
    parsed = decodeJsonSubset(bytes) ?? (await loadYaml())(bytes);
  } catch (error) {
    throw badRequest(`error decoding YAML: error converting YAML to JSON: ${messageOf(error)}`);
  }
  const { value, duplicates } = parsed;
  if (value !== null && !isObject(value))
    throw badRequest(`error decoding YAML: error unmarshaling JSON: while decoding JSON: ${notAMap(value)}`);
  if (fieldValidation === 'Strict' && duplicates.length > 0) {
    throw badRequest(`error strict decoding YAML: error converting YAML to JSON: ${yamlDuplicates(duplicates)}`);
  }
  if (fieldValidation !== 'Ignore') for (const duplicate of duplicates) warn(duplicate);
  return value ?? {};
}

function applying(applied: JsonObject, write: WriteRequest, { features }: Decoding, force: boolean): Transform {
  const { target, name, fieldManager } = write;
  return {
    creates: target.subresource === '',
    next(live) {
      const merged = target.fieldManager.apply(live && asJson(live), applied, fieldManager, force, now());
      // An apply that changes nothing adds no defaults. Only an object that was stored in another version lacks any.
      const mayLackDefaults = live && target.schema.declared && target.resource.info.storedAs !== target.apiVersion;
      if (mayLackDefaults && deepEqual(withManagedFields(merged, live.metadata.managedFields), live))
        return asObject(deepCopy(merged));
      let object: KubeObject;
      try {
        object = target.decode(merged, features, undefined, true);
      } catch (error) {
        if (!(error instanceof DecodeError)) throw error;
        throw unclassified(
          `failed to convert new object (${showObject(applied)}) to proper version: unable to convert unstructured object to ${showKind(applied)}: ${error.message}`,
        );
      }
      const { uid } = object.metadata;
      if (uid && !live)
        throw conflict(
          target.resource.info,
          name,
          `uid mismatch: the provided object specified uid ${uid}, and no existing object was found`,
        );
      checkAgainstUrl(object, write);
      return object;
    },
  };
}
