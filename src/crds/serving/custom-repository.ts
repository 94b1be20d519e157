import type { ObjectMeta } from '#catalog/types/meta.v1.ts';
import type { Context } from '../../contracts/context.ts';
import { NotYet } from '../../machinery/errors/not-yet.ts';
import { parseOwnJson, parseOwnJsonInSteps } from '../../machinery/json/parse.ts';
import type { JsonObject } from '../../machinery/json/value.ts';
import { asJson, asObject, type Eventually, type KubeObject } from '../../machinery/object.ts';
import { Splitter, UNSPLIT } from '../../machinery/steps/splitter.ts';
import { finish, type Steps } from '../../machinery/steps/steps.ts';
import { metadataOf } from '../../registry/entry-metadata.ts';
import { Repository, type RepositoryOptions } from '../../registry/repository.ts';
import type { ServedForms } from '../../registry/served-forms.ts';
import type { Entry, Summary } from '../../storage/entry.ts';
import { inTurns } from '../../turns/in-turns.ts';
import type { Pace } from '../../turns/pace.ts';
import { asSent } from '../schema/as-sent.ts';
import type { CustomKind } from './custom-kind.ts';

const BYTES_PER_CONVERSION = 2 << 20;

interface Converted {
  bytes: Buffer;
}

const parse = ({ bytes }: Entry): JsonObject => parseOwnJson(bytes.toString()) as JsonObject;

/**
 * A custom kind's objects in one of its versions. An entry may have been stored in another version, or under an older
 * schema, so what clients get is made from it, and kept within the budget for served bytes.
 */
export class CustomRepository extends Repository {
  override readonly readsMayWait: boolean;
  protected override readonly servesStoredBytes = false;
  private readonly servedAsIs = new WeakSet<Entry>();
  /** A webhook's answers last only while a reader holds the entries that it has prefetched. */
  private readonly converted = new WeakMap<Entry, WeakRef<Converted>>();
  private readonly held = new WeakMap<readonly Entry[], Converted[]>();
  /** A webhook may have been mended since its last answer, so each request asks it anew. */
  private readonly askedBy = new WeakMap<AbortSignal, WeakSet<Entry>>();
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
    return this.known(entry) ?? finish(this.serve(entry, parse(entry), () => UNSPLIT));
  }

  override *jsonInSteps(entry: Entry): Steps<Buffer> {
    const known = this.known(entry);
    if (known) return known;
    const stored = (yield* parseOwnJsonInSteps(entry.bytes.toString())) as JsonObject;
    return yield* this.serve(entry, stored, () => new Splitter());
  }

  private *serve(entry: Entry, parsed: JsonObject, splitter: () => Splitter): Steps<Buffer> {
    const stored = yield* this.kind.refreshInSteps(parsed, splitter());
    if (this.kind.needsWebhook(stored, this.apiVersion)) throw new NotYet((signal) => this.fetch([entry], [], signal));
    const object = asObject(yield* this.kind.relabel(stored, this.apiVersion, splitter()));
    return this.keep(entry, yield* this.write(object, object.metadata, splitter(), (json) => json.toOwnBuffer()));
  }

  override prefetch(entries: readonly Entry[], context: Context): Promise<void> | undefined {
    if (!this.readsMayWait) return undefined;
    const asked = this.askedBy.get(context.signal);
    const [missing, held]: [Entry[], Converted[]] = [[], []];
    for (const entry of entries) {
      const converted = asked?.has(entry) && this.converted.get(entry)?.deref();
      if (converted) held.push(converted);
      else if (!this.kept(entry)) missing.push(entry);
    }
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
    // As in kube-apiserver, what an apply left unpruned is stored so, and pruned by each read.
    return this.kind.convert(asJson(object), this.kind.storedAs, context) as Eventually<KubeObject>;
  }

  override isUnpruned(object: KubeObject): boolean {
    return !!asSent(object)?.unpruned.size;
  }

  override async readBack(object: KubeObject, context: Context): Promise<KubeObject> {
    const stored = asJson(await this.toStored(object, context));
    const read = await inTurns(context, this.kind.refreshInSteps(stored, new Splitter()));
    return asObject(await this.kind.convert(read, this.apiVersion, context));
  }

  /** It keeps the `apiVersion` that it has, which is the stored one. */
  protected override withType(object: KubeObject, metadata: ObjectMeta): JsonObject {
    return asJson({ ...object, metadata });
  }

  protected override summarize(object: KubeObject): Summary {
    return {
      labels: this.labels.of(object.metadata.labels),
      fields: undefined,
      servedAsIsBy: object.apiVersion === this.apiVersion && !this.isUnpruned(object) ? this.token : undefined,
    };
  }

  /** Stands for this repository in entries, which must not keep it alive. */
  private readonly token = {};

  private known(entry: Entry): Buffer | undefined {
    return this.kept(entry) ?? this.converted.get(entry)?.deref()?.bytes;
  }

  private kept(entry: Entry): Buffer | undefined {
    if (entry.summary?.servedAsIsBy === this.token || this.servedAsIs.has(entry)) return entry.bytes;
    return this.forms.get(entry, this.token) as Buffer | undefined;
  }

  private keep(entry: Entry, made: Buffer): Buffer {
    if (made.equals(entry.bytes)) this.servedAsIs.add(entry);
    else this.forms.addRead(this.collection, entry, this.token, made);
    return made;
  }

  private lend(entry: Entry, object: JsonObject, signal: AbortSignal): Converted {
    const bytes = this.toJson(asObject(object));
    // An earlier reader may still hold it, and must find it when this one has gone.
    const made = Object.assign(this.converted.get(entry)?.deref() ?? {}, { bytes });
    this.converted.set(entry, new WeakRef(made));
    this.fields.delete(entry);
    this.askedBy.set(signal, (this.askedBy.get(signal) ?? new WeakSet()).add(entry));
    return made;
  }

  private async fetch(entries: readonly Entry[], held: Converted[], signal: AbortSignal, pace?: Pace): Promise<void> {
    let batch: { entry: Entry; object: JsonObject }[] = [];
    let bytes = 0;
    for (const [index, entry] of entries.entries()) {
      if (pace?.hasTime() === false) await pace.nextTurn();
      const object = this.kind.refresh(parse(entry));
      if (this.kind.needsWebhook(object, this.apiVersion)) batch.push({ entry, object });
      else this.keep(entry, this.toJson(asObject(object)));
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
      for (const [at, each] of batch.entries()) held.push(this.lend(each.entry, converted[at] ?? {}, signal));
      [batch, bytes] = [[], 0];
    }
  }
}
