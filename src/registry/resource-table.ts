import type { Environment } from '../contracts/environment.ts';
import type { Resources, ServedGroupVersion } from '../contracts/resources.ts';
import type { View, Views } from '../contracts/views.ts';
import { decodeValue } from '../machinery/codec/decode.ts';
import { asJson, asObject, joinApiVersion, type KubeObject } from '../machinery/object.ts';
import { showKind } from '../machinery/ownership/field-manager.ts';
import { type OtherVersion, step } from '../machinery/ownership/version.ts';
import { compareText } from '../machinery/text-order.ts';
import { compareVersions } from '../machinery/version-order.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { GroupVersionFacts, ResourceFacts } from '../releases/format.ts';
import type { ApiChoice } from '../releases/runtime-config.ts';
import type { Store } from '../storage/store.ts';
import { definitionFor, type ResourceDefinition } from './definition.ts';
import { InheritedRepository } from './inherited-repository.ts';
import { Repository } from './repository.ts';
import { Resource } from './resource.ts';
import { ServedForms } from './served-forms.ts';
import { mainTarget } from './target.ts';

const CATCH_UP_MS = 3000;
const CUSTOM_PRIORITIES = { groupPriority: 1000, versionPriority: 100 };

export const inDiscoveryOrder = (a: ServedGroupVersion, b: ServedGroupVersion): number =>
  b.groupPriority - a.groupPriority ||
  compareText(a.group, b.group) ||
  b.versionPriority - a.versionPriority ||
  compareVersions(a.version, b.version);

type Listener = (removed: readonly Resource[], added: readonly Resource[]) => void;

/** Every resource that is served. */
export class ResourceTable implements Resources, Views {
  readonly servedForms: ServedForms = new ServedForms();
  private readonly byApiVersion = new Map<string, Map<string, Resource>>();
  /** By the version and name of the resource that each is a form of, which an earlier release may lack. */
  private readonly forms = new Map<string, Resource>();
  private readonly repositories = new Map<string, Repository>();
  private readonly builtInVersions: readonly ServedGroupVersion[];
  private readonly customVersions = new Map<string, ServedGroupVersion>();
  private readonly listeners: Listener[] = [];
  private readonly unserved = new Set<Resource>();
  private served: readonly ServedGroupVersion[] | undefined;

  constructor(
    private readonly catalog: Catalog,
    private readonly store: Store,
    definitions: readonly ResourceDefinition[],
    private readonly environment: () => Environment,
    /** A resource that is on by default and turned off is still there for the server's own use. */
    isServed: ApiChoice = () => undefined,
    /** The last revision that another release wrote to the data folder, if any did. */
    private readonly inheritedUntil = 0,
  ) {
    const defined = new Map(
      definitions.map((each) => [
        `${each.apiVersion}/${each.resource}`,
        { ...each, definition: definitionFor(each.definition, catalog.features) },
      ]),
    );
    const betas = (catalog.release.betaVersions ?? [])
      .map((facts) => ({
        ...facts,
        resources: facts.resources.filter(({ name }) => isServed(joinApiVersion(facts.group, facts.version), name)),
      }))
      .filter(({ resources }) => resources.length > 0);
    this.builtInVersions = [...catalog.release.groupVersions, ...betas].map((facts) => {
      const apiVersion = joinApiVersion(facts.group, facts.version);
      const resources = facts.resources.map((each) => {
        const found = defined.get(`${apiVersion}/${each.name}`);
        const missing = found ? undefinedSubresource(each, found) : each.name;
        // It would be served without defaults or validation.
        if (!found || missing)
          throw new Error(`${catalog.name} has ${missing} in ${apiVersion}, and no code defines it`);
        return this.builtIn(facts, each, found);
      });
      this.byApiVersion.set(apiVersion, new Map(resources.map((resource) => [resource.info.name, resource])));
      for (const resource of resources)
        if (isServed(apiVersion, resource.info.name) === false) this.unserved.add(resource);
      return {
        ...facts,
        apiVersion,
        resources: resources.filter((each) => !this.unserved.has(each)).map(({ info }) => info),
      };
    });
  }

  groupVersions(): readonly ServedGroupVersion[] {
    this.served ??= [...this.builtInVersions, ...this.customVersions.values()]
      .filter(({ resources }) => resources.length > 0)
      .sort(inDiscoveryOrder);
    return this.served;
  }

  customVersion(apiVersion: string): ServedGroupVersion | undefined {
    return this.customVersions.get(apiVersion);
  }

  /** Serves the custom resources `added` in place of `removed`, whose watches end. None can join a built-in group. */
  replace(removed: readonly Resource[], added: readonly Resource[]): void {
    const isCustom = ({ info }: Resource): boolean =>
      !this.builtInVersions.some(
        ({ group, apiVersion, resources }) =>
          apiVersion === info.apiVersion || (group === info.group && resources.length > 0),
      );
    for (const { info, watchers, index, repository } of removed.filter(isCustom)) {
      this.byApiVersion.get(info.apiVersion)?.delete(info.name);
      watchers.endAll();
      index.dropAll();
      this.servedForms.dropAll(repository.collection);
    }
    for (const resource of added.filter(isCustom)) {
      const { apiVersion, name } = resource.info;
      this.byApiVersion.set(apiVersion, (this.byApiVersion.get(apiVersion) ?? new Map()).set(name, resource));
    }
    for (const { info } of [...removed, ...added].filter(isCustom)) {
      const { group, version, apiVersion } = info;
      const resources = [...(this.byApiVersion.get(apiVersion)?.values() ?? [])]
        .map((each) => each.info)
        .sort((a, b) => (a.name < b.name ? -1 : 1));
      if (resources.length > 0)
        this.customVersions.set(apiVersion, { group, version, apiVersion, ...CUSTOM_PRIORITIES, resources });
      else for (const map of [this.customVersions, this.byApiVersion]) map.delete(apiVersion);
    }
    this.served = undefined;
    for (const listener of this.listeners) listener(removed.filter(isCustom), added.filter(isCustom));
  }

  /** `listener` is called whenever `groupVersions` has changed. */
  onChange(listener: Listener): void {
    this.listeners.push(listener);
  }

  find(apiVersion: string, name: string): Resource | undefined {
    return this.byApiVersion.get(apiVersion)?.get(name);
  }

  /** As clients find it. */
  routed(apiVersion: string, name: string): Resource | undefined {
    const resource = this.find(apiVersion, name);
    return resource && !this.unserved.has(resource) ? resource : undefined;
  }

  /** For the server's own use: in an earlier release, a beta version stands in for the one that keelson works in. */
  findInAnyForm(apiVersion: string, name: string): Resource | undefined {
    return this.find(apiVersion, name) ?? this.forms.get(`${apiVersion}/${name}`);
  }

  has(apiVersion: string, name: string): boolean {
    return this.findInAnyForm(apiVersion, name) !== undefined;
  }

  /** For a resource that the caller knows to be served. */
  resource(apiVersion: string, name: string): Resource {
    const resource = this.findInAnyForm(apiVersion, name);
    if (!resource) throw new Error(`${name} is not served in ${apiVersion}`);
    return resource;
  }

  of<T extends KubeObject>(apiVersion: string, name: string): View<T> {
    return this.resource(apiVersion, name).repository as View<KubeObject> as View<T>;
  }

  get isShared(): boolean {
    return this.store.isShared;
  }

  catchUp(): Promise<void> | undefined {
    return this.store.catchUp(performance.now() + CATCH_UP_MS)?.catch(() => {});
  }

  hidden<T extends KubeObject>(collection: string, apiVersion: string, kind: string): View<T> {
    return this.repository(collection, apiVersion, kind) as View<KubeObject> as View<T>;
  }

  private repository(name: string, apiVersion: string, kind: string, defined?: ResourceDefinition): Repository {
    const id = `${name} ${apiVersion}`;
    let repository = this.repositories.get(id);
    if (!repository) {
      const { fields, timeToLive, defaults } = defined?.definition ?? {};
      const options = {
        collection: this.store.collection(name),
        apiVersion,
        kind,
        schema: () => this.catalog.kind(apiVersion, kind),
        fields,
        timeToLive: timeToLive && (() => timeToLive(this.environment())),
      };
      repository = this.inheritedUntil
        ? new InheritedRepository(options, this.inheritedUntil, (object) => defaults?.(object, this.catalog.features))
        : new Repository(options);
      this.repositories.set(id, repository);
    }
    return repository;
  }

  private builtIn({ group, version }: GroupVersionFacts, facts: ResourceFacts, defined: ResourceDefinition): Resource {
    const { storage, subresources = [], deprecation, ...names } = facts;
    const apiVersion = joinApiVersion(group, version);
    const storedVersion = defined.otherForm?.of.apiVersion ?? apiVersion;
    const resource: Resource = new Resource({
      names: {
        ...names,
        group,
        version,
        apiVersion,
        subresources,
        listKind: `${facts.kind}List`,
        storedAs: storage?.apiVersion,
        deleteReturnsObject: defined.definition.deletion?.returnsObject,
        custom: false,
      },
      schema: () => this.catalog.kind(apiVersion, facts.kind),
      definition: deprecation ? { ...defined.definition, deprecation } : defined.definition,
      otherForm: defined.otherForm,
      repository: this.repository(storage?.prefix ?? facts.name, storedVersion, facts.kind, defined),
      catalog: this.catalog,
      otherVersion: (other) => bridge(resource, this.routed(other, facts.name)),
    });
    if (defined.otherForm) this.forms.set(`${storedVersion}/${facts.name}`, resource);
    return resource;
  }
}

/** Logs and the subresources that take options are connections, which have no rules. */
function undefinedSubresource(facts: ResourceFacts, { definition }: ResourceDefinition): string | undefined {
  const missing = facts.subresources?.find(
    ({ name, kind }) => !definition.subresources?.[name] && name !== 'log' && !kind.endsWith('Options'),
  );
  return missing && `${facts.name}/${missing.name}`;
}

/** Converts between two forms of the same objects, by way of the stored one. */
function bridge(from: Resource, to: Resource | undefined): OtherVersion | undefined {
  if (to?.repository !== from.repository) return undefined;
  const convert =
    (source: Resource, destination: Resource): OtherVersion['convert'] =>
    (json) => {
      // What an apply has merged or pruned may lack any field.
      const decoded = step(`unable to convert unstructured object to ${showKind(json)}`, () =>
        decodeValue(source.info.schema, json),
      );
      const stored = mainTarget(source).toStored(asObject(decoded), undefined);
      return asJson({ ...mainTarget(destination).show(stored), apiVersion: destination.info.apiVersion });
    };
  return { schema: to.info.schema, convert: convert(from, to), convertBack: convert(to, from) };
}
