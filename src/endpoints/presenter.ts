import { encodeJson, encodeJsonInSteps } from '../machinery/codec/encode-json.ts';
import { encodeAsField, encodeAsFieldInSteps } from '../machinery/codec/encode-protobuf.ts';
import { inEnvelope } from '../machinery/codec/envelope.ts';
import { asJson, type KubeObject } from '../machinery/object.ts';
import type { StructSchema } from '../machinery/schema/schema.ts';
import { Splitter } from '../machinery/steps/splitter.ts';
import type { Steps } from '../machinery/steps/steps.ts';
import type { Target } from '../registry/target.ts';
import type { WriteResult } from '../registry/verbs/request.ts';
import { type Entry, isLarge } from '../storage/entry.ts';
import { inTurns } from '../turns/in-turns.ts';
import type { Api } from './api.ts';
import type { ApiRequest } from './api-request.ts';
import { ALL_MEDIA, MEDIA_TYPES, type Media, negotiate, notAcceptable, type Output, TEXT_MEDIA } from './negotiate.ts';
import { sendBytes } from './send.ts';
import { sendJson, toProtobuf } from './serialize.ts';
import { includeProblem, TableWriter } from './table.ts';

/** An object in the store, or one at hand, or both. */
export type Source =
  { readonly entry: Entry; readonly object?: KubeObject } | { readonly entry?: Entry; readonly object: KubeObject };

const COSTLY_BYTES = 1024;
const MANY_OBJECTS = 128;

export const mediaOf = (target: Target): readonly Media[] => (target.schema.declared ? TEXT_MEDIA : ALL_MEDIA);

const isMeta = (apiVersion: string): boolean => apiVersion === 'meta.k8s.io/v1' || apiVersion === 'meta.k8s.io/v1beta1';

const allowsMetadata = (kind: string, apiVersion: string): boolean =>
  isMeta(apiVersion) && (kind === 'PartialObjectMetadata' || kind === 'PartialObjectMetadataList');

const allowsMetadataOrTable = (kind: string, apiVersion: string, media: Media): boolean =>
  kind === 'Table' ? isMeta(apiVersion) && media !== 'protobuf' : allowsMetadata(kind, apiVersion);

/** Shows a target's objects as one request asks: as themselves, as their metadata alone, or as a Table. */
export class Presenter {
  readonly output: Output;
  readonly table: TableWriter | undefined;
  /** Of one object, unless it is shown as a Table. */
  readonly schema: StructSchema;
  readonly apiVersion: string;
  readonly kind: string;
  /** Why it cannot be shown so. A read that fails for another reason gives that one. */
  readonly problem: Error | undefined;

  constructor(
    private readonly api: Api,
    readonly target: Target,
    private readonly request: ApiRequest,
    shows: 'object' | 'list' | 'watch',
  ) {
    const { catalog } = api;
    const allows = target.action ? allowsMetadata : allowsMetadataOrTable;
    this.output = negotiate(request, {
      media: mediaOf(target),
      allows,
      isWatch: shows === 'watch',
      isList: request.access.verb === 'list',
    });
    const { as } = this.output;
    ({ schema: this.schema, apiVersion: this.apiVersion, kind: this.kind } = target);
    if (as?.kind === 'Table') {
      const include = request.query.get('includeObject') ?? '';
      this.problem = includeProblem(include);
      this.table = new TableWriter(catalog, target, as.apiVersion, include);
    } else if (as) {
      if (as.kind.endsWith('List') !== (shows === 'list')) this.problem = wrongShape(as.kind, target);
      this.schema = catalog.struct('meta.v1.PartialObjectMetadata');
      this.apiVersion = as.apiVersion;
      this.kind = 'PartialObjectMetadata';
    }
    if (this.problem && request.access.verb !== 'get' && request.access.verb !== 'list') throw this.problem;
  }

  /** Whether the repository's JSON of an entry is what to send. */
  get showsAsStored(): boolean {
    return !this.output.as && !this.target.form;
  }

  stored(source: Source): KubeObject {
    return source.object ?? this.target.resource.repository.decode(source.entry as Entry);
  }

  shown(source: Source): KubeObject {
    const object = this.target.show(this.stored(source));
    return this.output.as ? { kind: this.kind, apiVersion: this.apiVersion, metadata: object.metadata } : object;
  }

  json(source: Source): Buffer | string {
    if (source.entry && this.showsAsStored) return this.target.resource.repository.json(source.entry);
    return this.table
      ? this.table.single(this.stored(source))
      : encodeJson(this.schema, asJson(this.shown(source)), true);
  }

  *storedInSteps(source: Source): Steps<KubeObject> {
    const object = source.object ?? (yield* this.target.resource.repository.decodeInSteps(source.entry as Entry));
    yield;
    return object;
  }

  *jsonInSteps(source: Source): Steps<Buffer | string> {
    if (source.entry && this.showsAsStored) return yield* this.target.resource.repository.jsonInSteps(source.entry);
    const object = yield* this.storedInSteps(source);
    if (this.table) return yield* this.table.singleInSteps(object);
    return yield* encodeJsonInSteps(this.schema, asJson(this.shown({ object })), true);
  }

  *messageInSteps(source: Source): Steps<Buffer> {
    const object = yield* this.storedInSteps(source);
    return yield* encodeAsFieldInSteps(2, this.schema, asJson(this.shown({ object })));
  }

  /** What `message` is cached under. Each version has its own, even for metadata, which a conversion may change. */
  get protobufForm(): object {
    const { kind, resource } = this.target;
    if (kind !== resource.info.kind) return this.target;
    return this.output.as ? resource.info : resource;
  }

  /** An object as field 2, which is its place in a list and in an envelope alike. The bytes can be kept. */
  message(source: Source): Buffer {
    return encodeAsField(2, this.schema, asJson(this.shown(source)));
  }

  protobuf(source: Source): Buffer {
    const cached = source.entry && this.api.servedForms.get(source.entry, this.protobufForm);
    return cached ? inEnvelope(this.apiVersion, this.kind, cached) : toProtobuf(this.schema, this.shown(source));
  }

  /**
   * Protobuf costs a quarter as much to make of the object at hand as it later would of its JSON. So where a first list
   * would have much to convert, it is made now, and this answer and the write's events use it too.
   */
  sendWritten(status: number, { entry, object }: WriteResult): Promise<void> | undefined {
    const { collection } = this.target.resource.repository;
    const isWorthIt = entry && entry.size >= COSTLY_BYTES && collection.size >= MANY_OBJECTS;
    if (isWorthIt && this.showsAsStored && !this.schema.declared && !(isLarge(entry) && hasManyValues(object)))
      this.api.servedForms.addWritten(collection, entry, this.protobufForm, () => this.message({ object }));
    return this.send(status, { entry, object });
  }

  async send(status: number, source: Source): Promise<void> {
    const { request, output, target } = this;
    if (source.entry) await target.resource.repository.prefetch([source.entry], request);
    request.trace.reached(request.access.verb === 'get' ? 'About to write a response' : 'Object stored in database');
    const inSteps = source.entry ? isLarge(source.entry) : hasManyValues(source.object as KubeObject);
    const body = inSteps ? await inTurns(request, this.encodeLarge(source)) : this.encode(source);
    if (output.media !== 'protobuf') return sendJson(request, status, output, body);
    return sendBytes(request, status, request.responseHeaders(MEDIA_TYPES.protobuf), body);
  }

  private encode(source: Source): Buffer | string {
    this.request.audit?.responding(() => this.json(source).toString());
    return this.output.media === 'protobuf' ? this.protobuf(source) : this.json(source);
  }

  private *encodeLarge(source: Source): Steps<Buffer | string> {
    const { audit } = this.request;
    if (audit) yield* audit.respondingInSteps(() => this.textInSteps(source));
    if (this.output.media !== 'protobuf') return yield* this.jsonInSteps(source);
    const cached = source.entry && this.api.servedForms.get(source.entry, this.protobufForm);
    return inEnvelope(this.apiVersion, this.kind, cached ?? (yield* this.messageInSteps(source)));
  }

  private *textInSteps(source: Source): Steps<string> {
    return (yield* this.jsonInSteps(source)).toString();
  }
}

const hasManyValues = (object: KubeObject): boolean => new Splitter().isLarge(asJson(object));

function wrongShape(asked: string, { resource, kind }: Target): Error {
  const goType = `*${resource.info.group.split('.')[0] || 'core'}.${kind}`;
  const found = asked.endsWith('List') ? `not a list (${goType})` : `a list (${goType}List)`;
  return notAcceptable(`you requested ${asked}, but the requested object is ${found}`);
}
