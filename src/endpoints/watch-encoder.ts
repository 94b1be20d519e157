import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import type { Context } from '../contracts/context.ts';
import { encodeJson } from '../machinery/codec/encode-json.ts';
import { fieldStart } from '../machinery/codec/envelope.ts';
import type { StatusError } from '../machinery/errors/status-error.ts';
import { asJson, asObject, type KubeObject } from '../machinery/object.ts';
import { zeroValue } from '../machinery/schema/zero-value.ts';
import type { WatchEvent } from '../registry/watcher-index.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { Entry } from '../storage/entry.ts';
import { MEDIA_TYPES } from './negotiate.ts';
import type { Presenter, Source } from './presenter.ts';
import { toProtobuf } from './serialize.ts';
import { INITIAL_EVENTS_END, type TableWriter } from './table.ts';

const JSON_END = Buffer.from('}\n');

/** Writes the events of one watch: lines of JSON, or protobuf frames. */
export class WatchEncoder {
  readonly contentType: string;
  private readonly isProtobuf: boolean;
  /** Watches that have the same one get the same bytes for an event. */
  private readonly form: string;
  private hasSentColumns = false;

  constructor(
    private readonly catalog: Catalog,
    private readonly presenter: Presenter,
  ) {
    this.isProtobuf = presenter.output.media === 'protobuf';
    this.contentType = this.isProtobuf ? `${MEDIA_TYPES.protobuf};stream=watch` : MEDIA_TYPES.json;
    const { table, output, apiVersion } = presenter;
    this.form = table ? table.form : output.as ? `${this.contentType} ${apiVersion}` : this.contentType;
  }

  event(event: WatchEvent): Buffer {
    const form = this.presenter.table && !this.hasSentColumns ? `${this.form} with columns` : this.form;
    event.encodings ??= new Map();
    let bytes = event.encodings.get(form);
    if (!bytes) {
      bytes = this.encode(event);
      event.encodings.set(form, bytes);
    }
    this.hasSentColumns = true;
    return bytes;
  }

  /** After a NotYet. */
  prefetch(entries: readonly Entry[], context: Context): Promise<void> | undefined {
    return this.presenter.target.resource.repository.prefetch(entries, context);
  }

  /** The annotations of the bookmark that follows the initial events. */
  initialEventsEnd(): Record<string, string> {
    const { catalog, presenter } = this;
    const end = { [INITIAL_EVENTS_END]: 'true' };
    if (catalog.features.has('InitialEventsBlueprintRemoved') || presenter.table) return end;
    const { apiVersion, output, target } = presenter;
    const kind = output.as ? 'PartialObjectMetadataList' : target.resource.info.listKind;
    const isCustom = target.schema.declared && !output.as;
    const list = isCustom
      ? { apiVersion, items: [], kind, metadata: { continue: '', resourceVersion: '' } }
      : { kind, apiVersion, metadata: {}, items: null };
    const bytes = this.isProtobuf ? toProtobuf(catalog.kind(apiVersion, kind), list) : `${JSON.stringify(list)}\n`;
    return { ...end, 'kubernetes.io/initial-events-list-blueprint': Buffer.from(bytes).toString('base64') };
  }

  bookmark(revision: number, annotations?: ObjectMeta['annotations']): Buffer {
    const { schema, apiVersion, kind, table } = this.presenter;
    const metadata = { resourceVersion: String(revision), annotations };
    if (table) {
      const { repository, definition, info } = this.presenter.target.resource;
      const empty = { ...asObject(zeroValue(repository.schema)), apiVersion, kind };
      // Columns count on the defaults.
      if (!info.custom) definition.defaults?.(empty, this.catalog.features);
      return this.tableEvent('BOOKMARK', table, { ...empty, metadata: { name: '', ...metadata } });
    }
    const object: KubeObject = { ...asObject(zeroValue(schema)), apiVersion, kind, metadata };
    return this.frame('BOOKMARK', this.isProtobuf ? toProtobuf(schema, object) : encodeJson(schema, asJson(object)));
  }

  error(error: StatusError): Buffer {
    const [schema, status] = [this.catalog.struct('meta.v1.Status'), error.toStatus()];
    return this.frame('ERROR', this.isProtobuf ? toProtobuf(schema, status) : encodeJson(schema, asJson(status)));
  }

  private encode({ type, entry, revision }: WatchEvent): Buffer {
    const { presenter } = this;
    let source: Source = { entry };
    if (revision !== entry.revision) {
      // A client resumes from the version in the last object that it saw, so a deleted one has the deletion's.
      source = { object: presenter.stored(source) };
      (source.object as KubeObject).metadata.resourceVersion = String(revision);
    }
    if (!presenter.table)
      return this.frame(type, this.isProtobuf ? presenter.protobuf(source) : presenter.json(source));
    return this.tableEvent(type, presenter.table, presenter.stored(source));
  }

  private tableEvent(type: string, table: TableWriter, stored: KubeObject): Buffer {
    const json = table.single(stored, !this.hasSentColumns);
    this.hasSentColumns = true;
    return this.frame(type, json);
  }

  private frame(type: string, object: Buffer | string): Buffer {
    const bytes = typeof object === 'string' ? Buffer.from(object) : object;
    if (!this.isProtobuf) return Buffer.concat([Buffer.from(`{"type":"${type}","object":`), bytes, JSON_END]);
    const raw = fieldStart(1, bytes.length);
    const frame = Buffer.concat([
      Buffer.alloc(4),
      fieldStart(1, type.length),
      Buffer.from(type),
      fieldStart(2, raw.length + bytes.length),
      raw,
      bytes,
    ]);
    frame.writeUInt32BE(frame.length - 4);
    return frame;
  }
}
