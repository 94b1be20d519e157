import { decodeInSteps, decodeValue } from '../machinery/codec/decode.ts';
import { leastSize } from '../machinery/codec/least-size.ts';
import { tooLarge } from '../machinery/errors/status-error.ts';
import { getOwn, type Json, type JsonObject } from '../machinery/json/value.ts';
import { asObject, groupOf, type KubeObject } from '../machinery/object.ts';
import { FieldManager } from '../machinery/ownership/field-manager.ts';
import type { StructSchema } from '../machinery/schema/schema.ts';
import { type Splitter, UNSPLIT } from '../machinery/steps/splitter.ts';
import { finish, type Steps } from '../machinery/steps/steps.ts';
import type { Features } from '../releases/features.ts';
import type { SubresourceFacts } from '../releases/format.ts';
import type { Action, FieldPath, Form, Purpose, Rules } from './definition.ts';
import type { Resource } from './resource.ts';

/** Twice what is stored, and more than kube-apiserver sends to etcd however that is set up. */
const MAX_DECODED_BYTES = 3 << 20;

/** What a URL names: a resource or one of its subresources, with the kind that clients send and get there. */
export class Target {
  readonly subresource: string;
  readonly apiVersion: string;
  readonly kind: string;
  readonly verbs: readonly string[];
  readonly schema: StructSchema;
  readonly rules: Rules<KubeObject>;
  readonly action: Action<KubeObject> | undefined;
  /** Absent where clients see the stored object itself. */
  readonly form: Form<KubeObject, KubeObject> | undefined;
  private manager: FieldManager | undefined;

  constructor(
    readonly resource: Resource,
    facts: SubresourceFacts | undefined,
  ) {
    const { info, definition, options } = resource;
    this.subresource = facts?.name ?? '';
    ({ apiVersion: this.apiVersion, kind: this.kind, verbs: this.verbs } = facts ?? info);
    const isOwnKind = this.kind === info.kind && this.apiVersion === info.apiVersion;
    this.schema =
      isOwnKind && info.custom ? resource.repository.schema : options.catalog.kind(this.apiVersion, this.kind);

    const own = facts ? getOwn(definition.subresources, facts.name) : definition;
    this.action = own && 'action' in own ? own.action : undefined;
    this.form = own && 'form' in own ? own.form : isOwnKind ? options.otherForm : undefined;
    // A write through another kind, such as a Scale, ends as an ordinary update.
    this.rules = isOwnKind ? ((own ?? {}) as Rules<KubeObject>) : definition;
  }

  get fieldManager(): FieldManager {
    if (this.manager) return this.manager;
    const { apiVersion, kind, schema, subresource, resource } = this;
    const isOwnKind = kind === resource.info.kind;
    const untouchable: FieldPath[] =
      subresource === 'status' ? [['spec']] : resource.hasStatus && !subresource ? [['status']] : [];
    const { features } = resource.options.catalog;
    const { ignored = untouchable } = this.rules;
    this.manager = new FieldManager({
      apiVersion,
      kind,
      schema,
      objectMeta: resource.options.catalog.struct('meta.v1.ObjectMeta'),
      subresource,
      keepsUntracked: features.has('ManagedFieldsOutlastFailure'),
      ...(isOwnKind && {
        ignored: typeof ignored === 'function' ? ignored(features) : ignored,
        isIgnoredIn: (other) =>
          !resource.info.custom ||
          (subresource === 'status' &&
            features.has('CustomStatusAcrossVersions') &&
            resource.options.hasStatusIn?.(other)),
        // Ownership ends at an API group, although both groups of Events serve the same objects.
        otherVersion: (other) =>
          groupOf(other) === resource.info.group ? resource.options.otherVersion(other) : undefined,
      }),
    });
    return this.manager;
  }

  /** Makes a new, defaulted object of parsed JSON. Throws a DecodeError. */
  decode(json: Json, features: Features, unknownFields?: string[], isApplied = false): KubeObject {
    if (!this.schema.declared) return this.complete(decodeValue(this.schema, json, unknownFields), features);
    return finish(this.decodeInSteps(json, features, UNSPLIT, unknownFields, isApplied));
  }

  *decodeInSteps(
    json: Json,
    features: Features,
    splitter: Splitter,
    unknownFields?: string[],
    isApplied = false,
  ): Steps<KubeObject> {
    const decodeCustom = this.schema.declared && this.resource.options.decode;
    const decoded = yield* decodeCustom
      ? decodeCustom(json, splitter, unknownFields, isApplied)
      : decodeInSteps(this.schema, json, splitter, unknownFields);
    yield;
    if (!decodeCustom)
      return splitter.splits ? yield* this.completeLarge(decoded, features) : this.complete(decoded, features);
    // A custom object of another type is refused by its validation.
    const { apiVersion, kind } = decoded;
    return Object.assign(this.complete(decoded, features), kind && { kind }, apiVersion && { apiVersion });
  }

  /** Defaults and validation are one step each, so what can never be stored is refused before either, with a 413. */
  *completeLarge(decoded: JsonObject, features: Features): Steps<KubeObject> {
    yield* this.refuseUnstorable(decoded);
    const object = this.complete(decoded, features);
    yield* this.refuseUnstorable(decoded);
    return object;
  }

  private *refuseUnstorable(object: JsonObject): Steps {
    yield;
    const size = this.action ? 0 : yield* leastSize(this.schema, object);
    if (size > MAX_DECODED_BYTES) throw tooLarge(`the object would take ${size} bytes or more, and cannot be stored`);
    yield;
  }

  /** Gives a decoded object its kind and its defaults. */
  complete(decoded: JsonObject, features: Features): KubeObject {
    const object = asObject(decoded);
    object.apiVersion = this.apiVersion;
    object.kind = this.kind;
    (this.action ?? this.form ?? this.resource.definition).defaults?.(object, features, this.resource.options.catalog);
    return object;
  }

  /** A stored object as clients see it here. */
  show(stored: KubeObject, purpose: Purpose = 'client'): KubeObject {
    const shown = this.form?.read(stored, purpose, this.resource.options.catalog);
    return shown ? { ...shown, apiVersion: this.apiVersion, kind: this.kind } : stored;
  }

  /** The reverse of `show`. `old` is absent on create. */
  toStored(shown: KubeObject, old: KubeObject | undefined): KubeObject {
    return this.form?.write(shown, old, this.resource.options.catalog) ?? shown;
  }
}

const targets = new WeakMap<Resource, Map<string, Target>>();

/** `undefined` if the resource has no such subresource. */
export function findTarget(resource: Resource | undefined, subresource = ''): Target | undefined {
  if (!resource) return undefined;
  const known = targets.get(resource) ?? new Map<string, Target>();
  if (known.has(subresource)) return known.get(subresource);
  const facts = resource.info.subresources.find(({ name }) => name === subresource);
  if (subresource && !facts) return undefined;
  targets.set(resource, known.set(subresource, new Target(resource, facts)));
  return known.get(subresource);
}

/** The resource itself. */
export const mainTarget = (resource: Resource): Target => findTarget(resource) as Target;
