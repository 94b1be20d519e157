import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import type { Context } from '../../contracts/context.ts';
import { type ByteWriter, emptyWriter } from '../../machinery/codec/byte-writer.ts';
import { writeJson } from '../../machinery/codec/encode-json.ts';
import { NotYet } from '../../machinery/errors/not-yet.ts';
import { parseOwnJson } from '../../machinery/json/parse.ts';
import type { JsonObject } from '../../machinery/json/value.ts';
import { asJson, asObject, type Eventually, type KubeObject } from '../../machinery/object.ts';
import { metadataOf } from '../../registry/entry-metadata.ts';
import { Repository, type RepositoryOptions } from '../../registry/repository.ts';
import type { ServedForms } from '../../registry/served-forms.ts';
import type { Entry, Summary } from '../../storage/entry.ts';
import type { Pace } from '../../turns/pace.ts';
import { asSent } from '../schema/as-sent.ts';
import type { CustomKind } from './custom-kind.ts';

const BYTES_PER_CONVERSION = 2 << 20;

const parse = ({ bytes }: Entry): JsonObject => parseOwnJson(bytes.toString()) as JsonObject;

/**
 * A custom kind's objects in one of its versions. An entry may have been stored in another version, or under an older
 * schema, so what clients get is made from it, and kept within the budget for served bytes.
 */
export class CustomRepository extends Repository {
  override readonly readsMayWait: boolean;
  protected override readonly servesStoredBytes = false;
  private readonly servedAsIs = new WeakSet<Entry>();
  /** What the budget has no room for lasts while a reader holds the entries that it was prefetched with. */
  private readonly unkept = new WeakMap<Entry, WeakRef<Buffer>>();
  private readonly held = new WeakMap<readonly Entry[], Buffer[]>();
  private readonly fields = new WeakMap<Entry, Summary['fields']>();

  constructor(
    options: RepositoryOptions,
    private readonly kind: CustomKind,
    private readonly apiVersion: string,
    private readonly forms: ServedForms,
  ) {
    super(options);
    this.readsMayWait = kind.webhook !== undefined;
  }

  override json(entry: Entry): Buffer {
    const known = this.known(entry);
    if (known) return known;
    const stored = this.kind.refresh(parse(entry));
    if (this.kind.needsWebhook(stored, this.apiVersion)) throw new NotYet((signal) => this.fetch([entry], [], signal));
    return this.keep(entry, this.kind.relabel(stored, this.apiVersion));
  }

  override prefetch(entries: readonly Entry[], context: Context): Promise<void> | undefined {
    if (!this.readsMayWait) return undefined;
    const made = entries.map((entry) => this.known(entry));
    const missing = entries.filter((_, index) => !made[index]);
    const held = made.filter((bytes) => bytes !== undefined);
    this.held.set(entries, held);
    return missing.length > 0 ? this.fetch(missing, held, context.signal, context.pace) : undefined;
  }

  override labelsOf(entry: Entry): Summary['labels'] {
    entry.summary ??= { labels: this.labels.of(metadataOf(entry).labels), fields: undefined };
    return entry.summary.labels;
  }

  /** Each version has its own. */
  protected override fieldsOf(entry: Entry): Summary['fields'] {
    if (!this.fields.has(entry)) this.fields.set(entry, this.readFields(this.decode(entry)));
    return this.fields.get(entry);
  }

  override toStored(object: KubeObject, context: Context): Eventually<KubeObject> {
    const { kind } = this;
    if (this.apiVersion === kind.storedAs && this.isUnpruned(object))
      return asObject(kind.prune(this.apiVersion, asJson(object)));
    return kind.convert(asJson(object), kind.storedAs, context) as Eventually<KubeObject>;
  }

  override isUnpruned(object: KubeObject): boolean {
    return !!asSent(object)?.unpruned.size;
  }

  override async readBack(object: KubeObject, context: Context): Promise<KubeObject> {
    const stored = asJson(await this.toStored(object, context));
    return asObject(await this.kind.convert(this.kind.refresh(stored), this.apiVersion, context));
  }

  /** It keeps the `apiVersion` that it has, which is the stored one. */
  protected override write(object: KubeObject, metadata: ObjectMeta): ByteWriter {
    const out = emptyWriter();
    writeJson(out, undefined, asJson({ ...object, metadata }), false);
    return out;
  }

  protected override summarize(object: KubeObject): Summary {
    return {
      labels: this.labels.of(object.metadata.labels),
      fields: undefined,
      servedAsIsBy: object.apiVersion === this.apiVersion ? this.token : undefined,
    };
  }

  /** Stands for this repository in entries, which must not keep it alive. */
  private readonly token = {};

  private known(entry: Entry): Buffer | undefined {
    if (entry.summary?.servedAsIsBy === this.token || this.servedAsIs.has(entry)) return entry.bytes;
    return (this.forms.get(entry, this.token) as Buffer | undefined) ?? this.unkept.get(entry)?.deref();
  }

  private keep(entry: Entry, object: JsonObject): Buffer {
    const made = this.toJson(asObject(object));
    if (made.equals(entry.bytes)) this.servedAsIs.add(entry);
    else this.forms.addRead(this.collection, entry, this.token, made);
    // Even what is kept may be dropped before its reader comes to it.
    if (this.readsMayWait) this.unkept.set(entry, new WeakRef(made));
    return this.known(entry) ?? made;
  }

  private async fetch(entries: readonly Entry[], held: Buffer[], signal: AbortSignal, pace?: Pace): Promise<void> {
    let batch: { entry: Entry; object: JsonObject }[] = [];
    let bytes = 0;
    for (const [index, entry] of entries.entries()) {
      if (pace?.hasTime() === false) await pace.nextTurn();
      const object = this.kind.refresh(parse(entry));
      if (this.kind.needsWebhook(object, this.apiVersion)) batch.push({ entry, object });
      else held.push(this.keep(entry, object));
      bytes += entry.bytes.length;
      if (bytes < BYTES_PER_CONVERSION && index < entries.length - 1) continue;
      const converted =
        batch.length > 0
          ? await this.kind.convertAll(
              batch.map((each) => each.object),
              this.apiVersion,
              signal,
            )
          : [];
      for (const [at, each] of batch.entries()) held.push(this.keep(each.entry, converted[at] ?? {}));
      [batch, bytes] = [[], 0];
    }
  }
}
