import { createHash } from 'node:crypto';
import type {
  CustomResourceDefinition,
  CustomResourceDefinitionVersion,
  WebhookConversion,
} from '#catalog/types/apiextensions.v1.ts';
import type { Context } from '../../contracts/context.ts';
import { NotYet } from '../../machinery/errors/not-yet.ts';
import { unclassified } from '../../machinery/errors/status-error.ts';
import { stringify } from '../../machinery/json/stringify.ts';
import { isObject, type Json, type JsonObject } from '../../machinery/json/value.ts';
import type { Eventually } from '../../machinery/object.ts';
import type { StructSchema } from '../../machinery/schema/schema.ts';
import { Splitter, UNSPLIT } from '../../machinery/steps/splitter.ts';
import { finish, type Steps } from '../../machinery/steps/steps.ts';
import { inTurns } from '../../turns/in-turns.ts';
import type { WebhookCaller } from '../../webhooks/caller.ts';
import { defaulterOf } from '../schema/defaults.ts';
import { type Declared, rootSchemaOf } from '../schema/from-declared.ts';
import { type PruneOptions, pruneInSteps } from '../schema/prune.ts';
import { convertByWebhook } from './converter.ts';

/** Long enough for a write to come round again and find what it asked for. */
const REMEMBER_MS = 10_000;

export interface KindSources {
  readonly objectMeta: StructSchema;
  readonly caller: WebhookCaller;
  /** Decodes the whole definition again, since only the schemas that are in use are kept. */
  load(): CustomResourceDefinition;
}

interface Loaded {
  readonly schema: StructSchema;
  readonly applyDefaults: (value: Json) => void;
}

/** One generation of a definition: the schemas of its versions, and the way between them. */
export class CustomKind {
  /** Without their schemas. */
  readonly versions: readonly CustomResourceDefinitionVersion[];
  readonly storedAs: string;
  readonly webhook: WebhookConversion | undefined;
  private readonly group: string;
  private readonly loaded = new Map<string, Loaded>();
  private readonly remembered = new Map<string, JsonObject | Error>();

  constructor(
    { spec }: CustomResourceDefinition,
    private readonly sources: KindSources,
  ) {
    this.group = spec.group;
    this.versions = (spec.versions ?? []).map((version) => ({ ...version, schema: undefined }));
    this.storedAs = `${spec.group}/${this.versions.find(({ storage }) => storage)?.name}`;
    this.webhook = spec.conversion?.strategy === 'Webhook' ? spec.conversion.webhook : undefined;
  }

  version(apiVersion: string): CustomResourceDefinitionVersion | undefined {
    return this.versions.find(({ name }) => `${this.group}/${name}` === apiVersion);
  }

  /** Does not keep what it reads: OpenAPI asks for every schema once. */
  peekSchema(apiVersion: string): StructSchema {
    return this.loaded.get(apiVersion)?.schema ?? rootSchemaOf(this.declared(apiVersion));
  }

  schema(apiVersion: string): StructSchema {
    return this.load(apiVersion).schema;
  }

  applyDefaults(apiVersion: string, object: JsonObject): void {
    this.load(apiVersion).applyDefaults(object);
  }

  /** Throws a DecodeError. */
  prune(apiVersion: string, object: Json, options?: Omit<PruneOptions, 'objectMeta'>): JsonObject {
    return finish(this.pruneInSteps(apiVersion, object, UNSPLIT, options));
  }

  *pruneInSteps(
    apiVersion: string,
    object: Json,
    splitter: Splitter,
    options?: Omit<PruneOptions, 'objectMeta'>,
  ): Steps<JsonObject> {
    const { objectMeta } = this.sources;
    const pruned = yield* pruneInSteps(this.schema(apiVersion), object, { ...options, objectMeta }, splitter);
    // To copy an object with very many keys would take as long as to prune it, and in one step.
    if (isObject(pruned) && pruned.metadata && splitter.isLarge(object)) return pruned;
    return { metadata: {}, ...(isObject(pruned) && pruned) };
  }

  /** A stored object, as its own version's schema has it today. */
  refresh(stored: JsonObject): JsonObject {
    return finish(this.refreshInSteps(stored, UNSPLIT));
  }

  *refreshInSteps(stored: JsonObject, splitter: Splitter): Steps<JsonObject> {
    const apiVersion = String(stored.apiVersion);
    if (!this.version(apiVersion))
      throw unclassified(`request to convert CR from an invalid group/version: ${apiVersion}`);
    const object = yield* this.pruneInSteps(apiVersion, stored, splitter);
    this.applyDefaults(apiVersion, object);
    return object;
  }

  needsWebhook(object: JsonObject, apiVersion: string): boolean {
    return this.webhook !== undefined && object.apiVersion !== apiVersion;
  }

  /** Converts objects on their way to or from storage, where they keep only what the schema of `apiVersion` has. */
  async convertAll(objects: readonly JsonObject[], apiVersion: string, signal: AbortSignal): Promise<JsonObject[]> {
    const converted = this.webhook
      ? await convertByWebhook(this.sources.caller, this.webhook, objects, apiVersion, signal)
      : objects;
    return converted.map((object) => this.prune(apiVersion, { ...object, apiVersion }));
  }

  /** `convertAll` for one object, which waits only for a webhook or, if it is large, for its turns. */
  convert(object: JsonObject, apiVersion: string, context: Context): Eventually<JsonObject> {
    if (object.apiVersion === apiVersion) return object;
    if (!this.webhook) return inTurns(context, this.relabel(object, apiVersion, new Splitter()));
    return this.convertAll([object], apiVersion, context.signal).then(([converted]) => converted ?? {});
  }

  /** A conversion that needs no webhook. */
  *relabel(object: JsonObject, apiVersion: string, splitter: Splitter): Steps<JsonObject> {
    return object.apiVersion === apiVersion
      ? object
      : yield* this.pruneInSteps(apiVersion, { ...object, apiVersion }, splitter);
  }

  /**
   * Converts for field ownership, and drops nothing. The result must not be changed. If a webhook must be asked,
   * throws a NotYet, after which the same call has its answer.
   */
  convertUnpruned(object: JsonObject, apiVersion: string): JsonObject {
    const isEmpty = Object.keys(object).every((key) => key === 'apiVersion' || key === 'kind');
    const { webhook } = this;
    if (!webhook || isEmpty) return { ...object, apiVersion };
    const key = createHash('sha256').update(apiVersion).update(stringify(object)).digest('base64');
    const known = this.remembered.get(key);
    if (known instanceof Error) throw known;
    if (known) return known;
    const remember = (outcome: JsonObject | Error, milliseconds: number): void => {
      this.remembered.set(key, outcome);
      setTimeout(() => this.remembered.delete(key), milliseconds).unref();
    };
    throw new NotYet((signal) =>
      convertByWebhook(this.sources.caller, webhook, [object], apiVersion, signal).then(
        ([converted]) => remember(converted ?? {}, REMEMBER_MS),
        (error: Error) => signal.aborted || remember(error, 100),
      ),
    );
  }

  private load(apiVersion: string): Loaded {
    let loaded = this.loaded.get(apiVersion);
    if (!loaded) {
      const schema = rootSchemaOf(this.declared(apiVersion));
      loaded = { schema, applyDefaults: defaulterOf(schema) };
      this.loaded.set(apiVersion, loaded);
    }
    return loaded;
  }

  private declared(apiVersion: string): Declared {
    const name = this.version(apiVersion)?.name;
    return this.sources.load().spec.versions?.find((version) => version.name === name)?.schema?.openAPIV3Schema ?? {};
  }
}
