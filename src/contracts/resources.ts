import type { APIResourceDiscovery } from '#catalog/types/apidiscovery.v2.ts';
import type { StructSchema } from '../machinery/schema/schema.ts';
import type { SubresourceFacts } from '../releases/format.ts';

/** What discovery and OpenAPI say about one version of a resource. */
export interface ResourceInfo {
  readonly group: string;
  readonly version: string;
  readonly apiVersion: string;
  /** The plural, such as `deployments`. */
  readonly name: string;
  readonly singularName: string;
  readonly kind: string;
  readonly listKind: string;
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly subresources: readonly SubresourceFacts[];
  /** The `apiVersion` in which its objects are stored, if they are. */
  readonly storedAs?: string;
  /** A delete that removes an object answers with it, and not with a Status. */
  readonly deleteReturnsObject?: boolean;
  /** What a custom resource's field selectors can name, such as `spec.colour`. */
  readonly selectableFields?: readonly string[];
  /** Whether a CustomResourceDefinition made it. */
  readonly custom: boolean;
  /** Changes whenever a custom schema does, so that nobody has to read the schema to know. */
  readonly schemaId?: string;
  /** A custom one is built anew for each who asks, unless it is in use. */
  readonly schema: StructSchema;
}

/** What another server last said of a version that it serves. */
export interface RemoteDocuments {
  readonly isStale: boolean;
  readonly resources: APIResourceDiscovery[];
  readonly openApiV2?: { readonly etag?: string; readonly text: string };
  /** Of the OpenAPI v3 documents of the version, and of its group. */
  readonly openApiV3?: { readonly version?: string; readonly group?: string };
}

/** Never changed: when its resources change, a new object takes its place. */
export interface ServedGroupVersion {
  readonly group: string;
  readonly version: string;
  readonly apiVersion: string;
  readonly groupPriority: number;
  readonly versionPriority: number;
  /** Those of a local version's APIService, if a user gave it others. Aggregated discovery does not heed them. */
  readonly registeredPriorities?: { readonly groupPriority: number; readonly versionPriority: number };
  readonly resources: readonly ResourceInfo[];
  /** For an aggregated version, which has no `resources` here. */
  readonly remote?: RemoteDocuments;
}

export interface Resources {
  /** In the order of discovery. The array is the same one until something in it changes. */
  groupVersions(): readonly ServedGroupVersion[];
}
