import type { Context } from '../../contracts/context.ts';
import { decodeInSteps, jsonTypeOf } from '../../machinery/codec/decode.ts';
import {
  badRequest,
  conflict,
  messageOf,
  quote,
  StatusError,
  unclassified,
} from '../../machinery/errors/status-error.ts';
import { DecodeError } from '../../machinery/json/exact-parser.ts';
import { type Parsed, parseJsonInSteps } from '../../machinery/json/parse.ts';
import { textOf } from '../../machinery/json/text.ts';
import { copyWith, deepCopy, deepEqual, isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import { asJson, asObject, groupOf, type KubeObject, versionOf } from '../../machinery/object.ts';
import { showKind, showObject, withManagedFields } from '../../machinery/ownership/field-manager.ts';
import { goValue } from '../../machinery/patch/go-format.ts';
import { applyJsonPatchInSteps, hasCopies, unknownOperationFields } from '../../machinery/patch/json-patch.ts';
import { applyMergePatchInSteps } from '../../machinery/patch/merge-patch.ts';
import { applyStrategicMergeInSteps } from '../../machinery/patch/strategic-merge.ts';
import type { Splitter } from '../../machinery/steps/splitter.ts';
import type { Steps } from '../../machinery/steps/steps.ts';
import { now } from '../../machinery/time.ts';
import { Check } from '../../machinery/validation/check.ts';
import { decodeJsonSubset } from '../../machinery/yaml/json-subset.ts';
import type { Target } from '../../registry/target.ts';
import { checkAgainstUrl, trackFields, unnamed } from '../../registry/verbs/incoming.ts';
import type { WriteRequest } from '../../registry/verbs/request.ts';
import { Stepper } from '../../registry/verbs/stepper.ts';
import { type Transform, write } from '../../registry/verbs/write.ts';
import { inTurns } from '../../turns/in-turns.ts';
import {
  type Decoding,
  decodeJson,
  loadYaml,
  schemeOf,
  showJson,
  typeOf,
  typeProblem,
  yamlDuplicates,
} from '../body.ts';
import { contentTypeOf, unsupportedMedia } from '../negotiate.ts';
import { writeOptions } from '../options.ts';
import { Presenter } from '../presenter.ts';
import { decodingOf, type Routed, readBody, writeRequestOf } from './handler.ts';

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
  const bytes = await readBody(request);
  const options = writeOptions(request, 'PatchOptions', type === APPLY);
  const [writing, decoding] = [writeRequestOf(routed, options, bytes), decodingOf(routed, options)];
  const stepper = new Stepper(request, writing.isLarge);
  const isEarly = api.catalog.features.has('PatchSyntaxCheckedFirst');
  const applied = type === APPLY ? await parseApplied(bytes, decoding, stepper, request) : undefined;
  const parsed = isEarly && !applied ? await stepper.run(requireJson(type, bytes)) : undefined;
  if (request.audit)
    await stepper.run(request.audit.received(() => (applied ? showJson(applied) : showPatch(type, bytes))));
  const transform = applied
    ? applying(applied, writing, decoding, options.force ?? false)
    : patching({ type, bytes, parsed }, writing, decoding);
  const result = await write(api.registry, copyWith(writing, { isLarge: stepper.isLarge, isPatch: true }), transform);
  return presenter.sendWritten(result.created ? 201 : 200, result);
}

const notAMap = (value: Json): string =>
  `json: cannot unmarshal ${jsonTypeOf(value)} into Go value of type map[string]interface {}`;

function patching(patch: Patch, writing: WriteRequest, decoding: Decoding): Transform {
  return { mode: 'update', next: (live, stepper) => patchObject(live, patch, writing, decoding, stepper) };
}

interface Patch {
  readonly type: string;
  readonly bytes: Buffer;
  /** Where a missing object is refused before a bad patch is, the first attempt parses it. */
  parsed?: Parsed;
}

function* patchObject(
  live: KubeObject | undefined,
  patch: Patch,
  writing: WriteRequest,
  decoding: Decoding,
  stepper: Stepper,
): Steps<KubeObject> {
  const [{ target }, { type }] = [writing, patch];
  patch.parsed ??= yield* parsePatch(type, patch.bytes);
  const { value, duplicates } = patch.parsed;
  stepper.isLarge ||= type === JSON_PATCH && hasCopies(value);
  yield;
  const json = yield* applyPatch(type, target, asJson(live ?? {}), value, stepper.splitter());
  const problems =
    type === JSON_PATCH
      ? [...duplicates.map((each) => `json patch ${each}`), ...unknownOperationFields(value)]
      : [...duplicates];
  let object: KubeObject;
  try {
    // A strategic patch is read straight into the Go type, whatever type it names.
    const asked = type === STRATEGIC ? json : yield* inOwnVersion(json, writing, decoding, problems, stepper);
    object = yield* decodePatched(asked, target, decoding, problems, type === STRATEGIC, stepper);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    yield;
    const shown = type === STRATEGIC ? goValue(value) : yield* showJson(json);
    yield;
    const check = Check.root();
    check.at('patch').invalid(shown, error.message);
    throw check.toError('', '', '');
  }
  yield* trackFields(object, live, writing, stepper);
  checkAgainstUrl(object, writing);
  return object;
}

function* parsePatch(type: string, bytes: Buffer): Steps<Parsed> {
  try {
    // A strategic patch is merged as values, and the others as text.
    return yield* parseJsonInSteps(textOf(bytes), { wholeFloats: type !== STRATEGIC });
  } catch (error) {
    throw badRequest(`${type === STRATEGIC ? '' : 'error decoding patch: '}${messageOf(error)}`);
  }
}

/** Only the syntax counts here, so a number that is too large is left to the first attempt. */
function* requireJson(type: string, bytes: Buffer): Steps<Parsed | undefined> {
  try {
    return yield* parsePatch(type, bytes);
  } catch (error) {
    if (messageOf(error).includes('cannot unmarshal')) return undefined;
    throw badRequest('invalid JSON patch');
  }
}

function* showPatch(type: string, bytes: Buffer): Steps<string> {
  return yield* showJson((yield* parsePatch(type, bytes)).value);
}

function applyPatch(type: string, target: Target, live: JsonObject, patch: Json, splitter: Splitter): Steps<Json> {
  if (type === JSON_PATCH) return applyJsonPatchInSteps(live, patch, splitter);
  if (type === MERGE) return applyMergePatchInSteps(live, patch, splitter);
  if (patch !== null && !isObject(patch)) throw badRequest(notAMap(patch));
  return applyStrategicMergeInSteps(target.schema, live, patch ?? {}, splitter);
}

/** A patched object is read as the version that it names, and converted to the URL's. Throws a DecodeError. */
function* inOwnVersion(
  patched: Json,
  { target, name }: WriteRequest,
  { catalog, fieldValidation, warn }: Decoding,
  problems: string[],
  stepper: Stepper,
): Steps<Json> {
  const { apiVersion, kind } = typeOf(patched);
  if (apiVersion === target.apiVersion && kind === target.kind) return patched;
  const isOwnGroup = ['', groupOf(target.apiVersion)].includes(groupOf(apiVersion));
  if (target.schema.declared ? !(kind && apiVersion) : !versionOf(apiVersion) && !isOwnGroup) {
    const missing = kind || !target.schema.declared ? 'apiVersion' : 'Kind';
    throw new DecodeError(`Object '${missing}' is missing in '${yield* showJson(patched)}'`);
  }
  if (!versionOf(apiVersion) && !target.schema.declared) {
    const group = groupOf(target.apiVersion);
    if (kind && !catalog.findKind(target.apiVersion, kind))
      throw new DecodeError(
        `no kind ${quote(kind)} is registered for the internal version of group ${quote(group)} in scheme "${schemeOf(target)}"`,
      );
    if (kind && kind !== target.kind)
      throw new DecodeError(
        `converting (${group.split('.')[0] || 'core'}.${kind}) to (${group.split('.')[0] || 'core'}.${target.kind}): unknown conversion`,
      );
    // kube-apiserver then reads it as its internal type, which has none of these fields.
    const unknown = target.schema.fields.filter(
      (field) => !/^(kind|apiVersion)$/.test(field.name) && isObject(patched) && patched[field.name] !== undefined,
    );
    const messages = unknown.map((field) => `unknown field ${quote(field.name)}`);
    if (fieldValidation === 'Strict') throw new DecodeError(`strict decoding error: ${messages.join(', ')}`);
    if (fieldValidation !== 'Ignore') for (const message of messages) warn(message);
    throw unnamed(name);
  }
  const wrongType = typeProblem(catalog, target, apiVersion, kind || target.kind);
  if (wrongType) throw new DecodeError(wrongType);
  if (target.schema.declared || apiVersion === target.apiVersion) return patched;
  const other =
    target.kind === target.resource.info.kind ? target.resource.options.otherVersion(apiVersion) : undefined;
  const schema = other?.schema ?? catalog.kind(apiVersion, target.kind);
  const decoded = yield* decodeInSteps(schema, patched, stepper.splitter(), problems);
  return other ? other.convertBack(decoded) : decoded;
}

/** `problems` are those that strict validation has found so far. Throws a DecodeError. */
function* decodePatched(
  patched: Json,
  target: Target,
  { features, fieldValidation, warn }: Decoding,
  problems: string[],
  sortsUnknown: boolean,
  stepper: Stepper,
): Steps<KubeObject> {
  const known = problems.length;
  const object = yield* decodeJson(patched, target, features, stepper, problems);
  if (sortsUnknown) problems.push(...problems.splice(known).sort());
  if (fieldValidation === 'Strict' && problems.length > 0)
    throw new DecodeError(`strict decoding error: ${problems.join(', ')}`);
  if (fieldValidation !== 'Ignore') for (const problem of problems) warn(problem);
  return object;
}

function* parseYaml(parsing: Steps<Parsed>, isTranscoded: boolean): Steps<Parsed> {
  try {
    return yield* parsing;
  } catch (error) {
    if (isTranscoded) throw badRequest(`error encoding patch: ${messageOf(error)}`);
    throw badRequest(`error decoding YAML: error converting YAML to JSON: ${messageOf(error)}`);
  }
}

async function parseApplied(
  bytes: Buffer,
  { fieldValidation, warn, features }: Decoding,
  stepper: Stepper,
  context: Context,
): Promise<JsonObject> {
  let parsed = await stepper.run(decodeJsonSubset(bytes));
  if (!parsed) {
    // kube-apiserver first turns it into JSON, unless it looks like JSON.
    const isTranscoded = features.has('PatchSyntaxCheckedFirst') && !/^\s*\{/.test(bytes.toString('latin1', 0, 4096));
    parsed = await inTurns(context, parseYaml((await loadYaml())(bytes), isTranscoded));
    stepper.measure(parsed.value);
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

function applying(applied: JsonObject, writing: WriteRequest, decoding: Decoding, force: boolean): Transform {
  return {
    mode: writing.target.subresource === '' ? 'createOrUpdate' : 'update',
    next: (live, stepper) => applyObject(live, applied, force, writing, decoding, stepper),
  };
}

function* applyObject(
  live: KubeObject | undefined,
  applied: JsonObject,
  force: boolean,
  writing: WriteRequest,
  { features }: Decoding,
  stepper: Stepper,
): Steps<KubeObject> {
  const { target, name, fieldManager } = writing;
  const merged = yield* target.fieldManager.applyInSteps(
    live && asJson(live),
    applied,
    fieldManager,
    force,
    now(),
    stepper.splitter(),
  );
  // An apply that changes nothing adds no defaults. Only an object that was stored in another version lacks any.
  const mayLackDefaults =
    live &&
    (target.schema.declared || target.resource.options.otherForm) &&
    target.resource.info.storedAs !== target.apiVersion;
  if (mayLackDefaults && deepEqual(withManagedFields(merged, live.metadata.managedFields), live))
    return asObject(deepCopy(merged));
  let object: KubeObject;
  try {
    object = yield* decodeJson(merged, target, features, stepper, undefined, true);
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
  checkAgainstUrl(object, writing);
  return object;
}
