import type { ResourceInfo } from '../contracts/resources.ts';
import type { Json, JsonObject } from '../machinery/json/value.ts';
import type { KubeObject } from '../machinery/object.ts';
import type { OtherVersion } from '../machinery/ownership/field-manager.ts';
import type { StructSchema } from '../machinery/schema/schema.ts';
import type { Splitter } from '../machinery/steps/splitter.ts';
import type { Steps } from '../machinery/steps/steps.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { SubresourceFacts } from '../releases/format.ts';
import type { Definition, OtherForm } from './definition.ts';
import type { Repository } from './repository.ts';
import { SelectorIndex } from './selector-index.ts';
import { Target } from './target.ts';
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
}

/** One version of a resource: its names, its schema, its rules and where its objects are. */
export class Resource {
  readonly info: ResourceInfo;
  readonly definition: Definition<KubeObject>;
  readonly repository: Repository;
  readonly watchers: WatcherIndex;
  readonly index: SelectorIndex;
  readonly hasStatus: boolean;
  private readonly targets = new Map<string, Target>();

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
    this.hasStatus = this.subresourceFacts('status') !== undefined;
  }

  /** The resource itself. */
  get main(): Target {
    return this.target('') as Target;
  }

  target(subresource: string): Target | undefined {
    let target = this.targets.get(subresource);
    if (target) return target;
    const facts = this.subresourceFacts(subresource);
    if (subresource && !facts) return undefined;
    target = new Target(this, facts);
    this.targets.set(subresource, target);
    return target;
  }

  private subresourceFacts(name: string): SubresourceFacts | undefined {
    return this.info.subresources.find((facts) => facts.name === name);
  }
}
