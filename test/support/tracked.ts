import type { ManagedFieldsEntry } from '#catalog/types/meta.v1.ts';
import { decodeValue } from '../../src/machinery/codec/decode.ts';
import type { JsonObject } from '../../src/machinery/json/value.ts';
import { managedFieldsOf, metadataOf } from '../../src/machinery/ownership/entries.ts';
import type { FieldManagerOptions } from '../../src/machinery/ownership/field-manager.ts';
import type { StructSchema } from '../../src/machinery/schema/schema.ts';
import { Catalog } from '../../src/releases/catalog.ts';
import { FieldManager } from './in-one-piece.ts';

const decoded = (schema: StructSchema, object: JsonObject): JsonObject =>
  schema.definition ? decodeValue(schema, object) : object;

/** One object and the writes to it, as the registry would make them. Each write comes a second after the last. */
export class Tracked {
  live: JsonObject | undefined;
  private seconds = 0;
  private readonly options: FieldManagerOptions;

  constructor(apiVersion: string, kind: string, schema = new Catalog().kind(apiVersion, kind)) {
    this.options = { apiVersion, kind, schema, objectMeta: new Catalog().struct('meta.v1.ObjectMeta') };
  }

  get entries(): ManagedFieldsEntry[] | undefined {
    return managedFieldsOf(this.live);
  }

  /** The fields of each manager. */
  get owned(): JsonObject {
    return Object.fromEntries((this.entries ?? []).map((entry) => [entry.manager, entry.fieldsV1]));
  }

  update(manager: string, content: JsonObject, options: Partial<FieldManagerOptions> = {}): this {
    const settings = { ...this.options, ...options };
    const next = decoded(settings.schema, content);
    const managedFields = new FieldManager(settings).update(this.live, next, manager, this.tick());
    return this.store({ ...next, metadata: { ...metadataOf(next), managedFields } });
  }

  apply(manager: string, content: JsonObject, options: Partial<FieldManagerOptions> & { force?: boolean } = {}): this {
    const settings = { ...this.options, ...options };
    const applied = { apiVersion: settings.apiVersion, kind: settings.kind, ...content };
    const merged = new FieldManager(settings).apply(this.live, applied, manager, options.force ?? false, this.tick());
    return this.store(decoded(settings.schema, merged));
  }

  private store(object: JsonObject): this {
    this.live = JSON.parse(JSON.stringify({ ...object, metadata: { ...metadataOf(object), uid: 'u' } }));
    return this;
  }

  private tick(): string {
    return new Date(++this.seconds * 1000).toISOString().replace('.000', '');
  }
}
