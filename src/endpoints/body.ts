// A request's body becomes an object of the kind that the URL takes.

import type { Context } from '../contracts/context.ts';
import { checkRepeats, decodeInSteps, jsonTypeOf } from '../machinery/codec/decode.ts';
import { decodeProtobufInSteps } from '../machinery/codec/decode-protobuf.ts';
import { encodeJsonInSteps } from '../machinery/codec/encode-json.ts';
import { openEnvelope } from '../machinery/codec/envelope.ts';
import { mergeRepeats } from '../machinery/codec/merge-repeats.ts';
import { badRequest, quote } from '../machinery/errors/status-error.ts';
import { DecodeError, NumberLiteral } from '../machinery/json/exact-parser.ts';
import { type Parsed, parseJsonInSteps } from '../machinery/json/parse.ts';
import { textOf } from '../machinery/json/text.ts';
import { isObject, type Json } from '../machinery/json/value.ts';
import { asJson, type Eventually, groupOf, joinApiVersion, type KubeObject, versionOf } from '../machinery/object.ts';
import { Splitter } from '../machinery/steps/splitter.ts';
import { oneStep, type Steps } from '../machinery/steps/steps.ts';
import type { Target } from '../registry/target.ts';
import type { Stepper } from '../registry/verbs/stepper.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { Features } from '../releases/features.ts';
import { inTurns } from '../turns/in-turns.ts';
import type { Media } from './negotiate.ts';

/** A body that has been read far enough to know what it claims to be. */
export type Document = { apiVersion: string; kind: string } & (
  | { message: Buffer }
  | (Parsed & { isYaml: boolean; message?: undefined; withRepeats?: Json })
);

export const loadYaml = async (): Promise<(bytes: Uint8Array) => Steps<Parsed>> =>
  (await import('../machinery/yaml/decode.ts')).decodeYamlInSteps;

const UNKNOWN_TYPE = "couldn't get version/kind; json parse error: ";

/** Throws a DecodeError. */
export function typeOf(value: Json): { apiVersion: string; kind: string } {
  if (value !== null && (!isObject(value) || value instanceof NumberLiteral)) {
    const typeMeta =
      'struct { APIVersion string "json:\\"apiVersion,omitempty\\""; Kind string "json:\\"kind,omitempty\\"" }';
    throw new DecodeError(
      `${UNKNOWN_TYPE}json: cannot unmarshal ${jsonTypeOf(value)} into Go value of type ${typeMeta}`,
    );
  }
  const keys = Object.keys(value ?? {});
  const [apiVersion = '', kind = ''] = ['apiVersion', 'kind'].map((field) => {
    // Go finds these two in any mix of cases, and the last one counts.
    const key = keys.findLast((each) => each.length === field.length && each.toLowerCase() === field.toLowerCase());
    const text = value?.[key ?? field] ?? '';
    if (typeof text === 'string') return text;
    throw new DecodeError(
      `${UNKNOWN_TYPE}json: cannot unmarshal ${jsonTypeOf(text)} into Go struct field .${field} of type string`,
    );
  });
  if (apiVersion.indexOf('/') !== apiVersion.lastIndexOf('/'))
    throw new DecodeError(`unexpected GroupVersion string: ${apiVersion}`);
  return { apiVersion, kind };
}

/** `kind` is the one expected, and `typed` says whether it is built in. Throws a 400. */
export function readDocument(
  media: Media,
  bytes: Buffer,
  kind: string,
  typed: boolean,
  context: Context,
): Eventually<Document> {
  const read = (steps: Steps<Document>, prefix = ''): Eventually<Document> =>
    inTurns(context, recognize(steps, bytes, kind, prefix));
  if (media === 'protobuf') return read(oneStep(() => openEnvelope(bytes)));
  if (media === 'yaml') return loadYaml().then((decodeYaml) => read(documentOf(decodeYaml(bytes), true)));
  return read(jsonDocument(textOf(bytes), typed), UNKNOWN_TYPE);
}

function* jsonDocument(text: string, typed: boolean): Steps<Document> {
  const document = yield* documentOf(parseJsonInSteps(text, { typed, wholeFloats: true }), false);
  if (typed && !document.message && document.duplicates.length > 0)
    document.withRepeats = (yield* parseJsonInSteps(text, { typed, keepsRepeats: true })).value;
  return document;
}

function* recognize(read: Steps<Document>, bytes: Buffer, kind: string, prefix: string): Steps<Document> {
  try {
    return yield* read;
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    const why = /^(?:couldn't|unexpected Group)/.test(error.message) ? error.message : prefix + error.message;
    const start = bytes.toString(bytes[0] === 0x7b ? 'utf8' : 'hex', 0, 30) + (bytes.length > 30 ? ' ...' : '');
    throw badRequest(`the object provided is unrecognized (must be of type ${kind}): ${why} (${start || '<empty>'})`);
  }
}

function* documentOf(parsing: Steps<Parsed>, isYaml: boolean): Steps<Document> {
  const parsed = yield* parsing;
  return { isYaml, ...typeOf(parsed.value), ...parsed };
}

/** kube-apiserver's messages name the place where a group's types are registered. */
const SCHEMES = new Map([
  ['apiextensions.k8s.io', 'pkg/apiserver/apiserver.go:55'],
  ['apiregistration.k8s.io', 'pkg/apiserver/scheme/scheme.go:28'],
]);

export const schemeOf = ({ apiVersion }: Target): string =>
  SCHEMES.get(groupOf(apiVersion)) ?? 'pkg/api/legacyscheme/scheme.go:30';

/** Why a body that claims this type cannot be taken by `target`. */
export function typeProblem(catalog: Catalog, target: Target, apiVersion: string, kind: string): string | undefined {
  if ((kind === target.kind && apiVersion === target.apiVersion) || target.schema.declared) return undefined;
  if (!catalog.findKind(apiVersion, kind))
    return `no kind ${quote(kind)} is registered for version ${quote(apiVersion)} in scheme "${schemeOf(target)}"`;
  if (kind === target.kind) return undefined;
  return `converting (${versionOf(apiVersion)}.${kind}) to (${groupOf(target.apiVersion).split('.')[0] || 'core'}.${target.kind}): unknown conversion`;
}

export const yamlDuplicates = (duplicates: string[]): string => `yaml: unmarshal errors:\n  ${duplicates.join('\n  ')}`;

export interface Decoding {
  readonly catalog: Catalog;
  readonly features: Features;
  /** `Strict`, `Ignore`, or else warn. */
  readonly fieldValidation: string | undefined;
  warn(message: string): void;
}

/** A body or a patched object, as a message or an audit event has it. */
export const showJson = (value: Json): Steps<string> => encodeJsonInSteps(undefined, value);

/** Throws a DecodeError. */
export function* decodeJson(
  json: Json,
  target: Target,
  features: Features,
  stepper: Stepper,
  unknownFields?: string[],
  isApplied = false,
): Steps<KubeObject> {
  yield;
  const object = stepper.isLarge
    ? yield* target.decodeInSteps(json, features, new Splitter(), unknownFields, isApplied)
    : target.decode(json, features, unknownFields, isApplied);
  // A definition's defaults can be of any size.
  if (target.schema.declared) stepper.measure(asJson(object));
  return object;
}

/** Returns a new, defaulted object. Throws a 400. */
export function* decodeDocument(
  document: Document,
  target: Target,
  { catalog, features, fieldValidation, warn }: Decoding,
  stepper: Stepper,
): Steps<KubeObject> {
  if (!document.message && document.isYaml) stepper.measure(document.value);
  yield;
  if (target.schema.declared && !document.message && !(document.kind && document.apiVersion)) {
    const missing = `Object '${document.kind ? 'apiVersion' : 'Kind'}' is missing in '${yield* showJson(document.value)}'`;
    throw badRequest(
      `${target.kind} in version ${quote(versionOf(target.apiVersion))} cannot be handled as a ${target.kind}: ${missing}`,
    );
  }
  const kind = document.kind || target.kind;
  const apiVersion = versionOf(document.apiVersion)
    ? document.apiVersion.replace(/^\//, '')
    : joinApiVersion(groupOf(document.apiVersion) || groupOf(target.apiVersion), versionOf(target.apiVersion));
  const refuse = (why: string): Error =>
    badRequest(`${kind} in version ${quote(versionOf(apiVersion))} cannot be handled as a ${target.kind}: ${why}`);
  const problem = typeProblem(catalog, target, apiVersion, kind);
  if (problem) throw refuse(problem);
  const isExpected = apiVersion === target.apiVersion || apiVersion === target.action?.alsoTakes;
  // A body of another version is read as that, and refused only then.
  const schema = isExpected || target.schema.declared ? target.schema : catalog.kind(apiVersion, kind);

  let problems: string[] = [];
  let object: KubeObject | undefined;
  try {
    if (document.message) {
      const decoded = yield* decodeProtobufInSteps(schema, document.message);
      if (isExpected)
        object = stepper.isLarge ? yield* target.completeLarge(decoded, features) : target.complete(decoded, features);
    } else {
      const { value, withRepeats, duplicates, isYaml } = document;
      const inOrder = withRepeats && (yield* checkRepeats(schema, withRepeats, stepper.splitter()));
      const merged = withRepeats ? yield* mergeRepeats(schema, withRepeats, stepper.splitter()) : value;
      if (isExpected) object = yield* decodeJson(merged, target, features, stepper, problems);
      else if (!schema.declared) yield* decodeInSteps(schema, value, stepper.splitter(), problems);
      const isJoined = fieldValidation === 'Strict' && isYaml && duplicates.length > 0;
      problems = inOrder || [...(isJoined ? [yamlDuplicates(duplicates)] : duplicates), ...problems];
    }
  } catch (error) {
    throw error instanceof DecodeError ? refuse(error.message) : error;
  }
  if (fieldValidation === 'Strict' && problems.length > 0)
    throw refuse(`strict decoding error: ${problems.join(', ')}`);
  if (fieldValidation !== 'Ignore') for (const problem of problems) warn(problem);
  if (object) return object;
  throw badRequest(
    `the API version in the data (${apiVersion}) does not match the expected API version (${target.apiVersion})`,
  );
}
