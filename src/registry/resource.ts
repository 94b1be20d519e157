import type { ResourceInfo } from '../contracts/resources.ts';
import type { Json, JsonObject } from '../machinery/json/value.ts';
import type { KubeObject } from '../machinery/object.ts';
import type { OtherVersion } from '../machinery/ownership/field-manager.ts';
import type { StructSchema } from '../machinery/schema/schema.ts';
import type { Splitter } from '../machinery/steps/splitter.ts';
import type { Steps } from '../machinery/steps/steps.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { Definition, OtherForm } from './definition.ts';
import type { Repository } from './repository.ts';
import { SelectorIndex } from './selector-index.ts';
import { WatcherIndex } from './watcher-index.ts';

export interface ResourceOptions {
  names: Omit<ResourceInfo, 'schema'>;
  schema(): StructSchema;
  definition: Definition<KubeObject>;
  repository: Repository;
  catalog: Catalog;
  otherForm?: OtherForm<KubeObject, KubeObject>;
  /** For a custom kind, in place of decoding as Go would. */
  decode?(json: Json, splitter: Splitter, unknownFields: string[] | undefined, isApplied: boolean): Steps<JsonObject>;
  /** The same objects in another `apiVersion`, for entries of `managedFields` that were recorded there. */
  otherVersion(apiVersion: string): OtherVersion | undefined;
  /** For a custom kind, whose versions need not have the same subresources. */
  hasStatusIn?(apiVersion: string): boolean;
}

/** One version of a resource: its names, its schema, its rules and where its objects are. */
export class Resource {
  readonly info: ResourceInfo;
  readonly definition: Definition<KubeObject>;
  readonly repository: Repository;
  readonly watchers: WatcherIndex;
  readonly index: SelectorIndex;
  readonly hasStatus: boolean;

  constructor(readonly options: ResourceOptions) {
    this.info = {
      ...options.names,
      get schema() {
        return options.schema();
      },
    };
    this.definition = options.definition;
    this.repository = options.repository;
    this.watchers = new WatcherIndex(options.repository);
    this.index = new SelectorIndex(options.repository);
    this.hasStatus = this.info.subresources.some(({ name }) => name === 'status');
  }
}
