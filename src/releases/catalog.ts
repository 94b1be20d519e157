import { createRequire } from 'node:module';
import type { JsonObject } from '../machinery/json/value.ts';
import type { Schema, StructSchema } from '../machinery/schema/schema.ts';
import { type Features, featuresOf, type Minor } from './features.ts';
import type { BootstrapFacts, GatedFacts, GroupVersionFacts, PackageFacts, ReleaseFacts } from './format.ts';
import { gateRules } from './gate-rules.ts';
import { withGatedResize } from './gated-resize.ts';
import { withGates } from './gated-roles.ts';
import { SchemaBuilder } from './schema-builder.ts';
import { Wording } from './wording.ts';

const require = createRequire(import.meta.url);

/** The folders of `catalog/`, oldest first. */
export const RELEASES = [
  '1.28',
  '1.29',
  '1.30',
  '1.31',
  '1.32',
  '1.33',
  '1.34',
  '1.35',
  '1.36',
  '1.37',
] as const satisfies readonly Minor[];
export type Release = (typeof RELEASES)[number];
export const NEWEST_RELEASE = RELEASES.at(-1) as Release;
/** The default, which is the newest that was compared with a real server. */
export const CURRENT_RELEASE: Release = '1.34';

/** The facts of one Kubernetes release. Each file is read when it is first needed. */
export class Catalog {
  readonly release: ReleaseFacts;
  readonly features: Features;
  readonly wording: Wording;
  /** The gates that are not at their defaults. */
  readonly switched: ReadonlyMap<string, boolean>;
  private readonly builder = new SchemaBuilder((name) => this.packageFacts(name));

  /** `gates` overrides their defaults. */
  constructor(
    readonly name: Release = CURRENT_RELEASE,
    gates?: ReadonlyMap<string, boolean>,
  ) {
    const release = this.read<ReleaseFacts>('release');
    this.features = featuresOf(name, release.features, gates);
    this.release = gates?.has('InPlacePodVerticalScaling') ? withGatedResize(release, this.features) : release;
    this.switched = new Map([...(gates ?? [])].filter(([gate, isOpen]) => isOpen !== release.features[gate]));
    this.wording = new Wording(name);
  }

  /** The schema of a type such as `meta.v1.ObjectMeta` or `[]core.v1.Container`. */
  type(expression: string): Schema {
    return this.builder.build(expression);
  }

  struct(expression: string): StructSchema {
    const schema = this.type(expression);
    if (schema.kind !== 'struct') throw new Error(`${expression} is not a struct`);
    return schema;
  }

  /** Every group version also has the kinds of `meta.k8s.io`, such as Status and DeleteOptions. */
  findKind(apiVersion: string, kind: string): StructSchema | undefined {
    if (!Object.hasOwn(this.release.packages, apiVersion)) return undefined;
    for (const name of [this.release.packages[apiVersion] as string, 'meta.v1']) {
      if (!Object.hasOwn(this.packageFacts(name).types, kind)) continue;
      const schema = this.type(`${name}.${kind}`);
      if (schema.kind === 'struct' && schema.fieldsByName.get('kind')?.namesType) return schema;
    }
    return undefined;
  }

  kind(apiVersion: string, kind: string): StructSchema {
    const schema = this.findKind(apiVersion, kind);
    if (!schema) throw new Error(`the catalog has no ${kind} in ${apiVersion}`);
    return schema;
  }

  /** Also those that are off by default, whose objects may be stored all the same. */
  get allGroupVersions(): GroupVersionFacts[] {
    return [...this.release.groupVersions, ...(this.release.betaVersions ?? [])];
  }

  /** The `apiVersion` that clients should use of a group that is served. */
  preferredVersion(group: string): string {
    const served = this.release.groupVersions.find((each) => each.group === group);
    if (!served) throw new Error(`the catalog serves no group ${group}`);
    return `${group}/${served.version}`;
  }

  /** The versions of `apidiscovery.k8s.io` that are served, the preferred one first. */
  get discoveryVersions(): string[] {
    const { features } = this;
    if (!features.has('AggregatedDiscoveryEndpoint')) return [];
    return [
      features.has('AggregatedDiscoveryV2') && 'v2',
      !features.has('AggregatedDiscoveryRemoveBetaType') && 'v2beta1',
    ].filter((each) => each !== false);
  }

  /** The objects of a resource, such as `clusterroles`, that a server makes at its start. Never change them. */
  bootstrap(resource: string): readonly JsonObject[] {
    const objects = this.read<BootstrapFacts>('bootstrap')[resource] ?? [];
    if (this.switched.size === 0) return objects;
    const { gated = [] } = this.read<{ gated?: GatedFacts[] }>('bootstrap');
    const others = gateRules().filter(({ gate }) => !gated.some((each) => each.gate === gate));
    const changes = [...gated, ...others].filter((each) => each.resource === resource && this.switched.has(each.gate));
    return withGates(objects, changes, this.features);
  }

  private packageFacts(name: string): PackageFacts {
    return this.read<PackageFacts>(`packages/${name}`);
  }

  private read<T>(file: string): T {
    return require(`#catalog/${this.name}/${file}.json`) as T;
  }
}
